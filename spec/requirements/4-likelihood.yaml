- id: zero-outside-the-domain
  level: MUST
  statement: >-
    Outside a declared box or polygon the intensity is 0 and every log-density is −inf, or the
    adapter refuses the event with a ValueError.
  rationale: >-
    The compensator covers the domain alone, so any density outside it is mass for free.
  check: test_there_is_no_density_outside_the_box
  needs: [[box, point_law], [box, approximate_log_prob]]
  since: "1.1"

- id: nll-matches-intensity
  level: MUST
  statement: >-
    log_prob, or else the difference of two totals, is log λ(t, s) − ΔΛ with the preset's own
    intensity and compensator. A framework_approx likelihood is at most that.
  rationale: >-
    Where the adapter has only one of the ground intensity and the compensator, the kit derives
    the other. A numerical_quadrature preset is judged on its data's own range of waits.
  check: test_log_prob_is_log_intensity_minus_compensator
  tolerance: routes
  needs: [[event_likelihood, wait_method, point_method]]
  rests_on: [clock-resolves-gaps, calls-are-repeatable, batch-is-irrelevant]
  since: "1.1"

- id: nll-matches-prefix-differences
  level: MUST
  statement: >-
    An event's log_prob is the total_log_prob of the sequence up to it, less that of the sequence
    before it.
  check: test_log_prob_is_a_difference_of_prefix_totals
  tolerance: prefix
  needs: [[log_prob, total_log_prob]]
  rests_on: [calls-are-repeatable, batch-is-irrelevant]
  since: "1.1"

- id: nll-has-the-place-density
  level: MUST
  statement: >-
    At a fixed wait, the likelihood varies with the place and the marks as the preset's own density
    of them does.
  check: test_log_prob_varies_with_the_place_as_the_density_does
  tolerance: routes
  needs: [[event_likelihood, exact_tier, points, point_method]]
  unless: [[cumulative_hazard, closed_form]]
  rests_on: [calls-are-repeatable, batch-is-irrelevant]
  since: "1.1"

- id: intensity-is-ground-times-spatial
  level: MUST
  statement: >-
    The joint intensity is the ground intensity times the density of the place, times that of the
    marks.
  check: test_joint_intensity_is_ground_times_spatial
  tolerance: routes
  needs: [[intensity_grid, ground_intensity, factors], [intensity_grid, cumulative_hazard, factors]]
  rests_on: [clock-resolves-gaps, calls-are-repeatable, batch-is-irrelevant]
  since: "1.1"

- id: window-matches-events
  level: MUST
  statement: >-
    Adding an event to a window changes window_log_prob by that event's score, and moving the
    window's end past the last event lowers it by the compensator.
  check: test_window_log_prob_agrees_with_the_other_methods
  needs: [[window_log_prob, event_likelihood], [window_log_prob, wait_method]]
  tolerance: routes
  rests_on: [calls-are-repeatable, batch-is-irrelevant]
  since: "1.1"
