# Scores of K draws of the next event. They come from the adapter's sampler, or else by inverting
# its compensator and then drawing the place. A NaN wait, or one of 0 or less, is invalid: it is left
# out and counted, as is a place that is not finite. A wait of +inf is the valid forecast that no
# event follows.

- id: temporal_crps
  title: Sample CRPS of the wait
  definition: >-
    The mean of crps_fair, with draws and observation censored at c. Reported in the samples
    section as t_crps_fair_mean, beside crps_exact on the same contexts.
  units: raw time
  direction: lower
  target_set: &sampled The sampled targets, which are every ctx_stride-th defined one.
  estimator: Unbiased for crps_exact, for every K.
  needs: [[wait_sampler]]
  section: samples
  profiles: &profiles [predictive, full]
  comparable_when: [data, units, targets, no_lost_rows, threshold]
  citation: >-
    Ferro (2014), Fair scores for ensemble forecasts, Quarterly Journal of the Royal
    Meteorological Society 140.

- id: temporal_pit
  title: Calibration of the wait by ranks
  definition: >-
    The KS distance from uniform of rank_pit of the observed wait among the draws. Reported in the
    samples section as t_pit_rand_ks, with a histogram and tails.
  units: none
  direction: lower
  target_set: *sampled
  estimator: Exactly uniform under calibration, for every K.
  needs: [[wait_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, targets, no_lost_rows]
  citation: &calibration >-
    Gneiting, Balabdaoui and Raftery (2007), Probabilistic forecasts, calibration and sharpness,
    Journal of the Royal Statistical Society B 69.
  decisions:
    - A wait of +inf ranks above the observation. Dropping it would hide the mass that a law lacks.

- id: spatial_energy_score
  title: Energy score of the place, over all times
  definition: >-
    The mean fair energy score of the drawn places, given that an event occurs. Reported in the
    samples section as s_es_marg_mean.
  units: raw space
  direction: lower
  target_set: *sampled
  estimator: >-
    Unbiased for every K. A model on a box has no mass outside it, which helps it wherever the data
    lie inside.
  needs: [[places, next_place_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, units, targets, no_lost_rows]
  citation: >-
    Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, Journal
    of the American Statistical Association 102.
  decisions:
    - >-
      A draw of no event gets its place from a second draw, given that an event occurs. Otherwise a
      model with almost no intensity would be scored on the few rows where it drew something.
    - >-
      A model that has only a sampler is scored on its finite draws. A row with fewer than two is
      lost, and counted.

- id: spatial_pit
  title: Calibration of each coordinate
  definition: >-
    The mean over x and y of the KS distance from uniform of that coordinate's rank_pit, among the
    draws of spatial_energy_score. Reported in the samples section as s_pit_marg_ks_mean.
  units: none
  direction: lower
  target_set: *sampled
  estimator: Each rank is exactly uniform under calibration, for every K.
  needs: [[places, next_place_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, targets, no_lost_rows]
  citation: *calibration

- id: temporal_mae
  title: Mean absolute error of the wait
  definition: The mean of |median of the draws − y|, with draws and y censored at c.
  units: raw time
  direction: lower
  target_set: *sampled
  estimator: &point The point forecast is estimated from K draws, which adds a little to the error.
  needs: [[wait_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, units, targets, no_lost_rows, threshold, draws]
  citation: &points >-
    Gneiting (2011), Making and evaluating point forecasts, Journal of the American Statistical
    Association 106.
  decisions: &censored
    - Censoring keeps the point forecast finite when some draws are +inf.

- id: temporal_rmse
  title: Root mean squared error of the wait
  definition: The root of the mean of (mean of the draws − y)², with draws and y censored at c.
  units: raw time
  direction: lower
  target_set: *sampled
  estimator: *point
  needs: [[wait_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, units, targets, no_lost_rows, threshold, draws]
  citation: *points
  decisions: *censored

- id: spatial_mae
  title: Mean distance from the mean place
  definition: The mean Euclidean distance between the mean of the drawn places and the observed one.
  units: raw space
  direction: lower
  target_set: *sampled
  estimator: *point
  needs: [[places, next_place_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, units, targets, no_lost_rows, draws]
  citation: *points

- id: spatial_rmse
  title: Root mean squared distance from the mean place
  definition: The root mean square of the distances of spatial_mae.
  units: raw space
  direction: lower
  target_set: *sampled
  estimator: *point
  needs: [[places, next_place_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, units, targets, no_lost_rows, draws]
  citation: *points

- id: temporal_coverage
  title: Coverage of central intervals for the wait
  definition: >-
    The share of observed waits between the j-th smallest and the j-th largest of K valid draws,
    ends included, where j is (K + 1)(1 − level)/2 rounded half up, and at least 1. The value is
    for the level 0.9, and the curve has every level.
  units: share
  direction: nominal
  target_set: *sampled
  estimator: Under calibration its mean is 1 − 2j/(K + 1), within 1/(K + 1) of the level for K ≥ 19.
  needs: [[wait_sampler]]
  section: samples
  profiles: *profiles
  comparable_when: [data, targets, draws]
  citation: *calibration
  parameters: {levels: [0.5, 0.8, 0.9, 0.95], headline: 0.9}
  decisions:
    - >-
      Coverage is temporal, at stated levels. A curve over distances that a model's own errors set
      cannot be compared between models.
