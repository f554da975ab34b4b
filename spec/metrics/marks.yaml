# Scores of one mark's forecast. Its law is the model's, given the history, the event's wait and
# place, and its other marks. For a category, p_k is the chance of k and y the observed one. The
# section `marks` has a block for each mark; metrics.json has the first mark of the right kind.

- id: type_accuracy
  title: Accuracy of the type
  definition: The share of targets whose category is the likeliest one. Reported as accuracy.
  units: &none none
  direction: higher
  target_set: &defined >-
    Every defined target. Where each value that is tried costs a whole sequence's likelihood, an
    evenly spread subset; see mark_pit.
  estimator: Exact. If n categories tie for the likeliest, each of them counts 1/n.
  needs: &categories [[categories, mark_law]]
  section: marks
  profiles: &profiles [predictive, full]
  comparable_when: &same [data, targets, space]
  citation: Mei and Eisner (2017), The neural Hawkes process, NeurIPS 30.
  decisions:
    - Ties are shared, so that a model with equal chances does not get the share of category 0.

- id: type_brier
  title: Brier score of the type
  definition: The mean of Σ_k (p_k − 1{k = y})², from 0 to 2. Reported as brier.
  units: *none
  direction: lower
  target_set: *defined
  estimator: Exact, over every category.
  needs: *categories
  section: marks
  profiles: *profiles
  comparable_when: *same
  citation: >-
    Brier (1950), Verification of forecasts expressed in terms of probability, Monthly Weather
    Review 78.

- id: type_calibration
  title: Calibration error of the type
  definition: >-
    Targets go into 10 equal bins by the chance of their likeliest category. In each, the mean of
    that chance is compared with the accuracy. The error is the mean absolute gap, with each bin
    weighted by its size. Reported as calibration_error.
  units: *none
  direction: lower
  target_set: *defined
  estimator: >-
    It is above 0 by chance alone, by about 1/√n. For a test, pit_ks beside it holds the KS distance
    of Σ_{p_k > p_y} p_k + V Σ_{p_k = p_y} p_k, with V uniform, which is uniform for the truth.
  needs: *categories
  section: marks
  profiles: *profiles
  comparable_when: *same
  citation: Guo, Pleiss, Sun and Weinberger (2017), On calibration of modern neural networks, ICML 34.

- id: mark_pit
  title: Calibration of an interval mark
  definition: >-
    The Kolmogorov–Smirnov distance from the uniform law of F(m), the model's chance of a value
    below the observed m. Reported as pit_ks, with a p-value and a histogram.
  units: *none
  direction: lower
  target_set: *defined
  estimator: >-
    Adaptive quadrature on each side of m, from `panels` first panels to the relative `error`. Its
    nodes start `step` standard deviations of the data apart and widen, out to `reach` of them. If
    each of its roughly `values` nodes costs a whole likelihood, the targets are as many as read
    `events` events in all, and at least `least_targets`.
  needs: [[interval_marks, mark_law]]
  section: marks
  profiles: *profiles
  comparable_when: *same
  citation: Dawid (1984), Statistical theory, the prequential approach, JRSS A 147.
  parameters:
    {panels: 6, error: 1.0e-5, step: 0.1, reach: 1.0e+4, values: 300, events: 4.0e+6, least_targets: 32}
  decisions:
    - >-
      Values that were rounded, as magnitudes are to 0.1, are taken as they stand. Their PIT has
      steps, and a large sample fails the test even under the truth.
