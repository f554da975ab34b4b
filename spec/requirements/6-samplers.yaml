- id: draws-are-valid
  level: MUST
  statement: >-
    A drawn wait is positive and its point lies in the space. "No further event" is +inf with a NaN
    point, occurs only if the preset is defective, and ends a rollout.
  rationale: A wait that the clock rounds to 0 is tolerated here, and counts towards a pile-up.
  check: test_draws_are_possible_events
  needs: [[draws]]

- id: draws-have-no-atoms
  level: MUST
  statement: Draws do not pile up on a cap, a boundary or any other single value.
  rationale: >-
    Rounding makes ties too, so a value is a pile-up only if it also outnumbers all its
    neighbours together.
  check: test_draws_do_not_pile_up
  needs: [[draws]]
  parameters: {ties: 12}

- id: draws-follow-the-rng
  level: MUST
  statement: The same rng gives the same draws, and the next call with it gives new ones.
  check: test_the_rng_alone_decides_the_draws
  needs: [[draws]]
  tolerance: routes
  parameters: {repeated_share: 0.2}

- id: draws-are-independent
  level: MUST
  statement: Draws are independent of each other, within a context and across contexts.
  check: test_draws_are_independent
  needs: [[draws]]
  method: statistical
  parameters: {rows: 2000}

- id: draws-ignore-the-batch
  level: MUST
  statement: >-
    The law of a context's draws does not depend on its batch mates, on the events after it, or
    on how many draws are asked for.
  check: test_draws_have_one_law_alone_and_in_a_batch
  needs: [[draws]]
  method: statistical
  parameters: {draws: 3000, rows: 67}
  rests_on: [future-is-ignored, draws-are-independent]

- id: waits-follow-the-density
  level: MUST
  statement: >-
    Drawn waits follow the preset's own law, in the tails and in the chance of no further event
    too.
  rationale: >-
    Against a framework_approx bound, the mass that it lacks may lie anywhere.
  check: test_drawn_waits_follow_the_density
  method: statistical
  tolerance: compensator
  needs: [[own_sampler, wait_law]]
  rests_on: [draws-are-independent, compensator-integrates-intensity, nll-integrates-to-one, window-integrates-to-one]
  parameters: {points: 16000}
  since: "1.1"

- id: crps-exact-matches-sampled
  level: MUST
  statement: >-
    The fair sample CRPS of the preset's draws has the grid CRPS of its compensator as its mean.
  check: test_sample_crps_agrees_with_grid_crps
  method: statistical
  tolerance: compensator
  parameters: {ensemble: 4}
  needs: [[own_sampler, compensator]]
  rests_on: [waits-follow-the-density]
  since: "1.1"

- id: places-follow-the-density
  level: MUST
  statement: >-
    Each drawn place and mark follows the preset's law given the wait drawn with it.
  rationale: >-
    Each draw is ranked among rivals from a known proposal, weighted by the density. That rank is
    exactly uniform for any proposal, and needs no normalising constant.
  check: test_drawn_places_follow_the_density_given_the_wait
  method: statistical
  tolerance: spatial_mass
  needs: [[own_sampler, point_law], [own_sampler, sample_space]]
  rests_on: [draws-are-independent, spatial-density-integrates-to-one, mark-density-integrates-to-one, nll-has-the-wait-density, nll-integrates-to-one, window-integrates-to-one]
  parameters: {draws: 46000, rivals: 5, mark_rivals: 9, categories: 16, log_prob_draws: 14000, log_prob_rivals: 2, log_prob_categories: 3}
  since: "1.1"

- id: conditional-places-follow-the-density
  level: MUST
  statement: The places from sample_space follow the preset's spatial law at the given wait.
  check: test_sample_space_follows_the_density
  method: statistical
  tolerance: spatial_mass
  needs: [[sample_space, place_law]]
  rests_on: [draws-are-independent, spatial-density-integrates-to-one, mark-density-integrates-to-one, nll-has-the-wait-density, nll-integrates-to-one, window-integrates-to-one]
  parameters: {draws: 46000, rivals: 5, mark_rivals: 9, categories: 16, log_prob_draws: 14000, log_prob_rivals: 2, log_prob_categories: 3}
  since: "1.1"

- id: tracked-density-matches-forward
  level: MUST
  statement: >-
    The log-density that sample_space tracks while drawing, for a flow along its inverse, is the
    preset's forward log-density at the draw.
  check: test_tracked_log_density_is_the_forward_density
  tolerance: inverse_flow
  needs: [[sample_space, place_law, exact_tier], [sample_space, spatial_log_density]]
  rests_on: [calls-are-repeatable, spatial-density-integrates-to-one]
  since: "1.1"

- id: rollout-follows-one-step-law
  level: MUST
  statement: >-
    Each step of a rollout follows the one-step law, given the context and the rollout's own
    earlier steps.
  check: test_each_rollout_step_follows_the_one_step_law
  needs: [[rollout]]
  method: statistical
  parameters: {rivals: 5}
  rests_on: [future-is-ignored, draws-ignore-the-batch]
