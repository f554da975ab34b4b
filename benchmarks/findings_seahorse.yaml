# Subjects and findings for docs/findings.md: Seahorse's models, and scoring libraries.
packages: [seahorse-stpp, scoringrules, properscoring, scores]

# Cheapest first. `own` is the library's code that is checked, and `ours` what the adapter adds.
subjects:
  - {name: scoringrules, scorer: scoringrules, own: &scores scoring functions}
  - {name: properscoring, scorer: properscoring, own: *scores}
  - {name: scores, scorer: scores, own: *scores}
  - {name: seahorse, scorer: seahorse, own: *scores}
  - {name: seahorse-legacy, scorer: seahorse-legacy, own: *scores}
  - {name: "seahorse:smash", own: &native "`sample_native`"}
  - {name: "seahorse:diffusion_stpp", own: *native}
  - {name: "seahorse:glide", own: *native}
  - name: seahorse:homogeneous_poisson
    own: &statistical "likelihood, `predict_next`"
    ours: &ours ground intensity, compensator, place density
  - {name: "seahorse:spatial_poisson", own: *statistical, ours: *ours}
  - {name: "seahorse:seasonal_poisson", own: *statistical, ours: *ours}
  - {name: "seahorse:rmtpp_gmm", own: &run_eval "likelihood, intensity, `run_eval`'s sampler", ours: *ours}
  - {name: "seahorse:thp_gmm", own: *run_eval, ours: *ours}
  - {name: "seahorse:deep_stpp", own: *run_eval, ours: *ours}
  - {name: "seahorse:poisson_gmm", own: &predict_next "likelihood, intensity, `predict_next`", ours: *ours}
  - {name: "seahorse:hawkes_gmm", own: *predict_next, ours: *ours}
  - {name: "seahorse:selfcorrecting_gmm", own: *predict_next, ours: *ours}
  - {name: "seahorse:gaussian_poisson", own: &no_sampler "likelihood, intensity", ours: *ours}
  - {name: "seahorse:static_hawkes", own: *no_sampler, ours: *ours}
  - {name: "seahorse:poisson_cnf", own: &flow "likelihood, intensity, place density", ours: &in_time "ground intensity, compensator"}
  - {name: "seahorse:hawkes_cnf", own: *flow, ours: *in_time}
  - {name: "seahorse:selfcorrecting_cnf", own: *flow, ours: *in_time}
  - {name: "seahorse:poisson_tvcnf", own: *flow, ours: *in_time}
  - {name: "seahorse:hawkes_tvcnf", own: *flow, ours: *in_time}
  - {name: "seahorse:selfcorrecting_tvcnf", own: *flow, ours: *in_time}
  - {name: "seahorse:auto_stpp", own: *run_eval, ours: *ours}
  - {name: "seahorse:njsde", own: "likelihood, `run_eval`'s sampler", ours: *ours}
  - {name: "seahorse:rmtpp_gmm+predict_next", own: *predict_next, ours: *ours}
  - {name: "seahorse:thp_gmm+predict_next", own: *predict_next, ours: *ours}
  - {name: "seahorse:hawkes_exp_gaussian", own: *statistical, ours: *ours}
  - {name: "seahorse:dnsk", own: "likelihood, intensity, compensator", ours: ground intensity}
  - {name: "seahorse:nsmpp", own: *run_eval, ours: *ours}
  - {name: "seahorse:hawkes_omori_pareto", own: likelihood, ours: *ours}
  - {name: "seahorse:neural_jumpcnf", own: &neural_flow "likelihood, place density, `run_eval`'s sampler", ours: *in_time}
  - {name: "seahorse:neural_attncnf", own: *neural_flow, ours: *in_time}
  - name: seahorse:neural_stpp_jump_sc
    own: likelihood
    ours: *ours
    note: >-
      After 104 clustered events its flows squeeze the density into a width of 1e-12, which
      float32 cannot hold, so its mass cannot be measured
  - {name: "seahorse:neural_stpp_attn_sc", own: likelihood, ours: *in_time}
  - {name: "seahorse:deep_stpp, gaps over 0.1", adapter: "seahorse:deep_stpp", clock: dead-time, own: *run_eval, ours: *ours}
  - {name: "seahorse:rmtpp_gmm, Unix seconds", adapter: "seahorse:rmtpp_gmm", clock: unix, own: *run_eval, ours: *ours}

