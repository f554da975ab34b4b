- id: calls-are-repeatable
  level: MUST
  statement: >-
    A repeated call gives the same likelihood, intensity or density, whatever was called in between.
  check: test_repeated_calls_agree
  needs: [[density]]
  tolerance: routes
  parameters: {draws: 2048}
  halts: true

- id: inputs-are-not-modified
  level: MUST
  statement: No method changes the arrays that it is given.
  check: test_inputs_are_left_as_they_were
  needs: [[forecast]]

- id: future-is-ignored
  level: MUST
  statement: Editing or deleting the target and all later events changes no forecast.
  rationale: >-
    Prefix differences cannot see a leaked target, since both routes leak it. A log_prob has to read
    its own target, so only later events are edited there, and nll-integrates-to-one finds that leak.
  check: test_the_future_changes_no_forecast
  needs: [[forecast]]
  tolerance: routes
  rests_on: [calls-are-repeatable]

- id: approximate-nll-ignores-the-future
  level: MUST
  statement: Editing later events does not move an approximate log_prob by more than its own noise.
  check: test_approximate_log_prob_is_blind_to_later_events
  needs: [[approximate_log_prob]]
  method: statistical
  tolerance: routes
  parameters: {repeats: 64}

- id: unscored-marks-are-not-read
  level: MUST
  statement: >-
    An event's score does not depend on that event's own unscored marks.
  rationale: >-
    They are not forecast, so reading them is a leak that no mass can show.
  check: test_a_score_ignores_the_unscored_marks_of_its_own_event
  needs: [[unscored_marks, own_likelihood]]
  tolerance: routes
  rests_on: [calls-are-repeatable]
  since: "1.1"

- id: batch-is-irrelevant
  level: MUST
  statement: Batch mates, padding and order change no likelihood, intensity or density.
  check: test_batch_mates_and_order_change_nothing
  needs: [[density]]
  tolerance: routes
  rests_on: [calls-are-repeatable]

- id: large-queries-agree
  level: MUST
  statement: >-
    Thousands of waits in order, or a regular mesh of places, get the answers that a few of them
    get on their own.
  rationale: This is how `evaluate` asks, and chunking or a fast path may go wrong only here.
  check: test_a_large_query_gets_the_answers_of_small_ones
  needs: [[density]]
  tolerance: routes
  parameters: {points: 4096}
  rests_on: [calls-are-repeatable, batch-is-irrelevant]

- id: history-is-not-stale
  level: MUST
  statement: >-
    A forecast follows the history that it is given, not one given earlier, even if the two have
    the same length and last event, or are one object edited in place.
  check: test_an_edited_history_gets_a_fresh_forecast
  needs: [[forecast]]
  tolerance: routes
  rests_on: [calls-are-repeatable]

- id: scored-targets-ignore-the-future
  level: MUST
  statement: >-
    On the data, at its own lengths and clock, each scored row comes back when the later events are
    deleted and it is asked for outside its batch. So do the draws.
  rationale: >-
    Generated histories are short, and a leak may start late. A noisy score gets sign tests in place
    of an identity.
  check: test_scored_targets_come_back_without_their_future
  needs: [[forecast], [approximate_log_prob]]
  method: statistical
  tolerance: scored_rows
  rests_on: [calls-are-repeatable]
  since: "1.1"

- id: save-and-load-preserve-scores
  level: MUST
  statement: After save and load, the declared attributes and every forecast are as before.
  check: test_save_and_load_preserve_every_forecast
  needs: [[save, load]]
  tolerance: routes
  rests_on: [calls-are-repeatable]
