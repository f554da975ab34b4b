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

- id: zero-outside-the-domain
  level: MUST
  statement: Outside a declared box the intensity is 0 and every log-density is −inf.
  rationale: The compensator covers the box alone, so any density outside it is mass for free.
  check: test_there_is_no_density_outside_the_box
  needs: [[box, place_law]]

- id: clock-resolves-gaps
  level: MUST
  statement: >-
    The preset tells apart the event times of its own data: rounding the clock to float32 does not
    merge times whose difference matters to its scores.
  rationale: float32 counts Unix seconds in steps of 128.
  check: test_the_clock_resolves_the_gaps_of_the_data
  needs: [[forecast]]
  tolerance: nll_bias

- id: nll-matches-intensity
  level: MUST
  statement: log_prob is log λ(t, s) − ΔΛ, with the preset's own intensity and compensator.
  rationale: >-
    Where the adapter has only one of the ground intensity and the compensator, the kit derives
    the other. A numerical_quadrature preset is judged on its data's own range of waits.
  check: test_log_prob_is_log_intensity_minus_compensator
  needs: [[log_prob, hazard, place_density]]
  tolerance: routes

- id: nll-matches-prefix-differences
  level: MUST
  statement: >-
    An event's log_prob is the total_log_prob of the sequence up to it, less that of the sequence
    before it.
  check: test_log_prob_is_a_difference_of_prefix_totals
  needs: [[log_prob, total_log_prob]]
  tolerance: prefix

- id: nll-has-the-place-density
  level: MUST
  statement: At a fixed wait, log_prob varies with the place as the preset's spatial density does.
  check: test_log_prob_varies_with_the_place_as_the_density_does
  needs: [[log_prob, place_density]]
  unless: [[hazard]]
  tolerance: routes

- id: intensity-is-ground-times-spatial
  level: MUST
  statement: The joint intensity is the ground intensity times the spatial density.
  check: test_joint_intensity_is_ground_times_spatial
  needs: [[intensity_grid, hazard, spatial_log_density]]
  tolerance: routes

- id: nll-is-unbiased
  level: MUST
  statement: >-
    On the data, the reported NLL differs on average from the NLL of a properly integrated model
    by less than the tolerance.
  rationale: >-
    A looser nll_kind must not buy a better score. The bias is recorded as nll_bias, and is
    negative when it flatters the preset. Without a ground intensity it is −log of the mass of
    exp(log_prob), on a few of the data's histories.
  check: test_the_nll_is_unbiased_on_the_data
  needs: [[log_prob]]
  tolerance: nll_bias
  parameters: {targets: 400, integrals: 3}
