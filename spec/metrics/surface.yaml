# Recovery of a known intensity λ* by a model's λ, both given the observed history before each
# time. The truth is any adapter with an intensity.

- id: slice_pearson
  title: Spatial correlation at a fixed time
  definition: >-
    The mean over time slices of the Pearson correlation of λ and λ* over the points. It sees the
    shape in space, whatever the rate. Reported in the intensity section as slice_pearson_mean.
  units: none
  direction: higher
  target_set: &grid >-
    In each sequence, 50 equally spaced times strictly between the event before its first defined
    target and its last event; the centres of 32 cells a side (10 in three dimensions) of
    the truth's box, or else of the box around the test data.
  estimator: A slice in which either surface is flat has no correlation. It is lost, and counted.
  needs: &needs [[places, surface]]
  section: intensity
  profiles: &profiles [surface, full]
  comparable_when: [data, units, truth, grid]
  citation: &seahorse Seahorse 1.0.0 (seahorse-stpp).
  parameters: {slices: 50, grid: 32}
  decisions:
    - >-
      No one family of true processes is assumed, since generators differ in their backgrounds.
      `--gt-params` is a short way to name the travelling-wave process.

- id: pooled_pearson
  title: Correlation over time and space
  definition: The Pearson correlation of λ and λ* over all slices and points of all sequences.
  units: none
  direction: higher
  target_set: *grid
  estimator: &exact Exact on the grid.
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, units, truth, grid]
  citation: *seahorse

- id: spearman
  title: Rank correlation over time and space
  definition: The Pearson correlation of the ranks of λ and λ*. Tied values share their mean rank.
  units: none
  direction: higher
  target_set: *grid
  estimator: >-
    Exact up to `points` values, which is 81 sequences. Beyond that it ranks every k-th value of the
    grid, with k odd, so that memory stays bounded. spearman_n is the number ranked.
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, units, truth, grid]
  citation: >-
    Spearman (1904), The proof and measurement of association between two things, American Journal
    of Psychology 15.
  parameters: {points: 4194304}

- id: intensity_rmse
  title: Root mean squared error of the intensity
  definition: The root mean square of λ − λ*. Reported in the intensity section as rmse.
  units: events per unit of raw time and area
  direction: lower
  target_set: *grid
  estimator: *exact
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, units, truth, grid]
  citation: *seahorse

- id: log_rmse
  title: Root mean squared error of the log intensity
  definition: The root mean square of log max(λ, floor) − log max(λ*, floor).
  units: nats
  direction: lower
  target_set: *grid
  estimator: *exact
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, units, truth, grid]
  citation: *seahorse
  parameters: {floor: 1.0e-12}
  decisions:
    - Both intensities have the floor, so that the truth scores 0 also where it vanishes.

- id: mass_ratio_model_over_true
  title: Model's mass over the true mass
  definition: >-
    Σ λ ΔA Δt / Σ λ* ΔA Δt over all sequences, where ΔA is a cell's area and Δt the step between
    that sequence's slices.
  units: none
  direction: one
  target_set: *grid
  estimator: *exact
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, units, truth, grid]
  citation: *seahorse

- id: mass_ratio_true_over_events
  title: True mass over the number of events
  definition: >-
    Σ λ* ΔA Δt over the number of events in the same windows. It checks the truth, not the model: a
    value far from 1 means that the data came from another process.
  units: none
  direction: one
  target_set: *grid
  estimator: &short The 50 slices span 50 of the window's 51 steps, so the truth gives about 0.98.
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, units, truth, grid]
  citation: *seahorse

- id: mass_ratio_model_over_events
  title: Model's mass over the number of events
  definition: >-
    Σ λ ΔA Δt over the number of events in the same windows. It needs no truth: without one, the
    grid covers the model's box, or else the box around the test data.
  units: none
  direction: one
  target_set: *grid
  estimator: *short
  needs: *needs
  section: intensity
  profiles: *profiles
  comparable_when: [data, grid]
  citation: *seahorse
