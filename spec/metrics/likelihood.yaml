# Likelihood scores. Context k is the history up to event k, its target is event k + 1, and the
# wait is y = t_{k+1} − t_k. Events before t0 are no targets, and a target is defined from index
# min_history on.

- id: nll
  title: Negative log-likelihood
  definition: >-
    The mean over targets of −log λ(t_{k+1}, s_{k+1} | H_k) + ΔΛ, where ΔΛ is the integral of the
    intensity over the wait and over the model's domain. Reported as nll_defined_mean, and over
    the common set as nll_common_mean.
  units: nats per event, in raw data units
  direction: lower
  target_set: >-
    Every defined target. The common set is those of index 20 or more, or from min_history for a
    model that needs more.
  estimator: >-
    One of four kinds: exact (closed form), exact_ode (to a solver's tolerance),
    numerical_quadrature, or framework_approx. It is assembled from the compensator and the
    intensity where the adapter has both, and is then checked against log_prob on the first
    sequences. Otherwise it is −log_prob.
  needs: [[likelihood]]
  section: nll
  comparable_when: [data, units, targets, tier, space]
  citation: &point_processes >-
    Daley and Vere-Jones (2003), An Introduction to the Theory of Point Processes, volume I,
    chapter 7.
  parameters: {checked_sequences: 2}
  decisions:
    - >-
      A score on standardised data becomes raw by adding log(σ_t σ_x σ_y), since a density per raw
      unit is the standardised one divided by those scales.
    - >-
      The three exact kinds estimate one quantity and share a tier. framework_approx is no bound on
      it, and is never ranked with them.
    - >-
      An event outside a declared box has intensity 0 and an infinite NLL. The arrays keep inf; the
      mean is null in JSON, beside the count of infinite targets.
    - A NaN at a defined target is an error of the adapter, never a row to skip.

- id: test_nll
  title: Negative log-likelihood on the defined targets
  definition: The sum of the per-target NLL over all sequences, divided by the number of targets.
  units: &nats nats per event, in raw data units
  direction: lower
  target_set: &defined Every defined target.
  estimator: As nll.
  needs: [[likelihood]]
  section: nll
  profiles: &core [core, nll, full]
  comparable_when: [data, units, targets, tier, space]
  citation: *point_processes
  decisions:
    - >-
      Events that serve only as history are not targets. Counting them would make a model look
      better the longer its warm-up.

- id: mean_seq_nll
  title: Mean over sequences of the NLL
  definition: The mean over sequences of each one's mean NLL, so that sequences weigh the same.
  units: *nats
  direction: lower
  target_set: Every sequence with a defined target.
  estimator: As nll.
  needs: [[likelihood]]
  section: nll
  profiles: *core
  comparable_when: [data, units, targets, tier, space]
  citation: *point_processes

- id: temporal_nll
  title: Negative log-likelihood of the times
  definition: The mean of ΔΛ − log λ_g(t_{k+1} | H_k), where λ_g is the ground intensity.
  units: nats per event, in raw time
  direction: lower
  target_set: *defined
  estimator: From the ground intensity and the compensator, or else the NLL less its other parts.
  needs: [[time_part]]
  section: nll
  profiles: *core
  comparable_when: [data, units, targets, tier]
  citation: *point_processes

- id: spatial_nll
  title: Negative log-likelihood of the places, given the times
  definition: >-
    The mean of −log p(s_{k+1} | t_{k+1}, H_k). With temporal_nll and mark_nll it adds up to
    test_nll.
  units: nats per event, in raw space
  direction: lower
  target_set: *defined
  estimator: The spatial density, or else the NLL less its other parts.
  needs: [[places, place_part]]
  section: nll
  profiles: *core
  comparable_when: [data, units, targets, tier, dimension]
  citation: *point_processes

- id: mark_nll
  title: Negative log-likelihood of the marks, given the times and places
  definition: >-
    The mean of −log p(m_{k+1} | t_{k+1}, s_{k+1}, H_k), of all forecast marks m together. A
    category has a probability, and an interval mark a density.
  units: nats per event, in the marks' raw units
  direction: lower
  target_set: *defined
  estimator: The density of the marks, or else the NLL less its other parts.
  needs: [[marks, mark_part]]
  section: nll
  profiles: *core
  comparable_when: [data, units, targets, tier, space]
  citation: *point_processes

- id: window_nll
  title: Negative log-likelihood of whole windows
  definition: >-
    Over all sequences, the sum of ∫ λ − Σ log λ from t0 to t1, divided by the number of events in
    the windows. It includes each window's first event and its last quiet stretch. Events before t0
    condition it. Reported in the window section as nll.
  units: *nats
  direction: lower
  target_set: Every window, empty ones included. Each sequence must have one.
  estimator: >-
    The NLL of the window's targets, plus the compensator from the last event to t1, less that from
    the last event of the history to t0. With no history, window_log_prob gives the first event. The
    audit sees each of these pieces, and the sum must agree with window_log_prob where there is one.
  needs: [[likelihood, compensator]]
  section: window
  profiles: *core
  comparable_when: [data, units, tier, space]
  citation: *point_processes
  decisions:
    - >-
      It is not test_nll. That leaves out each first event and last quiet stretch, and counts the
      wait of a first target from the event before t0.

- id: train_test_nll_gap
  title: Test NLL less training NLL
  definition: test_nll on the test data minus the same on the training data. Overfitting raises it.
  units: &gap nats per event
  direction: none
  target_set: Every defined target of each file.
  estimator: As nll. It needs the training data.
  needs: [[exact_likelihood]]
  section: nll
  profiles: [nll, full]
  comparable_when: [data, units, targets, tier, training_data]
  citation: *point_processes

- id: gt_nll_gap
  title: NLL less the true process's
  definition: >-
    The mean of the model's NLL minus the true process's. It estimates the Kullback–Leibler
    divergence per event, and is 0 for the truth.
  units: *gap
  direction: lower
  target_set: The targets that are defined for both.
  estimator: As nll. It needs the truth.
  needs: [[exact_likelihood]]
  section: nll
  profiles: [nll, full]
  comparable_when: [data, units, targets, tier, truth]
  citation: Kullback and Leibler (1951), On information and sufficiency, Annals of Mathematical Statistics 22.

- id: kde_nll
  title: Sample-KDE negative log-likelihood
  definition: >-
    −log(q f(log y, s) / y), where f is the Gaussian kernel density of the n finite draws of
    (log τ, s), with n^(−2/(d + 4)) times their sample covariance as its kernel (Scott's rule in d
    dimensions), and q is their share of the valid draws.
  units: *nats
  direction: lower
  target_set: >-
    The sampled targets. A row whose finite draws do not span them is lost, and counted.
  estimator: >-
    framework_approx: it depends on K, and is neither a likelihood nor a bound on one. The samples
    section reports it for models that have no exact likelihood.
  needs: [[event_sampler, no_marks]]
  section: samples
  profiles: [predictive, full]
  comparable_when: [data, units, targets, no_lost_rows, draws, estimator, space]
  citation: Scott (1992), Multivariate Density Estimation.
  decisions:
    - It is computed in logarithms, with no floor, so a far miss costs what it should.

- id: legacy_protocol_mean
  title: NLL with undefined targets scored as 0
  definition: The mean NLL over every event after the first, with 0 at each undefined target.
  units: *nats
  direction: lower
  target_set: Every event after the first.
  estimator: Read in Seahorse's results, and never computed.
  needs: [[likelihood]]
  comparable_when: [data, units, targets, tier]
  citation: Seahorse 1.0.0 (seahorse-stpp).
  successor: nll
  decisions:
    - The zeros pull the mean towards 0 by an amount that depends on the model's warm-up.
