# The scoring functions: one score for each row of forecasts. Other metrics aggregate these.
# In their vectors, "inf", "-inf" and "nan" stand for the numbers that JSON cannot spell.

- id: crps_fair
  title: Fair sample CRPS
  definition: >-
    (1/K) Σ_i |x_i − y| − (1/(2K(K − 1))) Σ_{i≠j} |x_i − x_j|, where each of the K draws x_i and
    the observation y is first replaced by its minimum with the threshold c (by default +inf).
  units: those of the draws
  direction: lower
  target_set: Each row with an observation and at least two valid draws. Any other row is NaN.
  estimator: Unbiased for the CRPS of the censored law, for every K ≥ 2.
  needs: []
  comparable_when: [threshold, units]
  citation: >-
    Ferro (2014), Fair scores for ensemble forecasts, Quarterly Journal of the Royal
    Meteorological Society 140.
  decisions:
    - A NaN draw is invalid. It is left out, and its row uses its own K.
    - >-
      A draw of +inf is the forecast "no further event". It is valid and is censored at c, because
      dropping it would reward a model for the mass that it loses.
    - >-
      A row that holds an infinite value after censoring scores +inf, which is the CRPS of any law
      with mass at infinity.
    - >-
      It is not crps_empirical. On the draws 0, 1, 3 and the observation 1, this is 0 and that
      is 1/3.

- id: crps_empirical
  title: CRPS of the draws' own distribution
  definition: (1/K) Σ_i |x_i − y| − (1/(2K²)) Σ_{i,j} |x_i − x_j|, for K draws x_i and observation y.
  units: those of the draws
  direction: lower
  target_set: Each row with an observation and at least one valid draw. Any other row is NaN.
  estimator: >-
    Exact for the empirical distribution. For the law that was sampled it is too high by
    E|X − X′| / (2K) on average, so it favours narrow forecasts.
  needs: []
  comparable_when: [draws, units]
  citation: >-
    Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, Journal
    of the American Statistical Association 102.
  decisions:
    - Invalid and infinite draws are treated as in crps_fair.
    - >-
      The observation is subtracted before any sum. Sums of raw timestamps cancel, and can give a
      perfect forecast a negative score.

- id: crps_grid
  title: Threshold-weighted CRPS of a distribution function on a grid
  definition: >-
    ∫ from 0 to c of (F(τ) − 1{τ ≥ y})² dτ, where F is linear between the nodes of a grid that
    rises from 0 and reaches the threshold c. Neither c nor the observation y need be a node. The
    standard grid is τ_j = span · c · (j / (nodes − 1))^power.
  units: those of the grid
  direction: lower
  target_set: Each row with an observation, and with no NaN at the nodes that the integral uses.
  estimator: >-
    Exact for the piecewise linear F: a cell of width w on which the gap runs from a to b adds
    w (a² + ab + b²) / 3.
  needs: []
  comparable_when: [threshold, units]
  citation: >-
    Gneiting and Ranjan (2011), Comparing density forecasts using threshold- and quantile-weighted
    scoring rules, Journal of Business and Economic Statistics 29.
  parameters: {nodes: 1024, span: 4, power: 2, exponential_error: 2.0e-6}
  decisions:
    - >-
      exponential_error bounds the standard grid's absolute error for an exponential law at c = 1.
      The relative error grows with rate × c, to about 1.5% at 1e4, so `evaluate` integrates with
      error control instead of on this grid.
    - >-
      A threshold beyond the grid is refused. Stopping the integral at the last node would make
      far misses cost too little.

- id: energy_score
  title: Fair energy score
  definition: >-
    (1/K) Σ_i ‖x_i − y‖ − (1/(2K(K − 1))) Σ_{i≠j} ‖x_i − x_j‖, in the Euclidean norm, for K draws
    x_i and an observation y in D dimensions. For D = 1 it is crps_fair.
  units: those of the coordinates
  direction: lower
  target_set: Each row with an observation and at least two valid draws. Any other row is NaN.
  estimator: Unbiased for E‖X − y‖ − E‖X − X′‖ / 2, for every K ≥ 2.
  needs: []
  comparable_when: [dimension, units]
  citation: >-
    Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, Journal
    of the American Statistical Association 102.
  decisions:
    - A draw with a NaN in any coordinate is invalid. It is left out, and its row uses its own K.
    - A row with an infinite coordinate scores +inf.
    - >-
      A point forecast scores its distance from the observation. Some software reports twice this
      score.

- id: energy_empirical
  title: Energy score of the draws' own distribution
  definition: (1/K) Σ_i ‖x_i − y‖ − (1/(2K²)) Σ_{i,j} ‖x_i − x_j‖, in the Euclidean norm.
  units: those of the coordinates
  direction: lower
  target_set: Each row with an observation and at least one valid draw. Any other row is NaN.
  estimator: >-
    Exact for the empirical distribution. For the law that was sampled it is too high by
    E‖X − X′‖ / (2K) on average.
  needs: []
  comparable_when: [draws, dimension, units]
  citation: >-
    Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, Journal
    of the American Statistical Association 102.
  decisions:
    - Invalid and infinite draws are treated as in energy_score.
    - The kit reports energy_score only. This entry is for checking libraries that offer it.

- id: rank_pit
  title: Randomised rank PIT
  definition: >-
    (r + V (e + 1)) / (K + 1), where r of the K draws lie below the observation, e equal it, and V
    is uniform on (0, 1), drawn afresh for each row. The vectors give the range of the value.
  units: a probability
  direction: none
  target_set: Each row with an observation and at least one valid draw. Any other row is NaN.
  estimator: >-
    Exactly uniform when the observation and the draws are exchangeable, for every K and with
    ties.
  needs: []
  comparable_when: []
  citation: >-
    Czado, Gneiting and Held (2009), Predictive model assessment for count data, Biometrics 65,
    for the randomised PIT of a discrete law, here applied to the rank.
  decisions:
    - A NaN draw is invalid. It is left out, and its row uses its own K.
    - >-
      A draw of +inf is valid and ranks above every finite observation. Leaving it out would push
      the PIT of a defective law towards 1.
    - >-
      The share r / K is not this PIT. It lies on a lattice, so its KS distance stays near
      1 / (K + 1) for a calibrated forecast.

- id: time_rescaling_pit
  title: Time-rescaling PIT
  definition: 1 − exp(−ΔΛ), where ΔΛ is the compensator's increment over the observed wait.
  units: a probability
  direction: none
  target_set: Each target with a compensator increment.
  estimator: Exact. It is uniform under a model whose next event always comes.
  needs: []
  comparable_when: []
  citation: >-
    Brown, Barbieri, Ventura, Kass and Frank (2002), The time-rescaling theorem and its application
    to neural spike train data analysis, Neural Computation 14.
  decisions:
    - >-
      Under a defective law the PIT of observed events is not uniform: its KS distance is the
      missing mass. Cutting sequences at a fixed time biases it too.

- id: ks_distance
  title: Kolmogorov–Smirnov distance from the uniform law
  definition: sup over u of |F_n(u) − u|, where F_n is the empirical distribution of n PIT values.
  units: a probability
  direction: lower
  target_set: The values given. It is NaN if there are none, or if one of them is NaN.
  estimator: Exact, from both sides of each step.
  needs: []
  comparable_when: [count]
  citation: >-
    Simard and L'Ecuyer (2011), Computing the two-sided Kolmogorov-Smirnov distribution, Journal of
    Statistical Software 39.
  decisions:
    - The p-value comes from the finite-sample law, because the asymptotic one is off for small n.
