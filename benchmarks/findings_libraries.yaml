packages: [easy-tpp, tick, hawkesbook]

subjects:
  - {name: "easytpp:NHP", own: &own "likelihood, intensity, sampler of waits", ours: &ours "a draw's type"}
  - {name: "easytpp:RMTPP", own: *own, ours: *ours}
  - {name: "easytpp:THP", own: *own, ours: *ours}
  - {name: "easytpp:SAHP", own: *own, ours: *ours}
  - {name: "easytpp:AttNHP", own: *own, ours: *ours}
  - {name: "easytpp:WSMTHP", own: *own, ours: *ours}
  - {name: "easytpp:S2P2", own: *own, ours: *ours}
  - {name: "easytpp:ODETPP", own: *own, ours: *ours}
  - {name: "easytpp:FullyNN", own: *own, ours: *ours}
  - {name: "easytpp:IntensityFree", own: *own, ours: *ours}
  - {name: "easytpp:ANHN", own: likelihood}
  - {name: "easytpp:RMTPP+single", own: *own, ours: *ours}
  - {name: "easytpp:THP+single", own: *own, ours: *ours}
  - {name: "easytpp:ODETPP+single", own: *own, ours: *ours}
  - {name: "easytpp:WSMTHP+single", own: *own, ours: *ours}
  - {name: "easytpp:IntensityFree+single", own: *own, ours: *ours}
  - {name: tick, own: "likelihood, simulator", ours: the fit}
  - {name: hawkesbook, own: "likelihood, simulator", ours: the fit}

preludes:
  EasyTPP: |
    import numpy as np
    import torch
    from easy_tpp.config_factory import ModelConfig
    from easy_tpp.model import BaseModel

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    SPECS = {
        "P": 4,
        "ode_num_sample_per_step": 2,
        "num_mlp_layers": 2,
        "proper_marked_intensities": True,
        "num_mix_components": 3,
    }


    def build(name, draws=1, **settings):
        """An untrained model of three types."""
        config = ModelConfig(
            model_id=name,
            num_event_types=3,
            num_event_types_pad=4,
            event_pad_index=3,
            hidden_size=8,
            time_emb_size=4,
            model_specs=SPECS,
            thinning={"num_sample": draws},
            **settings,
        )
        config.set("mean_log_inter_time", 0.0)
        config.set("std_log_inter_time", 1.0)
        return BaseModel.generate_model_from_config(config).eval()


    def rmtpp(level, slope, draws=1):
        """RMTPP with the intensity exp(level + slope × wait) for each type."""
        model = build("RMTPP", draws)
        for weights in model.hidden_to_intensity_logits.parameters():
            weights.zero_()
        model.b_t.fill_(level)
        model.w_t.fill_(slope)
        return model


    def events(waits, types=None, rows=1):
        """Times, waits and types of a batch that repeats one sequence."""
        waits = torch.tensor([waits], dtype=torch.float32).repeat(rows, 1)
        types = torch.tensor([types or [0] * waits.shape[1]]).repeat(rows, 1)
        return waits.cumsum(1), waits, types


    def batch(times, waits, types):
        later = torch.ones(types.shape[1], types.shape[1]).triu(1).bool()
        return {
            "time_seqs": times,
            "time_delta_seqs": waits,
            "type_seqs": types,
            "seq_non_pad_mask": types != 3,
            "attention_mask": later | (types == 3)[:, None],
        }


    def loglike(model, waits, types=None):
        return -model.loglike_loss(**batch(*events(waits, types)))[0].item()


    def next_waits(model, history):
        method = model.compute_intensities_at_sample_times
        drawn, _ = model.event_sampler.draw_next_time_one_step(*history, None, method)
        return drawn[:, -1].detach().flatten().numpy()


    def poisson(rows):
        """Sequences of rate 1, with equally likely types."""
        waits = torch.empty(rows, 12).exponential_()
        waits[:, 0] = 0
        return waits.cumsum(1), waits, torch.randint(3, (rows, 12))


    def train(model, steps=60, data=poisson):
        optimizer = torch.optim.Adam(model.train().parameters(), 0.02)
        for _ in range(steps):
            with torch.enable_grad():
                loss, count = model.loglike_loss(**batch(*data(32)))
                optimizer.zero_grad()
                (loss / count).backward()
            optimizer.step()
        return model.eval()


    def loss_in_nats(draws, cdf):
        """The KL divergence of the draws from the law, over ten bins of equal probability."""
        share = np.histogram(cdf(draws), 10, (0, 1))[0] / len(draws)
        return sum(each * np.log(10 * each) for each in share if each)
  tick: |
    import numpy as np
    from tick.hawkes import SimuHawkesExpKernels

    # Baseline 0.5, kernel 0.5 × 2 exp(−2t), and three past events.
    past = np.array([1.0, 1.8, 2.0])


    def simulator():
        return SimuHawkesExpKernels([[0.5]], 2.0, [0.5], seed=1, verbose=False)


    def compensator(t, events):
        return 0.5 * t + 0.5 * (1 - np.exp(-2 * (t - events[events < t]))).sum()
  hawkesbook: |
    import hawkesbook
    import numpy as np

    theta = np.array([0.5, 1.0, 2.0])  # baseline, jump, decay


    def loss_in_nats(rescaled_waits):
        """The KL divergence from unit exponentials, over ten bins of equal probability."""
        ranks = 1 - np.exp(-np.clip(rescaled_waits, 0, None))
        share = np.histogram(ranks, 10, (0, 1))[0] / len(ranks)
        return sum(each * np.log(10 * each) for each in share if each)

