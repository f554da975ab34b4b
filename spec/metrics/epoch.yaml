# Metrics over one epoch's predictions, from any model. There are N scoring units of equal weight,
# each a scalar target y. `needs` names the fields of the prediction data beyond targets and mean.
# A vector's input is in the order in which a scorer's function takes it.

- id: epoch_rmse
  title: Root mean squared error of an epoch (rmse)
  definition: The square root of the mean over units of (y − m)², where m is the predictive mean.
  units: those of the targets
  direction: lower
  target_set: &units >-
    Every scalar target of the epoch, but for padding, which is a unit of weight 0 or a masked one.
  estimator: Exact, in float64. It is pooled over the epoch, and is no mean of the batches' values.
  needs: []
  comparable_when: [targets]
  citation: Standard.
  decisions:
    - >-
      Padding is not scored. Other software scores it in full. Positive weights all count alike,
      since the units have equal weight by definition.
    - >-
      A loss or batch metric is averaged over batches by their scoring units (the sum of their
      weights). A plain mean over batches turns the squared errors 1, 1, 1, 25 into 13 when they
      are split 3 + 1, where their mean is 7.

- id: epoch_nll
  title: Negative log-likelihood of an epoch (nll)
  definition: The mean over units of −log p(y), for the predictive density p.
  units: nats for each scalar target
  direction: lower
  target_set: *units
  estimator: Exact.
  needs: [[log_likelihood]]
  comparable_when: [targets, units]
  citation: Good (1952), Rational decisions, Journal of the Royal Statistical Society B 14.
  decisions:
    - >-
      A target with no density makes the value +inf. That is the model's true score, so it neither
      stops the evaluation nor is left out.
    - >-
      The density is computed in float64 from the model's parameters. In float32 the targets are
      rounded too, and a mean that is 50 off at 1.7e9 can seem perfect.

- id: epoch_coverage
  title: Coverage of a prediction interval (coverage)
  definition: The share of units with L ≤ y ≤ U, for the central interval [L, U] at the level.
  units: a fraction
  direction: nominal
  target_set: *units
  estimator: Exact. The interval is taken to be at the level that it is labelled with.
  needs: [[intervals]]
  comparable_when: [targets, level]
  citation: Standard.
  parameters: {level: 0.95}
  decisions:
    - Levels are matched to 12 decimals, so that 1 − 0.7 finds the interval at 0.3.
    - A suite that lists the metric at several levels adds each level to its name.

- id: epoch_wsu
  title: Weighted spread of a prediction interval (wsu)
  definition: >-
    Σ_{i=2..N−1} (w_i + w_{i+1})/2 · (c_i − c_1) / (c_N − c_1)², where the units are sorted by a
    coordinate c and w = U − L is the interval's width. It needs three units or more, and no two
    with the same coordinate.
  units: those of the targets, over those of the coordinate
  direction: none
  target_set: *units
  estimator: Exact. The targets and the first width play no part.
  needs: [[intervals, coordinate]]
  comparable_when: [coordinates, level]
  citation: As computed by stagereg 0.5.0.
  decisions:
    - >-
      The sum has no step length, so it grows with N. A width of 1 on even points over [0, 1] gives
      (N − 2)/2. It is kept as it is for continuity, and values on different coordinates are not
      comparable.

- id: epoch_point_crps
  title: CRPS against the target, on a grid (point_crps)
  definition: >-
    The mean over units of ∫ (F(z) − 1{z ≥ y})² dz, where F(z) is the share of the unit's S draws
    that are at most z. Between the grid's ends the integral is the trapezoid rule on its nodes.
    Beyond them it is exact.
  units: those of the targets
  direction: lower
  target_set: *units
  estimator: >-
    It equals crps_empirical once each value within (g_j, g_{j+1}] is moved to that cell's middle.
    So it shares that score's bias, and a coarse grid errs in either direction.
  needs: [[predictive_samples, evaluation_grid]]
  comparable_when: [targets, grid, draws]
  citation: &matheson >-
    Matheson and Winkler (1976), Scoring rules for continuous probability distributions,
    Management Science 22.
  decisions:
    - >-
      The integral goes on beyond the grid. Stopping at its ends scores the draws 10, 11 against the
      target 20 as 0 on a grid over [−1, 1], where the CRPS is 9.25. The two rules agree whenever
      the grid spans the targets and the draws.

- id: epoch_crps
  title: CRPS against reference draws, on a grid (crps)
  definition: >-
    The mean over units of ∫ Q(1 − F)² + (1 − Q)F² dz, where F and Q are the empirical CDFs of the
    predictive and the reference draws. The integral is taken as in epoch_point_crps.
  units: those of the targets
  direction: lower
  target_set: *units
  estimator: The mean of epoch_point_crps over the reference draws as targets.
  needs: [[predictive_samples, reference_samples, evaluation_grid]]
  comparable_when: [reference_law, grid, draws]
  citation: *matheson
  decisions:
    - >-
      It is a score and not a distance. It exceeds ∫ (F − Q)² dz by ∫ Q(1 − Q) dz, so it is above 0
      where the two sets of draws are the same.

- id: epoch_sample_crps
  title: CRPS against the target, with no grid (sample_crps)
  definition: The mean over units of crps_empirical, for the unit's S draws and its target.
  units: those of the targets
  direction: lower
  target_set: *units
  estimator: >-
    Exact for the draws' own distribution. For the law that was sampled it is too high by
    E|X − X′| / (2S) on average.
  needs: [[predictive_samples]]
  comparable_when: [targets, draws]
  citation: >-
    Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, Journal
    of the American Statistical Association 102.
  decisions:
    - Its pairs are divided by S². The fair CRPS of an evaluation divides by S(S − 1), and is lower.
