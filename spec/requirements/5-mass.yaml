- id: spatial-density-integrates-to-one
  level: MUST
  statement: The spatial density integrates to 1 over the domain, in raw units.
  rationale: >-
    The integral is refined until it is surely within the tolerance plus the margin, or until it
    convicts. An excess convicts by a confidence bound. A shortfall convicts only if the preset's
    own draws confirm it, and is otherwise inconclusive.
  check: test_spatial_density_integrates_to_one
  needs: [[spatial_log_density]]
  tolerance: spatial_mass
  parameters: {margin: 0.003, integrals: 18}
  method: statistical
  rests_on: [calls-are-repeatable]
  since: "1.1"

- id: mark-density-integrates-to-one
  level: MUST
  statement: >-
    Given the wait and the place, the density of the marks sums or integrates to 1.
  rationale: >-
    Categories are summed exactly, so a shortfall convicts as an excess does.
  check: test_mark_density_integrates_to_one
  needs: [[mark_log_density]]
  tolerance: spatial_mass
  parameters: {margin: 0.003, integrals: 18}
  method: statistical
  rests_on: [calls-are-repeatable]
  since: "1.1"

- id: intensity-integrates-to-ground
  level: MUST
  statement: >-
    The joint intensity integrates over the places and marks to the ground intensity.
  rationale: >-
    Without a ground intensity or compensator, the ground intensity is the slope of the compensator
    that the likelihood implies. With all its factors at hand, their own masses are checked instead.
  check: test_joint_intensity_integrates_to_the_ground_intensity
  tolerance: derived_mass
  parameters: {margin: 0.003, integrals: 10}
  needs: [[intensity_grid, ground_intensity], [intensity_grid, cumulative_hazard], [intensity_grid, event_likelihood, exact_tier]]
  method: statistical
  rests_on: [calls-are-repeatable, intensity-is-ground-times-spatial]
  unless: [[ground_intensity, factors]]
  since: "1.1"

- id: nll-has-the-wait-density
  level: MUST
  statement: >-
    At a fixed wait, the likelihood integrates over the places and marks to λ exp(−ΔΛ), or under
    framework_approx to at most that.
  check: test_log_prob_integrates_to_the_density_of_the_wait
  tolerance: derived_mass
  parameters: {margin: 0.004, integrals: 7}
  needs: [[event_likelihood, wait_method]]
  unless: [[point_method]]
  method: statistical
  rests_on: [calls-are-repeatable, compensator-integrates-intensity]
  since: "1.1"

- id: nll-integrates-to-one
  level: MUST
  statement: >-
    The likelihood of the next event integrates to 1 over the wait, the place and the marks. It may
    be less if the preset is defective, or a framework_approx bound.
  rationale: >-
    This is what exposes a leaked target or a missing Jacobian where log_prob or total_log_prob
    stands alone. Without coordinates or interval marks the integral is exact, and is held to the
    tighter tolerance summed_mass.
  check: test_log_prob_integrates_to_one
  tolerance: derived_mass
  needs: [[event_likelihood]]
  unless: [[wait_method]]
  parameters: {margin: 0.025, integrals: 7, draws: 8000}
  method: statistical
  rests_on: [calls-are-repeatable, future-is-ignored, spatial-density-integrates-to-one, mark-density-integrates-to-one]
  since: "1.1"

- id: window-integrates-to-one
  level: MUST
  statement: >-
    Under window_log_prob, an event and no event have chances that add up to 1: from the window's
    opening, after each event, and up to its end.
  rationale: >-
    Moving the end gives the compensator, and adding an event at the end gives the intensity. The
    one must be the integral of the other.
  check: test_an_event_and_no_event_have_chances_that_add_up_to_one
  needs: [[window_log_prob]]
  tolerance: derived_mass
  parameters: {margin: 0.01, integrals: 4, categories_by_rows: 12}
  method: statistical
  rests_on: [calls-are-repeatable, window-matches-events]
  since: "1.1"

- id: nll-is-unbiased
  level: MUST
  statement: >-
    On the data's own targets, the densities that `evaluate` scores have a mean mass of at most 1,
    and no score rests on a point mass.
    With an intensity at hand, the NLL also differs on average from that of the properly integrated
    model by less than the tolerance.
  rationale: >-
    The number that is ranked is the number that is checked, whatever is declared. The bias is
    recorded as nll_bias, and is negative when it flatters the preset.
  check: test_the_nll_is_unbiased_on_the_data
  tolerance: nll_bias
  needs: [[likelihood], [approximate_log_prob], [intensity_grid, box]]
  parameters: {targets: 400}
  method: statistical
  rests_on: [calls-are-repeatable, future-is-ignored, compensator-integrates-intensity, nll-matches-intensity, spatial-density-integrates-to-one, mark-density-integrates-to-one, intensity-integrates-to-ground, nll-has-the-wait-density, nll-integrates-to-one, window-integrates-to-one]
  since: "1.1"