findings:
  - id: easytpp-anhn-leak
    library: EasyTPP
    title: ANHN's likelihood sees the event that it scores
    subjects: ["easytpp:ANHN"]
    requirements:
      - future-is-ignored
      - batch-is-irrelevant
      - scored-targets-ignore-the-future
      - nll-is-unbiased
    own: "`loglike_loss`"
    changes: test log-likelihood
    effect: 0.9 nats an event too good
    text: |
      The attention mask is cut as `[:, 1:, :-1]`, which lets each position attend to the next
      event's type. The elapsed times are summed from the end of the padded row, so later events
      and padding move earlier scores too. On data that has nothing to learn, the trained model
      beats the process that made the data.
    code: |
      model = train(build("ANHN"), steps=150)
      test = poisson(400)
      loss, count = model.loglike_loss(**batch(*test))
      truth = -np.log(3) - test[1][:, 1:].mean().item()
      print(f"ANHN {-loss.item() / count:.3f}, the true process {truth:.3f} nats an event")
      waits, types = [0, 0.5, 1, 0.7], [0, 1, 2, 0]
      padded = loglike(model, [*waits, 3, 3], [*types, 3, 3])
      print(f"one sequence: {loglike(model, waits, types):.3f} alone, {padded:.3f} padded")

  - id: easytpp-epsilon
    library: EasyTPP
    title: 1.2e-7 is added to each intensity before the logarithm
    subjects:
      - "easytpp:WSMTHP"
      - "easytpp:WSMTHP+single"
      - "easytpp:S2P2"
      - "easytpp:FullyNN"
      - "easytpp:ODETPP"
      - "easytpp:ODETPP+single"
    requirements: [nll-has-the-place-density]
    own: "`loglike_loss`, `compute_intensities_at_sample_times`"
    changes: test log-likelihood
    effect: 14 nats too good, on an event after a long wait
    text: |
      No event's log-intensity can fall below −15.9, however unlikely the model finds it. This
      matters after waits much longer than those of training, where a decaying intensity is far
      smaller. Except in FullyNN, the constant is also added to the integral, so the score is that
      of a valid process, but not of the one whose intensity the library returns and samples. The suite finds
      it where a type's intensity gets that small.
    code: |
      model = rmtpp(level=0, slope=-1)
      model.loss_integral_num_sample_per_step, model.use_mc_samples = 4000, False
      exact = -30 - 3 * (1 - np.exp(-30))
      print(f"a wait of 30: reported {loglike(model, [0, 30]):.2f}, exact {exact:.2f} nats")

  - id: easytpp-integral
    library: EasyTPP
    title: The default integral of the intensity is biased
    subjects:
      - "easytpp:NHP"
      - "easytpp:RMTPP"
      - "easytpp:RMTPP+single"
      - "easytpp:SAHP"
      - "easytpp:WSMTHP"
      - "easytpp:WSMTHP+single"
      - "easytpp:S2P2"
    requirements: [nll-matches-intensity, nll-is-unbiased]
    own: "`loglike_loss`"
    changes: test log-likelihood
    effect: 0.008 to 0.8 nats too low on one event, growing with its wait
    text: |
      With `use_mc_samples`, the default, nothing is random: the integral is the mean over 20 even
      nodes, with both ends at full weight. The error falls only as 1/20, and grows with the wait.
      It lowers the score of an intensity that decays. More nodes with `use_mc_samples: false`
      remove it.
    code: |
      for wait in (1, 5, 15):
          exact = -wait - 3 * (1 - np.exp(-wait))
          error = loglike(rmtpp(level=0, slope=-1), [0, wait]) - exact
          print(f"intensity 3 exp(−τ), wait {wait}: off by {error:+.3f} nats")

  - id: easytpp-fullynn-offset
    library: EasyTPP
    title: FullyNN's compensator does not start at 0
    subjects: ["easytpp:FullyNN"]
    requirements: [nll-matches-intensity, nll-is-unbiased]
    own: "`loglike_loss`, `layer_intensity`"
    changes: test log-likelihood
    effect: 0.1 nats an event too low
    text: |
      The network's output at a wait of 0 is positive, and is charged to every event, so the
      reported score is too low by that much. The output is also bounded, so the next event may
      never come. Both are known properties of this architecture.
    code: |
      model, test = train(build("FullyNN")), poisson(100)
      with torch.enable_grad():
          states = model.forward(*test)
          for wait in (0.0, 1e6):
              compensator, _ = model.layer_intensity(states, torch.full((100, 12), wait))
              print(f"mean compensator at a wait of {wait:g}: {compensator.sum(-1).mean():.3f}")

  - id: easytpp-padding-mark
    library: EasyTPP
    title: IntensityFree gives the padding symbol a share of the probability
    subjects: ["easytpp:IntensityFree", "easytpp:IntensityFree+single"]
    requirements: [intensity-integrates-to-ground]
    own: "`loglike_loss`, `compute_intensities_at_sample_times`"
    changes: test log-likelihood
    effect: 0.25 nats an event too low untrained, 0.002 trained
    text: |
      The softmax over types has one class more than the data, so the real types' probabilities
      add up to less than 1 and the score is too low. Training shrinks the loss.
    code: |
      model, test = build("IntensityFree"), poisson(100)
      for steps in (0, 60):
          rates = train(model, steps).compute_intensities_at_sample_times(*test, torch.ones(100, 12, 1))
          lost = -(rates[..., :3].sum(-1) / rates.sum(-1)).log().mean()
          print(f"{rates.shape[-1]} classes for 3 types; after {steps} steps {lost:.4f} nats an event")

  - id: easytpp-intensityfree-clamp
    library: EasyTPP
    title: IntensityFree scores every wait below 1e-5 as 1e-5, and clips its survival function
    subjects: ["easytpp:IntensityFree", "easytpp:IntensityFree+single"]
    requirements: [nll-matches-intensity]
    own: "`loglike_loss`, `compute_intensities_at_sample_times`"
    changes: test log-likelihood, where waits are tied or tiny
    effect: 59 nats too good, on a wait of 1e-7
    text: |
      A tied time has density 0 under a log-normal mixture, and is given the density at 1e-5. The
      intensity divides by a survival probability that is clipped at 1e-7, so far in the tail it
      falls to 0 where the mixture's hazard does not.
    code: |
      from scipy import stats

      model = build("IntensityFree")
      model.linear.weight.zero_()
      model.linear.bias.zero_()  # a standard log-normal wait
      for wait in (1e-5, 1e-7):
          change = loglike(model, [0, wait]) - loglike(model, [0, 1])
          exact = -np.log(wait) - np.log(wait) ** 2 / 2
          print(f"a wait of {wait:g} against a wait of 1: reported {change:.1f}, exact {exact:.1f} nats")
      for wait in (150, 400):
          rates = model.compute_intensities_at_sample_times(*events([0]), torch.tensor([[[wait]]]))
          exact = stats.lognorm(1).pdf(wait) / stats.lognorm(1).sf(wait)
          print(f"log-intensity at a wait of {wait}: off by {np.log(rates.sum().item() / exact):+.2f}")

  - id: easytpp-odetpp-steps
    library: EasyTPP
    title: ODETPP's likelihood mixes two solutions of its ODE
    subjects: ["easytpp:ODETPP", "easytpp:ODETPP+single"]
    requirements: [nll-has-the-place-density]
    own: "`loglike_loss`, `compute_intensities_at_sample_times`"
    changes: test log-likelihood
    effect: from under 0.001 to 5 nats on one event, growing with its wait
    text: |
      The intensity at an event takes `ode_num_sample_per_step` Runge–Kutta steps. The integral
      and the sampler take one step, however long the wait. The two terms of the likelihood thus
      belong to different intensities.
    code: |
      model = build("ODETPP")
      torch.nn.init.normal_(model.event_model.linears[0].weight, std=0.2)
      for wait in (1, 5, 20):
          history = events([0, wait])
          at_event = model.layer_intensity(model.forward(*history[1:])[0])[0, 0]
          rates = model.compute_intensities_at_sample_times(*history, torch.full((1, 2, 1), wait))
          gap = (at_event / rates[0, 0, 0]).log().abs().max()
          print(f"wait {wait}: the log-intensities differ by up to {gap:.4f} nats")

  - id: easytpp-reload
    library: EasyTPP
    title: A saved run omits `num_heads`, and reloads as another model
    subjects: []
    requirements: []
    own: "`get_yaml_config`, `load_state_dict`"
    changes: any score of a run that is reloaded from its saved configuration
    effect: 0.15 nats an event
    text: |
      The saved YAML also omits `use_mc_samples`, an automatic time scale, and IntensityFree's
      two constants. The weights have the same shapes for any number of heads, so nothing
      complains. `easytpp:RUN_DIR` recovers these settings or refuses the run.
    code: |
      print("saved:", "num_heads" in ModelConfig(num_heads=4).get_yaml_config())


      def cycles(rows):
          times, waits, types = poisson(rows)
          return times, waits, (types[:, :1] + torch.arange(12)) % 3


      trained, reloaded = build("SAHP", num_heads=4, num_layers=1), build("SAHP", num_layers=1)
      train(trained, steps=150, data=cycles)
      reloaded.load_state_dict(trained.state_dict())
      test = batch(*cycles(100))
      for model in (trained, reloaded):
          loss, count = model.loglike_loss(**test)
          print(f"{model.n_head} heads: {-loss.item() / count:.4f} nats an event")

  - id: easytpp-shared-proposals
    library: EasyTPP
    title: The draws of one call share their proposals
    subjects:
      - "easytpp:NHP"
      - "easytpp:RMTPP"
      - "easytpp:THP"
      - "easytpp:SAHP"
      - "easytpp:AttNHP"
      - "easytpp:WSMTHP"
      - "easytpp:S2P2"
      - "easytpp:ODETPP"
      - "easytpp:FullyNN"
      - "easytpp:IntensityFree"
    requirements:
      - draws-have-no-atoms
      - draws-are-independent
      - draws-ignore-the-batch
      - waits-follow-the-density
    own: "`draw_next_time_one_step`"
    changes: RMSE and accuracy, if `num_sample` is above 1
    effect: 1,000 draws lie 0.8 nats from their law
    text: |
      All `num_sample` draws thin the same proposed times. Each has the right law, but together
      they take a few dozen values, and their mean does not converge to the mean wait.
    code: |
      drawn = next_waits(rmtpp(level=-np.log(3), slope=0, draws=1000), events([0, 1]))
      print(f"1,000 draws at rate 1 take {len(set(drawn))} values")
      print(f"they are {loss_in_nats(drawn, lambda t: 1 - np.exp(-t)):.2f} nats from their law")
      model = rmtpp(level=-np.log(3), slope=0, draws=100)
      means = next_waits(model, events([0, 1], rows=100)).reshape(100, 100).mean(1)
      print(f"the mean of 100 draws has a deviation of {means.std():.2f}, not 0.10")
      for name in "NHP THP SAHP AttNHP WSMTHP S2P2 ODETPP FullyNN IntensityFree".split():
          with torch.set_grad_enabled(name == "FullyNN"):
              drawn = next_waits(build(name, draws=1000), events([0, 1]))
          print(f"{name}: {len(set(drawn))} values")

  - id: easytpp-thinning-bound
    library: EasyTPP
    title: The thinning bound looks only as far as the previous wait
    subjects: ["easytpp:IntensityFree", "easytpp:IntensityFree+single"]
    requirements: [draws-have-no-atoms, waits-follow-the-density, crps-exact-matches-sampled]
    own: "`draw_next_time_one_step`"
    changes: RMSE and accuracy
    effect: draws lie 1.4 nats from their law
    text: |
      The bound is five times the largest intensity over the length of the previous wait. An
      intensity that later rises above it is cut off, and the draws come too late. After a
      sequence's first event that length is 0, where IntensityFree's intensity is nearly 0.
    code: |
      drawn = next_waits(rmtpp(level=-5, slope=2), events([0, 0.01], rows=2000))
      loss = loss_in_nats(drawn, lambda t: 1 - np.exp(-1.5 * np.exp(-5) * np.expm1(2 * t.clip(0, 9))))
      print(f"RMTPP: mean wait {drawn.mean():.1f} for 2.0, {loss:.2f} nats from its law")
      drawn = next_waits(build("IntensityFree"), events([0], rows=200))
      print(f"IntensityFree after one event: median wait {np.median(drawn):.0f} for about 1")

  - id: easytpp-dtime-max
    library: EasyTPP
    title: When no proposal is accepted, the draw is `dtime_max`
    subjects: []
    requirements: []
    own: "`draw_next_time_one_step`"
    changes: RMSE and accuracy
    effect: a wait near 5 is 4.9 nats too likely
    text: |
      "No further event", and any wait beyond the last of the 500 proposals, comes back as a wait
      of exactly 5, which is shorter than many accepted waits. The suite finds it in the model
      below.
    code: |
      drawn = next_waits(rmtpp(level=-1, slope=-1), events([0, 1], rows=2000))
      print(f"{np.mean(drawn == 5):.0%} of the draws are exactly 5")
      print(f"the chance of no further event is {np.exp(-3 / np.e):.0%}")
      inside = np.mean((drawn > 4.5) & (drawn < 5.5))
      exact = -np.diff(np.exp(-3 / np.e * (1 - np.exp(-np.array([4.5, 5.5])))))[0]
      print(f"a wait of 4.5 to 5.5 is too likely by {np.log(inside / exact):.1f} nats")

  - id: easytpp-attnhp-waits
    library: EasyTPP
    title: AttNHP's predictions take waits for absolute times
    subjects: ["easytpp:AttNHP"]
    requirements: [waits-follow-the-density, places-follow-the-density]
    own: "`compute_intensities_at_sample_times`, `predict_one_step_at_every_event`"
    changes: RMSE and accuracy
    effect: 0.009 nats in the log-intensity on average, 0.08 at most
    text: |
      The likelihood passes this method absolute times, and is right. The sampler and the
      prediction of types pass it waits, as they do for every other model, and so use the
      intensity at a time near the start of the sequence. In the verdict this lies behind the
      shared proposals. With one draw a call, the suite finds it only if the model is not
      declared `expensive`.
    code: |
      model = train(build("AttNHP", num_layers=1), steps=20)
      times, waits, types = (each[:, :-1] for each in poisson(100))
      method = model.compute_intensities_at_sample_times
      as_scored = method(times, waits, types, times[..., None] + 1)
      as_predicted = method(times, waits, types, torch.ones(100, 11, 1))
      gaps = (as_predicted / as_scored).log().abs()
      print(f"the log-intensities differ by {gaps.mean():.3f} nats on average, {gaps.max():.3f} at most")

  - id: easytpp-softplus
    library: EasyTPP
    title: "`ScaledSoftplus` is flat from 11.5 to 20, and then jumps"
    subjects: []
    requirements: []
    own: "`ScaledSoftplus`"
    changes: any score of a model whose intensities pass 11.5
    effect: up to 0.55 nats in a log-intensity
    text: |
      The input is clamped at log 1e5 in a branch that is used up to 20. A type's intensity cannot
      lie between 11.5/β and 20/β, and has no gradient there. NHP, THP, SAHP, AttNHP and S2P2 use
      it. Their likelihood and sampler agree on this odd intensity, so no requirement is broken.
    code: |
      from easy_tpp.model.baselayer import ScaledSoftplus

      inputs = torch.tensor([[11.0], [12.0], [20.0], [20.1]])
      outputs = ScaledSoftplus(1)(inputs)
      print("outputs:", *(f"{each:.2f}" for each in outputs.flatten()))
      print(f"the log-intensity is up to {(inputs / outputs).log().max():.2f} nats low")

  - id: easytpp-crashes
    library: EasyTPP
    title: Four models raise where they should predict
    subjects: []
    requirements: []
    own: "`predict_one_step_at_every_event`"
    effect: none; the call raises
    text: |
      ANHN's intensity uses an attribute that it lacks. FullyNN needs gradients, which the runner
      turns off for predictions. NHP and ODETPP raise on a batch whose histories all have one
      event. The suite sees none of this: so that the rest can be checked, the adapter offers no
      intensity for ANHN, turns gradients on for FullyNN, and pads such a batch.
    code: |
      for name, length in [("ANHN", 5), ("FullyNN", 5), ("NHP", 2), ("ODETPP", 2)]:
          try:
              build(name).predict_one_step_at_every_event(**batch(*events([1] * length)))
          except (AttributeError, RuntimeError) as error:
              print(f"{name}: {error}")

  - id: tick-first-wait
    library: tick
    title: The first event simulated after `set_timestamps` comes too late, with too low a type
    subjects: [tick]
    requirements: [waits-follow-the-density, places-follow-the-density]
    own: "`set_timestamps`, `simulate`"
    changes: forecasts that continue a given history
    effect: first waits lie 0.03 nats from their law
    text: |
      Rescaled by the compensator, waits have mean 1. The first one after a given history does
      not, and the second does. Of two types that are alike, the first event favours type 0.
    code: |
      process, rescaled = simulator(), []
      for _ in range(4000):
          process.reset()
          process.set_timestamps([past], 2.0 + 1e-12)
          process.end_time, process.max_jumps = None, 5
          process.simulate()
          events = process.timestamps[0]
          rescaled.append(np.diff([compensator(t, events) for t in events[2:]]))
      for name, waits in zip(("first", "second"), np.transpose(rescaled)):
          share = np.histogram(1 - np.exp(-waits), 10, (0, 1))[0] / len(waits)
          loss = (share * np.log(10 * share)).sum()
          print(f"{name} wait: rescaled mean {waits.mean():.2f}, {loss:.3f} nats from its law")

      process = SimuHawkesExpKernels([[0.25] * 2] * 2, 2.0, [0.25] * 2, seed=1, verbose=False)
      zeros = 0
      for _ in range(4000):
          process.reset()
          process.set_timestamps([past[:2], past[2:]], 2.0 + 1e-12)
          process.end_time, process.max_jumps = None, 4
          process.simulate()
          zeros += len(process.timestamps[0]) == 3
      print(f"two types that are alike: {zeros / 4000:.0%} of first events have type 0")

  - id: tick-last-event
    library: tick
    title: "`set_timestamps` drops the last event by default"
    subjects: []
    requirements: []
    own: "`set_timestamps`"
    changes: intensities and forecasts after a given history
    effect: 0.57 nats in the log-intensity
    text: |
      Events at `end_time` are left out, and `end_time` defaults to the last event. The adapter
      passes an end just after that event, so the suite does not see this.
    code: |
      process = simulator()
      process.set_timestamps([past])
      kept = process.timestamps[0]
      print("given", past, "kept", kept)
      rates = [0.5 + np.exp(-2 * (2 - each)).sum() for each in (past, kept)]
      print(f"the log-intensity just after is {np.log(rates[0] / rates[1]):.2f} nats low")

  - id: hawkesbook-composition
    library: hawkesbook
    title: "`exp_simulate_by_composition` starts as if an event had occurred at time 0"
    subjects: []
    requirements: []
    own: "`exp_simulate_by_composition`"
    changes: simulated sequences, near their start
    effect: first times lie 0.13 nats from their law
    text: |
      The library's likelihood and its thinning start from an empty past. The suite checks draws
      that follow an event, and the thinning simulator, so it does not see this.
    code: |
      hawkesbook.numba_seed(0)
      first = np.array([hawkesbook.exp_simulate_by_composition(theta, 1)[0] for _ in range(20000)])
      loss = loss_in_nats(0.5 * first)
      print(f"mean first time {first.mean():.2f} for 2, {loss:.3f} nats from its law")

  - id: hawkesbook-inverse
    library: hawkesbook
    title: "`simulate_inverse_compensator` reads times that it has not yet drawn"
    subjects: []
    requirements: []
    own: "`simulate_inverse_compensator`"
    changes: simulated sequences
    effect: waits lie 0.7 nats from their law
    text: |
      The compensator at the previous event is given the whole output array, whose later entries
      are uninitialised. The code below fills new arrays with zeros, the mildest thing that they
      can hold, so that its result repeats. The adapter uses the thinning simulator, which is right.
    code: |
      from unittest.mock import patch

      np.random.seed(0)
      compensator = hawkesbook.exp_hawkes_compensator
      waits = []
      for _ in range(500):
          with patch("numpy.empty", np.zeros):
              times = hawkesbook.simulate_inverse_compensator(theta, compensator, 5)
          waits += list(np.diff([compensator(t, times[:k], theta) for k, t in enumerate(times)]))
      print(f"rescaled mean {np.mean(waits):.2f} for 1, {loss_in_nats(waits):.2f} nats from their law")
