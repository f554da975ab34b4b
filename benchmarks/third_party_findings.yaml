# The explanation and reproduction of each failure on docs/findings.md.
introduction: |
  Each reproduction calls the library alone, without this kit, and is followed by its output. None
  needs a trained model. Several of the scoring libraries' findings are differences from this
  spec's conventions, not broken promises. They all start with:

prelude: |
  import numpy as np
  import torch
  from seahorse.config import STPPConfig

  torch.manual_seed(0)
  TIMES, PLACES = np.arange(1.0, 101), np.random.default_rng(0).random((100, 2))
  SMALL = {"n_prodnet": 1, "hidden_size": 8}


  def build(preset, **settings):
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
  - title: The compensator starts at the shortest training gap
    subjects: [deep_stpp, deep_stpp@dead-time, auto_stpp]
    requirements:
      - compensator-starts-at-zero
      - compensator-integrates-intensity
      - nll-is-unbiased
      - pit-is-uniform
      - waits-follow-the-density
      - crps-exact-matches-sampled
    text: |
      Waits are min-max scaled, and the compensator is integrated from a scaled wait of zero. Shorter
      waits get a negative compensator, so the density of the wait has a mass above 1. The excess
      grows with the shortest training gap, here 0.1.
    code: |
      waits = np.geomspace(1e-4, 30, 300)
      for preset, decoder in [("deep_stpp", {"constrain_b": True}), ("auto_stpp", SMALL)]:
          model = build(preset, paper_dt_min=0.1, decoder=decoder)
          density = np.exp([score(model, 20, wait, (0.5, 0.5), "tll_matrix") for wait in waits])
          print(preset, f"mass of the wait's density: {np.trapezoid(density, waits):.2f}")

  - title: The likelihood is finite outside the box
    subjects: [auto_stpp, nsmpp]
    requirements: [zero-outside-the-domain]
    text: |
      The compensator covers the training data's bounding box, here the unit square, but the
      intensity is not cut off there. An event outside gets a density that nothing pays for.
    code: |
      for model in build("auto_stpp", decoder=SMALL), build("nsmpp"):
          print(f"NLL of an event at (5, 5): {score(model, 20, 0.5, (5, 5)):.2f}")

  - title: The intensity and the likelihood read different histories
    subjects: [auto_stpp]
    requirements: [intensity-is-ground-times-spatial, intensity-integrates-to-ground]
    text: |
      `intensity` sums over the whole history, and the likelihood over the last 20 events.
    code: |
      model = build("auto_stpp", paper_dt_range=50.0, decoder=SMALL)
      for n in 20, 30, 100:
          state = model.state_model.encode_history(**batch(TIMES[:n], PLACES[:n]))
          time, place = torch.tensor([n + 0.5]), torch.tensor([[0.5, 0.5]])
          own = model.event_model.intensity(state=state, query_times=time, query_locations=place)
          ratio = own.item() / score(model, n, 0.5, (0.5, 0.5), "lambs_sum")
          print(f"{n} events: intensity / the likelihood's intensity = {ratio:.3f}")

  - title: Times are cast to float32
    subjects: [rmtpp_gmm@unix]
    requirements: [clock-resolves-gaps, nll-matches-intensity, intensity-is-ground-times-spatial, pit-is-uniform]
    text: |
      All the torch presets get their times through this function. Near 1.7e9, float32 has steps of
      128, and events that then coincide are moved a whole step apart.
    code: |
      from seahorse.data.dataset import _strict_float32_times

      times = 1.7e9 + np.array([0, 10, 30, 400])
      print(np.diff(times), "become", np.diff(_strict_float32_times(times, context="")))

  - title: The compensator loses digits when a decay is near zero
    subjects: [deep_stpp, deep_stpp@dead-time]
    requirements: [nll-matches-intensity]
    text: |
      Each component adds w / b times a difference of two exponentials, in float32, and the decay b
      is an unconstrained network output. The same weights in float64 show what is lost. The spec
      allows a float32 model about 1e-4.
    code: |
      model, events = build("deep_stpp"), batch(TIMES, PLACES)
      single = model.eval_forward(**events)["nll_matrix"]
      events |= {name: events[name].double() for name in ("times", "locations")}
      double = model.double().eval_forward(**events)["nll_matrix"]
      print(f"largest difference in one event's NLL: {(single - double).abs().max():.0e}")

  - title: The closed-form Hawkes likelihood uses quadrature in time
    subjects: [hawkes_exp_gaussian]
    requirements: [compensator-integrates-intensity, compensator-never-falls]
    text: |
      The model declares an exact, analytic likelihood, but integrates its exponential kernel with
      one 8-node Gauss–Legendre panel over each wait. When the wait is long beside the kernel's time
      scale, the panel misses part of the triggered mass and the NLL comes out too low.
    code: |
      from seahorse.models.statistical.hawkes import HawkesSTPP

      mu, alpha, beta = 1.0, 50.0, 100.0
      model = HawkesSTPP((0, 1, 0, 1), parameters=[mu, alpha, beta, 0.01])
      for wait in 0.1, 1.0, 5.0:
          nll = model.next_event_nll({"times": [1.0], "locations": [[0.5, 0.5]]}, 1 + wait, [0.1, 0.1])
          exact = mu * wait - alpha / beta * np.expm1(-beta * wait) - np.log(mu)
          print(f"wait {wait}: NLL {nll:.4f}, closed form {exact:.4f}")

  - title: Draws are clamped to the training data's range
    subjects: [smash, diffusion_stpp, glide]
    requirements: [draws-have-no-atoms]
    text: |
      The samplers clip each coordinate to its min-max range, here 0 to 1, so the forecast has atoms
      on the edges. The share depends on the weights.
    code: |
      for preset in "smash", "diffusion_stpp", "glide":
          model = build(preset, decoder={"timesteps": 20, "sampling_timesteps": 20, "n_samples": 1})
          state = model.state_model.encode_history(**batch(TIMES[:5], PLACES[:5]))
          drawn = model.event_model.sample_native(state=state, batch_size=1000, is_last=True)
          drawn = (drawn["samples"] if isinstance(drawn, dict) else drawn).reshape(1000, 3)
          print(f"{preset}: {((drawn == 0) | (drawn == 1)).any(dim=1).sum()} of 1,000 on an edge")

  - title: Shapes that do not match are broadcast
    subjects: [scorer@seahorse, scorer@seahorse-legacy]
    requirements: [scorer-shapes]
    text: |
      The spec asks for a refusal. This does not affect calls whose shapes match.
    code: |
      from seahorse.evaluation.metrics import predictive
      from seahorse.evaluation.v1 import scoring

      print("2-D draws, 1-D observation:", scoring.energy_score_fair([[[3, 4], [3, 4]]], [[0]]))
      column = predictive._crps_energy(np.array([[1.0, 3], [1, 3]]), np.array([[0.0], [9]]))
      print("a column of observations gives the shape", column.shape)

  - title: The legacy energy score is doubled
    subjects: [scorer@seahorse-legacy]
    requirements: [scorer-vectors, scorer-definition, scorer-closed-forms, scorer-ties, scorer-shift, scorer-bias]
    text: |
      It is twice the usual score, as its docstring says, and pairs its draws at random. A point
      forecast at distance 5 usually scores 5.
    code: |
      from types import SimpleNamespace as Fields

      from seahorse.evaluation.metrics.predictive import SpatialEnergyScore

      draws = np.array([[[3.0, 4], [3, 4]]])
      samples = Fields(next_times=draws[..., 0], next_locs=draws, true_next_locs=np.zeros((1, 2)))
      samples.sampling_backend = "given"
      print(SpatialEnergyScore().compute(Fields(samples_predictive=samples)).value)

  - title: The legacy PIT is not randomised
    subjects: [scorer@seahorse-legacy]
    requirements: [scorer-pit-uniform, scorer-pit-seeded]
    text: |
      It is the share of the K draws below the observation, tested as if it were continuous. A
      calibrated forecaster keeps a KS distance of 1 / (K + 1).
    code: |
      from types import SimpleNamespace as Fields

      from seahorse.evaluation.metrics.predictive import TemporalPIT

      waits = np.random.default_rng(0).exponential(size=(100_000, 33))
      samples = Fields(next_times=waits[:, 1:], true_next_times=waits[:, 0], history_end_times=0 * waits[:, 0])
      samples.sampling_backend = "given"
      print(f"K = 32: {TemporalPIT().compute(Fields(samples_predictive=samples)).value:.4f}")

  - title: Invalid and infinite values follow other conventions
    subjects: [scorer@seahorse, scorer@seahorse-legacy, scorer@scoringrules, scorer@scores]
    requirements: [scorer-invalid-draws, scorer-undefined-rows]
    text: |
      The spec leaves a NaN draw out, gives NaN for a NaN observation, and gives +inf for
      uncensored infinite draws. It would have 1.5, 1.5, inf, inf and NaN here.
    code: |
      import scoringrules
      import xarray as xr
      from scores.probability import crps_for_ensemble
      from seahorse.evaluation.metrics import predictive
      from seahorse.evaluation.v1 import scoring

      invalid, infinite = np.array([1, np.nan, 3]), np.array([1, np.inf, np.inf])
      print(predictive._crps_energy(invalid[None], np.zeros(1)))
      print(scoringrules.crps_ensemble(0.0, invalid))
      print(scoringrules.crps_ensemble(0.0, infinite, estimator="fair"))
      print(crps_for_ensemble(xr.DataArray(infinite, dims="m"), xr.DataArray(0.0), "m").item())
      print(scoring.randomized_rank_pit([[1, 2]], [np.nan], np.random.default_rng(0)))

  - title: Raw values are summed before they are centred
    subjects: [scorer@seahorse, scorer@seahorse-legacy, scorer@scores]
    requirements: [scorer-centred]
    text: |
      A perfect forecast on a Unix clock scores just below 0. The requirement is a SHOULD.
    code: |
      import xarray as xr
      from scores.probability import crps_for_ensemble
      from seahorse.evaluation.metrics import predictive
      from seahorse.evaluation.v1 import scoring

      draws, observed = np.full((1, 7), 1.7e9 + 0.1), np.array([1.7e9 + 0.1])
      print(scoring.crps_fair_censored(draws, observed, np.inf))
      print(predictive._crps_energy(draws, observed))
      print(crps_for_ensemble(xr.DataArray(draws[0], dims="m"), xr.DataArray(observed[0]), "m").item())

  - title: The CRPS of a CDF drops narrow cells
    subjects: [scorer@scores]
    requirements: [scorer-definition, scorer-ties, scorer-censoring]
    text: |
      With numba installed, `crps_cdf` skips cells narrower than 1e-8. A uniform forecast on
      [0, w] scores w / 3 against an observation of 0.
    code: |
      import xarray as xr
      from scores.probability import crps_cdf

      for w in 1e-6, 5e-9:
          cdf = xr.DataArray([0.0, 1.0], coords={"threshold": [0, w]})
          print(f"w = {w}: {crps_cdf(cdf, xr.DataArray(0.0)).total.item() / w:.3f} w")
