- id: compensator-starts-at-zero
  level: MUST
  statement: The compensator is 0 at a wait of 0.
  check: test_compensator_starts_at_zero
  needs: [[cumulative_hazard]]
  tolerance: compensator
  rests_on: [calls-are-repeatable]

- id: compensator-never-falls
  level: MUST
  statement: The compensator never falls as the wait grows.
  check: test_compensator_never_falls
  needs: [[cumulative_hazard]]
  tolerance: compensator
  parameters: {waits: 256}
  rests_on: [calls-are-repeatable]

- id: compensator-integrates-intensity
  level: MUST
  statement: The compensator is the integral of the ground intensity from the last event.
  rationale: >-
    A numerical_quadrature or framework_approx preset is judged on its data's own range of waits.
  check: test_compensator_is_the_integral_of_the_intensity
  tolerance: compensator
  needs: [[cumulative_hazard, ground_method]]
  rests_on: [calls-are-repeatable, batch-is-irrelevant, compensator-starts-at-zero]
  since: "1.1"

- id: pit-is-uniform
  level: MUST
  statement: >-
    On sequences simulated from the preset's own intensity, 1 − exp(−ΔΛ) with the preset's
    compensator is uniform.
  rationale: >-
    Waits drawn by inverting the compensator would be uniform under it whatever it is, so they
    come from the kit's quadrature of the intensity. Sequences stop by count, since stopping at a
    time biases the PIT, and "no further event" is an atom at the top.
  check: test_pit_is_uniform_on_simulated_sequences
  method: statistical
  tolerance: compensator
  parameters: {sequences: 8, events: 12, draws: 128}
  needs: [[cumulative_hazard, ground_method]]
  rests_on: [clock-resolves-gaps, compensator-integrates-intensity]
  since: "1.1"

- id: defective-is-declared
  level: MUST
  statement: >-
    `defective` is true exactly when "no further event" has positive probability, that is, when
    the compensator levels off after some history.
  check: test_defective_is_true_to_the_compensator
  needs: [[wait_method]]
  parameters: {histories_of_a_kind: 8, negligible_survival: 1.0e-6}
  rests_on: [compensator-integrates-intensity]
  since: "1.1"
