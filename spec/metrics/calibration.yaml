# Scores of the next event's law. F(τ) = 1 − exp(−Λ(τ)) is the law of the wait, Λ the
# compensator, y the observed wait and c the threshold.

- id: threshold
  title: The threshold c
  definition: >-
    The longest wait in the training data, rounded up to a multiple of 0.1. A wait at most 1e-9
    above a multiple counts as that multiple.
  units: raw time
  direction: none
  target_set: The training data; no model enters.
  estimator: Exact. `--c` sets it instead, for instance to one value for several data sets.
  needs: []
  comparable_when: [units]
  citation: &seahorse Seahorse 1.0.0 (seahorse-stpp).
  parameters: {steps_per_unit: 10, allowance: 1.0e-9}
  decisions:
    - Without the allowance, 1.3 − 1.0 would round up to 0.4, as it is just above 0.3 in binary.

- id: pit_exact
  title: Calibration of the waits by time rescaling
  definition: >-
    The Kolmogorov–Smirnov distance of u = 1 − exp(−ΔΛ) from the uniform law, with its p-value, a
    histogram of 20 bins, and the shares of u below 1/33 and above 32/33. Mass near 0 means that
    events come sooner than predicted.
  units: &none none
  direction: lower
  target_set: &both The common set, and the defined targets.
  estimator: Deterministic. The p-value is that of the finite-sample law.
  needs: [[compensator]]
  section: temporal
  comparable_when: [data, targets]
  citation: >-
    Brown, Barbieri, Ventura, Kass and Frank (2002), The time-rescaling theorem and its application
    to neural spike train data analysis, Neural Computation 14.
  decisions:
    - >-
      Only events that happened are transformed. Under a defective law, or in sequences that were
      cut at a fixed time, u is not quite uniform even for the truth. It is reported as defined,
      beside survival_at_threshold.

- id: crps_exact
  title: Threshold-weighted CRPS of the wait
  definition: The mean of the integral from 0 to c of (F(τ) − 1{τ ≥ y})² dτ.
  units: raw time
  direction: lower
  target_set: *both
  estimator: >-
    Adaptive quadrature with error control, to 1e-6 relative for an exact float64 model. The
    tabulated Λ(y) is checked against the likelihood's ΔΛ.
  needs: [[compensator]]
  section: temporal
  comparable_when: [data, units, targets, threshold]
  citation: &weighted >-
    Gneiting and Ranjan (2011), Comparing density forecasts using threshold- and quantile-weighted
    scoring rules, Journal of Business and Economic Statistics 29.
  decisions:
    - >-
      The metric is the integral, not a grid's value of it. The relative error of the 1,024-node
      grid of crps_grid grows with rate × c, to 1.5% at 1e4 and 17% at 1e5, which aftershock bursts
      reach. `--tau-grid-n` selects that grid.

- id: survival_at_threshold
  title: Chance of no event by c
  definition: The mean of exp(−Λ(c)), the mass that crps_exact sees only as censored.
  units: probability
  direction: none
  target_set: *both
  estimator: From the tabulated compensator.
  needs: [[compensator]]
  section: temporal
  comparable_when: [data, units, targets, threshold]
  citation: *weighted

- id: predictive_quantiles
  title: Quantiles of the wait, and their coverage
  definition: >-
    q_p = Λ⁻¹(−log(1 − p)) for p = 0.1, 0.5 and 0.9, or +inf if Λ never gets there. Reported with
    the shares of y ≤ q_0.1, y ≤ q_0.9 and q_0.1 ≤ y ≤ q_0.9, and the mean of
    |min(q_0.5, c) − min(y, c)|.
  units: raw time, and shares
  direction: nominal
  target_set: The common set.
  estimator: Inversion of the tabulated compensator, with no sampling.
  needs: [[compensator]]
  section: calibration
  comparable_when: [data, units, targets, threshold]
  citation: &calibration >-
    Gneiting, Balabdaoui and Raftery (2007), Probabilistic forecasts, calibration and sharpness,
    Journal of the Royal Statistical Society B 69.
  parameters: {levels: {q10: 0.1, q50: 0.5, q90: 0.9}}

- id: hpd_rank_pit
  title: HPD-PIT by ranks
  definition: >-
    The KS distance from uniform of the randomised rank of −log p(s | t) at the observed place
    among K draws at the observed time. It estimates the mass of the highest-density region that
    just leaves the place out. Values near 1 mean that events fall where the density is low.
  units: *none
  direction: lower
  target_set: &sampled The sampled targets of the common set, and all sampled targets.
  estimator: >-
    Exactly uniform under calibration, for any K. On a box with no sampler, the draws and the
    observation both use the density that is constant on each of 128 × 128 cells.
  needs: [[places, place_sampler, spatial_density], [sample_space, exact_likelihood, ground]]
  section: samples
  comparable_when: [data, targets, no_lost_rows]
  citation: &multivariate >-
    Gneiting, Stanberry, Grimit, Held and Johnson (2008), Assessing probabilistic forecasts of
    multivariate quantities, TEST 17.
  decisions:
    - hpd_cell_pit goes by the same name elsewhere. It is another estimator, with another entry.

- id: hpd_cell_pit
  title: HPD-PIT by cells
  definition: >-
    The KS distance from uniform of u = (mass of the cells denser than the observed one + V × mass
    of those as dense) / mass of all cells, with V uniform. A cell's mass is its area times the
    density at its centre, at the observed time. The mass of all cells is reported too.
  units: *none
  direction: lower
  target_set: >-
    The common set if the section calibration is asked for by name, and otherwise at most
    `default_targets` of it, evenly spread. A place outside the grid is lost, and counted.
  estimator: >-
    No sampler. The grid covers the model's box, or else the box around the data, so u is
    conditional on that box. It has `cells` a side, or reuses the finer grid of a model that is
    sampled by cells. A mass far from the true one means that the cells are too coarse. It is not
    computed for flows unless asked for by name.
  needs: [[places, spatial_density]]
  section: calibration
  comparable_when: [data, targets, grid]
  citation: *multivariate
  parameters: {cells: 64, default_targets: 200}

- id: conditional_energy_score
  title: Energy score of the place, given the time
  definition: The mean fair energy score of K draws of the place at the observed time.
  units: raw space
  direction: lower
  target_set: *sampled
  estimator: Unbiased for every K. It uses the draws of hpd_rank_pit.
  needs: [[places, place_sampler]]
  section: samples
  comparable_when: [data, units, targets, no_lost_rows]
  citation: *multivariate
