- id: wiring
  level: MUST
  statement: >-
    The adapter loads, has at least one method that can be checked, and each of its methods
    answers a small typical input with arrays of the contract's shapes.
  rationale: It runs first and blocks the rest, so that one wrong shape is one message.
  check: test_methods_answer_with_the_shapes_of_the_contract
  needs: []

- id: min-history-is-honest
  level: MUST
  statement: With exactly min_history events of history, every method gives a real answer.
  rationale: Warm-up events that are scored as 0 lower the mean NLL without any modelling.
  check: test_min_history_events_are_enough
  needs: [[forecast]]

- id: densities-are-numbers
  level: MUST
  statement: >-
    No likelihood, intensity, compensator or density is NaN, no log-density is +inf, and no
    intensity is negative, however short or long the wait and however far the place.
  rationale: >-
    A log-density of −inf is right where the intensity is 0. Whether it is 0 there is for the
    identities and the integrals to say.
  check: test_densities_are_numbers
  needs: [[density], [approximate_log_prob]]
  since: "1.1"

- id: clock-resolves-gaps
  level: MUST
  statement: >-
    The preset tells apart the event times of its own data: rounding the clock to float32 does not
    merge times whose difference matters to its scores.
  rationale: float32 counts Unix seconds in steps of 128.
  check: test_the_clock_resolves_the_gaps_of_the_data
  needs: [[forecast]]
  tolerance: nll_bias