preludes:
  Seahorse: |
    import numpy as np
    import torch
    from seahorse.config import STPPConfig

    torch.manual_seed(0)
    TIMES, PLACES = np.arange(1.0, 101), np.random.default_rng(0).random((100, 2))
    SMALL = {"n_prodnet": 1, "hidden_size": 8}


    def build(preset, **settings):
        """An untrained model."""
        model = STPPConfig.from_preset(preset).model.build_model(settings)
        return model.eval().requires_grad_(False)


    def batch(times, places):
        times, places = (torch.tensor(np.array([x]), dtype=torch.float32) for x in (times, places))
        return {"times": times, "locations": places, "lengths": torch.tensor([times.shape[1]])}


    def score(model, n, wait, place, term="nll_matrix"):
        """One term of the likelihood of an event that follows the first n."""
        events = batch([*TIMES[:n], TIMES[n - 1] + wait], [*PLACES[:n], place])
        return model.eval_forward(**events)[term][0, -1].item()

findings:
  - id: shortest-gap
    library: Seahorse
    title: DeepSTPP's and AutoSTPP's compensators start at the shortest training gap
    subjects: ["seahorse:deep_stpp", "seahorse:deep_stpp, gaps over 0.1", "seahorse:auto_stpp"]
    requirements:
      - compensator-starts-at-zero
      - compensator-integrates-intensity
      - pit-is-uniform
      - nll-is-unbiased
      - waits-follow-the-density
      - crps-exact-matches-sampled
    own: "`eval_forward`"
    changes: test NLL
    effect: 0.96 and 0.27 nats too low where no gap is under 0.1
    text: |
      Waits are min-max scaled, and the compensator is integrated from a scaled wait of zero. Shorter
      waits get a negative compensator, so the density of the wait has a mass above 1. The NLL gains
      about the intensity times the shortest training gap, which is next to nothing if that gap is
      tiny. `run_eval`'s sampler never draws a shorter wait, so it does not share the fault.
    code: |
      waits = np.geomspace(1e-4, 30, 300)
      for preset, decoder in [("deep_stpp", {"constrain_b": True}), ("auto_stpp", SMALL)]:
          model = build(preset, paper_dt_min=0.1, decoder=decoder)
          density = np.exp([score(model, 20, wait, (0.5, 0.5), "tll_matrix") for wait in waits])
          mass = np.trapezoid(density, waits)
          print(f"{preset}: the wait's density has mass {mass:.2f}, or {np.log(mass):.2f} nats")

  - id: outside-the-box
    library: Seahorse
    title: AutoSTPP and NSMPP score events outside their box
    subjects: ["seahorse:auto_stpp", "seahorse:nsmpp"]
    requirements: [zero-outside-the-domain]
    own: "`eval_forward`"
    changes: test NLL
    effect: 0.36 and 4.63 nats for an event that has no finite score
    text: |
      The compensator covers the training data's bounding box, here the unit square, but the
      intensity is not cut off there. A test event outside gets a density that nothing pays for.
    code: |
      for model in build("auto_stpp", decoder=SMALL), build("nsmpp"):
          print(f"NLL of an event at (5, 5): {score(model, 20, 0.5, (5, 5)):.2f}")

  - id: one-panel
    library: Seahorse
    title: "`hawkes_exp_gaussian` integrates each wait with eight nodes"
    subjects: ["seahorse:hawkes_exp_gaussian"]
    requirements: [compensator-integrates-intensity]
    own: "`next_event_nll`"
    changes: test NLL
    effect: up to the branching ratio, here 0.50 nats, too low after a long wait
    text: |
      The model declares an exact, analytic likelihood, but integrates its exponential kernel with
      one 8-node Gauss–Legendre panel over each wait. When the wait is long beside the kernel's time
      scale, the panel misses part of the triggered mass.
    code: |
      from seahorse.models.statistical.hawkes import HawkesSTPP

      mu, alpha, beta = 1.0, 50.0, 100.0
      model = HawkesSTPP((0, 1, 0, 1), parameters=[mu, alpha, beta, 0.01])
      for wait in 0.1, 1.0, 5.0:
          nll = model.next_event_nll({"times": [1.0], "locations": [[0.5, 0.5]]}, 1 + wait, [0.1, 0.1])
          exact = mu * wait - alpha / beta * np.expm1(-beta * wait) - np.log(mu)
          print(f"wait {wait}: NLL {nll:.4f}, closed form {exact:.4f}")

  - id: random-trace
    library: Seahorse
    title: "`neural_stpp_attn_sc`'s exact NLL is a random estimate"
    subjects: ["seahorse:neural_stpp_attn_sc"]
    requirements:
      - calls-are-repeatable
      - future-is-ignored
      - batch-is-irrelevant
      - history-is-not-stale
      - save-and-load-preserve-scores
    own: "`eval_forward`"
    changes: test NLL
    effect: noise of 0.04 nats on each event
    text: |
      The flow's divergence is Hutchinson's estimate from one Gaussian vector, in evaluation too,
      though the model declares its NLL exact. The estimate is unbiased, so the noise shrinks in a
      mean over many events. Any two calls differ, which is also why the checks of the future, the
      batch and reloading fail: they show no leak.
    code: |
      model, events = build("neural_stpp_attn_sc"), batch(TIMES[:30] / 4, PLACES[:30])
      scores = torch.cat([model.eval_forward(**events)["nll_matrix"] for _ in range(8)])
      print("declared:", model.event_model.capabilities.nll_kind)
      print(f"over 8 calls, an event's NLL has a deviation of {scores.std(dim=0).mean():.2f}")

  - id: negative-intensity
    library: Seahorse
    title: DNSK's intensity can be negative between the points at which it is checked
    subjects: ["seahorse:dnsk"]
    requirements: [densities-are-numbers]
    own: "`eval_forward`"
    changes: test NLL
    effect: 0.15 nats too low, with weights set by hand
    text: |
      The kernel is signed. The model refuses clearly if the intensity is negative at an event or
      on a grid of 8 × 8 × 8 points, which is what the suite met after a burst of events. Its
      source says that this proves nothing between those points. A negative region there raises
      no error, and lowers the compensator. Below, the kernel is −500 on a small disc around each
      event, and the model beats the Poisson process that it otherwise is.
    code: |
      model = build("dnsk", decoder={"radius": 0.02, "temporal_rank": 1, "spatial_rank": 1})
      kernel = model.event_model
      for basis in kernel.psi, kernel.phi, kernel.u, kernel.v:
          basis.nets[0][-1].weight.zero_()
          basis.nets[0][-1].bias.fill_(1)
      for height in 0, -500:
          kernel.alpha.fill_(height)
          print(f"kernel {height}: NLL {model.eval_forward(**batch(TIMES, PLACES))['nll']:.2f}")
      try:
          score(model, 20, 0.1, PLACES[19])
      except ValueError as error:
          print("an event on a disc:", error)

  - id: float32-clock
    library: Seahorse
    title: Times that are not standardised first are cast to float32
    subjects: ["seahorse:rmtpp_gmm, Unix seconds"]
    requirements:
      [clock-resolves-gaps, pit-is-uniform, nll-matches-intensity, intensity-is-ground-times-spatial]
    own: "`_strict_float32_times`, `eval_forward`"
    changes: every score, on Unix seconds
    effect: 88 nats too high at one event a second
    text: |
      Near 1.7e9, float32 has steps of 128, and events that then coincide are moved a whole step
      apart. This holds only where the times reach the cast as they are: under the protocol `raw`,
      which `seahorse bench` uses, and in `run_eval`. Standardised first, they lose little.
    code: |
      from seahorse.data.dataset import _strict_float32_times

      model, unix = build("hawkes_gmm"), 1.7e9 + TIMES
      for name, times in {"from 0": TIMES, "Unix": unix, "Unix, centred": unix - unix.mean()}.items():
          events = batch(_strict_float32_times(times, context=""), PLACES)
          print(f"{name}: NLL {model.eval_forward(**events)['nll']:.2f}")

  - id: standardised-nll
    library: Seahorse
    title: "`poisson_gmm`, `hawkes_gmm` and `selfcorrecting_gmm` report a standardised NLL"
    subjects: []
    requirements: []
    own: "`STPPEstimator.evaluate`"
    changes: test NLL, outside `seahorse bench`
    effect: the log of the data's scales, such as 3.18 nats for hours against days
    text: |
      By default the number is a density of z-scores, so it cannot be set beside the raw NLL of `rmtpp_gmm` or
      `deep_stpp`. It differs by the log of the product of the three standard deviations.
      `run_result.json` labels it `native`; `evaluate` and `run_eval` do not. The adapter converts it,
      so no verdict fails for this. Measuring time in hours and not days must add log 24 = 3.18.
    code: |
      from contextlib import chdir, redirect_stderr, redirect_stdout
      from io import StringIO
      from tempfile import TemporaryDirectory

      from seahorse.api import STPPEstimator

      for unit, times in {"days": TIMES, "hours": 24 * TIMES}.items():
          data = [{"times": times, "locations": PLACES}]
          quiet = redirect_stdout(StringIO()), redirect_stderr(StringIO())
          with TemporaryDirectory() as logs, chdir(logs), quiet[0], quiet[1]:
              model = STPPEstimator("poisson_gmm", device="cpu").fit(data, data, data, epochs=1)
          print(f"in {unit}: NLL {model.evaluate(data, metrics=['test_nll'])['test_nll']:.2f}")

  - id: whole-history
    library: Seahorse
    title: AutoSTPP's intensity and likelihood read different histories
    subjects: ["seahorse:auto_stpp"]
    requirements: [intensity-is-ground-times-spatial, intensity-integrates-to-ground, nll-is-unbiased]
    own: "`intensity`, `eval_forward`"
    changes: intensity maps, other than `run_eval`'s
    effect: 0.08 nats in the log-intensity after 100 events
    text: |
      `intensity` sums over the whole history, and the likelihood over the last 20 events.
    code: |
      model = build("auto_stpp", paper_dt_range=50.0, decoder=SMALL)
      for n in 20, 30, 100:
          state = model.state_model.encode_history(**batch(TIMES[:n], PLACES[:n]))
          time, place = torch.tensor([n + 0.5]), torch.tensor([[0.5, 0.5]])
          own = model.event_model.intensity(state=state, query_times=time, query_locations=place)
          ratio = own.item() / score(model, n, 0.5, (0.5, 0.5), "lambs_sum")
          print(f"{n} events: {np.log(ratio):.3f} nats above the likelihood's log-intensity")

  - id: doubled-energy
    library: Seahorse
    title: The energy score of `evaluate metrics` is twice the usual one
    subjects: [seahorse-legacy]
    requirements:
      [scorer-vectors, scorer-definition, scorer-closed-forms, scorer-ties, scorer-shift, scorer-bias, scorer-invalid-draws]
    own: "`SpatialEnergyScore`"
    changes: "`spatial_energy_score`"
    effect: a factor of 2
    text: |
      Its docstring says so, and rankings are unchanged, but it cannot be set beside the energy score
      of `run_eval` or of a paper. A point forecast at distance 5 usually scores 5.
    code: |
      from types import SimpleNamespace as Fields

      from seahorse.evaluation.metrics.predictive import SpatialEnergyScore

      draws = np.array([[[3.0, 4], [3, 4]]])
      samples = Fields(next_times=draws[..., 0], next_locs=draws, true_next_locs=np.zeros((1, 2)))
      samples.sampling_backend = "given"
      print(SpatialEnergyScore().compute(Fields(samples_predictive=samples)).value)

  - id: lattice-pit
    library: Seahorse
    title: The PIT of `evaluate metrics` is not randomised
    subjects: [seahorse-legacy]
    requirements: [scorer-pit-uniform, scorer-pit-seeded]
    own: "`TemporalPIT`"
    changes: "`temporal_pit`"
    effect: 0.03 for a perfect forecast
    text: |
      It is the share of the K draws below the observation, tested as if it were continuous. A
      calibrated forecaster keeps a Kolmogorov–Smirnov distance of 1 / (K + 1).
    code: |
      from types import SimpleNamespace as Fields

      from seahorse.evaluation.metrics.predictive import TemporalPIT

      waits = np.random.default_rng(0).exponential(size=(100_000, 33))
      samples = Fields(next_times=waits[:, 1:], true_next_times=waits[:, 0])
      samples.history_end_times, samples.sampling_backend = 0 * waits[:, 0], "given"
      print(f"K = 32: {TemporalPIT().compute(Fields(samples_predictive=samples)).value:.4f}")

  - id: lost-digits
    library: Seahorse
    title: DeepSTPP's compensator loses digits when a decay is near zero
    subjects: ["seahorse:deep_stpp", "seahorse:deep_stpp, gaps over 0.1"]
    requirements: [nll-matches-intensity]
    own: "`eval_forward`"
    effect: 0.001 nats on one event
    text: |
      Each component adds w / b times a difference of two exponentials, in float32, and the decay b
      is an unconstrained network output. The same weights in float64 show what is lost. The spec
      allows a float32 model about 1e-4, so `validate` can report `routes-disagree` for a few rows
      of such a run. `evaluate` scores the compensator in float64.
    code: |
      model, events = build("deep_stpp"), batch(TIMES, PLACES)
      single = model.eval_forward(**events)["nll_matrix"]
      events |= {name: events[name].double() for name in ("times", "locations")}
      double = model.double().eval_forward(**events)["nll_matrix"]
      print(f"largest difference in one event's NLL: {(single - double).abs().max():.0e}")

  - id: grid-of-cells
    library: Seahorse
    title: "`run_eval` draws AutoSTPP's places from a grid of cells"
    subjects: ["seahorse:auto_stpp"]
    requirements: [tracked-density-matches-forward]
    own: "`sample_space`, `spatial_logpdf`"
    effect: up to 0.003 nats in the density of a draw
    text: |
      The density of its draws is constant on each of 128 × 128 cells, and so is not quite the
      model's. This is a stated approximation, and `run_eval` ranks the observed place on the same
      cells. It matters only for a kernel that is about as narrow as a cell.
    code: |
      from types import SimpleNamespace as Fields

      from seahorse.evaluation.v1.run_eval import make_adapter

      model = build("auto_stpp", decoder=SMALL)
      model.event_model.background.fill_(-9.0)  # so that the kernels shape the density
      runner = Fields(model=model, config=Fields(model=Fields(preset="auto_stpp")), norm_stats={})
      family = make_adapter(runner, "cpu")
      query = family.prepare(TIMES, PLACES), np.array([0]), np.array([19]), np.array([20.5])
      places, tracked = family.sample_space_k(*query, 500, np.random.default_rng(0))
      gap = abs(tracked - family.spatial_logpdf(*query, places)).max()
      print(f"the two log-densities differ by up to {gap:.0e}")

  - id: clamped-draws
    library: Seahorse
    title: SMASH, DSTPP and GLIDE clamp their draws to the training range
    subjects: ["seahorse:smash", "seahorse:diffusion_stpp", "seahorse:glide"]
    requirements: [draws-have-no-atoms]
    own: "`sample_native`"
    effect: 9% to 63% of draws on an edge, and no finite log score beyond it
    text: |
      The samplers clip each coordinate to its range in the training data, here 0 to 1. So the
      forecast has atoms on the edges, and rules out a longer wait or a farther place. The share
      depends on the weights, which are untrained here.
    code: |
      for preset in "smash", "diffusion_stpp", "glide":
          model = build(preset, decoder={"timesteps": 20, "sampling_timesteps": 20, "n_samples": 1})
          state = model.state_model.encode_history(**batch(TIMES[:5], PLACES[:5]))
          drawn = model.event_model.sample_native(state=state, batch_size=1000, is_last=True)
          drawn = (drawn["samples"] if isinstance(drawn, dict) else drawn).reshape(1000, 3)
          print(f"{preset}: {((drawn == 0) | (drawn == 1)).any(dim=1).sum()} of 1,000 on an edge")

  - id: broadcast
    library: Seahorse
    title: Scoring functions broadcast shapes that do not match
    subjects: [seahorse, seahorse-legacy]
    requirements: [scorer-shapes]
    own: "`energy_score_fair`, `_crps_energy`"
    effect: none on Seahorse's own calls
    text: |
      A caller who passes the wrong shape gets a number and no error.
    code: |
      from seahorse.evaluation.metrics import predictive
      from seahorse.evaluation.v1 import scoring

      print("2-D draws, 1-D observation:", scoring.energy_score_fair([[[3, 4], [3, 4]]], [[0]]))
      column = predictive._crps_energy(np.array([[1.0, 3], [1, 3]]), np.array([[0.0], [9]]))
      print("a column of observations gives the shape", column.shape)

  - id: narrow-cells
    library: scores
    title: The CRPS of a CDF skips cells narrower than 1e-8
    subjects: [scores]
    requirements: [scorer-definition, scorer-ties, scorer-censoring]
    own: "`crps_cdf`"
    effect: under 1e-8 for each such cell
    text: |
      This happens with numba installed, and matters only for data on that scale. A uniform forecast
      on [0, w] scores w / 3 against an observation of 0.
    code: |
      import xarray as xr
      from scores.probability import crps_cdf

      for w in 1e-6, 5e-9:
          cdf = xr.DataArray([0.0, 1.0], coords={"threshold": [0, w]})
          print(f"w = {w}: {crps_cdf(cdf, xr.DataArray(0.0)).total.item() / w:.3f} w")
