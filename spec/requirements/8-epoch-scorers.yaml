# What `--scorer` checks of the epoch metrics. Each function returns one number for all its rows.

- id: epoch-vectors
  level: MUST
  subject: scorer
  statement: >-
    Each epoch metric returns one number, and reproduces those of its test vectors that are finite
    and lie within their grid.
  check: test_epoch_metric_reproduces_the_vectors
  needs: &all
    - [epoch_rmse]
    - [epoch_nll]
    - [epoch_coverage]
    - [epoch_wsu]
    - [epoch_point_crps]
    - [epoch_crps]
    - [epoch_sample_crps]
  tolerance: scores

- id: epoch-definition
  level: MUST
  subject: scorer
  statement: >-
    Each epoch metric equals its definition on generated epochs: few and many units in any order,
    one draw or many, uneven grids, values that tie with each other and with the nodes, and scales
    from 1e-9 to 1e9.
  check: test_epoch_metric_follows_the_definition
  needs: *all
  tolerance: scores
  parameters: {cases: 24, most_units: 3000}

- id: epoch-beyond-grid
  level: MUST
  subject: scorer
  statement: A CRPS on a grid adds the exact integral over whatever lies beyond the grid.
  rationale: Otherwise the worse a forecast misses, the less of the miss is counted.
  check: test_epoch_crps_goes_on_beyond_the_grid
  needs: [[epoch_point_crps], [epoch_crps]]
  tolerance: scores
  parameters: {cases: 12}

- id: epoch-shift
  level: MUST
  subject: scorer
  statement: >-
    Adding 1.7e9 to the targets, the forecasts, the grid and the coordinate changes no value by
    more than a few float64 steps of such a clock.
  rationale: Targets may be raw timestamps.
  check: test_epoch_metric_is_unchanged_by_a_shift
  needs:
    - [epoch_rmse]
    - [epoch_coverage]
    - [epoch_wsu]
    - [epoch_point_crps]
    - [epoch_crps]
    - [epoch_sample_crps]
  tolerance: shifted_scores
  parameters: {cases: 8}

- id: epoch-zero-density
  level: MUST
  subject: scorer
  since: "1.1"
  statement: With a log-density of −inf, the NLL is +inf or NaN, or is refused.
  rationale: A model that rules out what happened must not win.
  check: test_epoch_nll_scores_a_zero_density
  needs: [[epoch_nll]]
  tolerance: scores
