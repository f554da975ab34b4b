# What `--scorer` checks. A requirement applies to each listed function that the scorer has.
# Libraries differ over NaN and infinity. There a scorer may decline a row, by giving NaN or an
# infinity or by raising, and fails only for a finite number that is wrong.

- id: scorer-wiring
  level: MUST
  subject: scorer
  statement: >-
    The scorer has at least one scoring function. Each runs on a small input and returns one
    number a row.
  check: test_scorer_returns_one_value_a_row
  needs: []

- id: scorer-vectors
  level: MUST
  subject: scorer
  statement: Each function reproduces the finite test vectors of its entry in the spec.
  check: test_scorer_reproduces_the_vectors
  needs: &all
    [[rank_pit], [crps_fair], [crps_grid], [energy_score], [crps_empirical], [energy_empirical]]
  tolerance: scores

- id: scorer-definition
  level: MUST
  subject: scorer
  statement: >-
    Each function equals its definition on generated forecasts: skewed and signed, at scales from
    1e-9 to 1e9, in 1 to 20 dimensions, with far misses, many rows and many draws. A PIT lies in
    the range that its rank allows.
  check: test_scorer_follows_the_definition
  needs: *all
  tolerance: scores
  parameters: {cases: 30, most_rows: 1100, most_draws: 1100}

- id: scorer-closed-forms
  level: MUST
  subject: scorer
  statement: >-
    A point forecast scores its distance. K draws one apart on a line, the nearest at a distance m
    from the observation, score m + (K − 1)/2 − (K + 1)/6, or with (K² − 1)/6K as the last term
    for an empirical estimator. So a far miss costs one for one.
  check: test_scorer_matches_closed_forms
  needs: &scores_of_draws [[crps_fair], [energy_score], [crps_empirical], [energy_empirical]]
  tolerance: scores

- id: scorer-exponential-grid
  level: MUST
  subject: scorer
  statement: >-
    On the standard grid at c = 1, crps_grid is within its entry's exponential_error of the closed
    form for an exponential law.
  check: test_scorer_grid_matches_the_exponential
  needs: [[crps_grid]]
  tolerance: scores

- id: scorer-ties
  level: MUST
  subject: scorer
  statement: >-
    The definition holds when draws equal each other or the observation, and when the observation
    is a node of the grid.
  check: test_scorer_counts_ties
  needs: *all
  tolerance: scores
  parameters: {cases: 16}

- id: scorer-censoring
  level: MUST
  subject: scorer
  statement: >-
    With a threshold c, the CRPS is that of min(X, c) against min(y, c), whether or not c is a
    draw or a node.
  check: test_scorer_censors_at_the_threshold
  needs: [[crps_fair], [crps_grid]]
  tolerance: scores
  parameters: {cases: 16}

- id: scorer-grid-reach
  level: MUST
  subject: scorer
  statement: >-
    Given a threshold beyond the grid, crps_grid raises, returns NaN, or integrates all the way to
    the threshold.
  rationale: An integral that stops at the last node makes far misses cost too little.
  check: test_scorer_does_not_stop_at_the_end_of_the_grid
  needs: [[crps_grid]]
  tolerance: scores

- id: scorer-invalid-draws
  level: MUST
  subject: scorer
  since: "1.1"
  statement: >-
    A draw that holds a NaN is left out, and its row uses its own K. The scorer may instead decline
    the row, by giving no finite number or by raising.
  check: test_scorer_leaves_out_invalid_draws
  needs: &of_draws [[rank_pit], [crps_fair], [energy_score], [crps_empirical], [energy_empirical]]
  tolerance: scores
  parameters: {cases: 16}

- id: scorer-infinite-draws
  level: MUST
  subject: scorer
  since: "1.1"
  statement: >-
    A draw of +inf ranks above every finite observation and is censored at the threshold, unless
    the scorer declines the row. Without a threshold, a row with several such draws gets no finite
    CRPS.
  rationale: Dropping "no further event" rewards a model for the mass that it loses.
  check: test_scorer_keeps_infinite_draws
  needs: [[rank_pit], [crps_fair], [crps_empirical]]
  tolerance: scores
  parameters: {cases: 16}

- id: scorer-undefined-rows
  level: SHOULD
  subject: scorer
  since: "1.1"
  statement: >-
    A row with a NaN observation, too few valid draws or uncensored mass at infinity gets no
    finite number.
  check: test_scorer_marks_rows_without_a_score
  needs: [[rank_pit], [crps_fair], [crps_grid], [energy_score], [crps_empirical]]
  tolerance: scores

- id: scorer-shift
  level: MUST
  subject: scorer
  statement: >-
    Adding one number, up to 1.7e9, to the draws, the observation and the threshold changes no
    value by more than a few float64 steps of such a clock.
  rationale: Times come as Unix seconds, and places as metres from a distant origin.
  check: test_scorer_is_unchanged_by_a_shift
  needs: *of_draws
  tolerance: shifted_scores

- id: scorer-centred
  level: SHOULD
  subject: scorer
  statement: Such a shift costs a score no digits at all.
  rationale: >-
    A sum of raw timestamps errs by about as much as they were rounded by. That is tolerable, but
    it can make a perfect forecast's score negative.
  check: test_scorer_loses_no_digits_to_a_shift
  needs: *scores_of_draws
  tolerance: scores

- id: scorer-bias
  level: MUST
  subject: scorer
  statement: >-
    The expectation of a fair score is the score of the sampled law, for every K. That of an
    empirical one is higher by E|X − X′| / 2K.
  rationale: The expectation is summed over every outcome of a law on four points, so it is exact.
  check: test_scorer_has_the_stated_mean_for_every_k
  needs: *scores_of_draws
  tolerance: scores

- id: scorer-proper
  level: MUST
  subject: scorer
  statement: >-
    The true law has a lower expected score than collapsed, narrow, wide, shuffled and noise
    forecasts, and than those that are wrong in one coordinate.
  rationale: The empirical estimators favour narrow forecasts, so this is not asked of them.
  check: test_scorer_prefers_the_true_law
  needs: [[crps_fair], [crps_grid], [energy_score]]
  tolerance: scores

- id: scorer-pit-uniform
  level: MUST
  subject: scorer
  statement: >-
    For a calibrated forecaster the PIT is uniform, also with one draw and with ties. Within its
    rank's range it is uniform too, and independent from row to row.
  check: test_scorer_pit_is_uniform_when_calibrated
  needs: [[rank_pit]]
  method: statistical
  parameters: {rows: 20000}

- id: scorer-pit-seeded
  level: MUST
  subject: scorer
  statement: >-
    The PIT's randomness comes from the generator that it is given. Equal generators give equal
    values, and the next call gives new ones.
  check: test_scorer_pit_draws_from_its_generator
  needs: [[rank_pit]]

- id: scorer-shapes
  level: MUST
  subject: scorer
  statement: >-
    Observations whose shape does not match the forecasts raise an exception. A column may instead
    be read as the flat vector.
  rationale: A column that is broadcast compares every forecast with every outcome.
  check: test_scorer_refuses_shapes_that_do_not_match
  needs: *all

- id: scorer-keeps-arguments
  level: MUST
  subject: scorer
  statement: No function changes the arrays that it is given.
  rationale: The same draws go on to the next metric.
  check: test_scorer_leaves_its_arguments_unchanged
  needs: *all
