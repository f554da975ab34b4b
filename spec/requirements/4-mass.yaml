- id: spatial-density-integrates-to-one
  level: MUST
  statement: The spatial density integrates to 1 over the domain, in raw units.
  rationale: >-
    The integral is refined until it is either outside the tolerance, or surely within the
    tolerance plus the margin. A failure has to recur in an independent, denser search.
  check: test_spatial_density_integrates_to_one
  needs: [[spatial_log_density]]
  tolerance: spatial_mass
  parameters: {margin: 0.003, integrals: 18}

- id: intensity-integrates-to-ground
  level: MUST
  statement: The joint intensity integrates over the domain to the ground intensity.
  rationale: >-
    Without a ground intensity or compensator, the ground intensity is the slope of the
    compensator that log_prob implies.
  check: test_joint_intensity_integrates_to_the_ground_intensity
  needs: [[intensity_grid, hazard], [intensity_grid, log_prob]]
  tolerance: derived_mass
  parameters: {margin: 0.003, integrals: 10}

- id: nll-has-the-wait-density
  level: MUST
  statement: At a fixed wait, exp(log_prob) integrates over the domain to λ exp(−ΔΛ).
  check: test_log_prob_integrates_to_the_density_of_the_wait
  needs: [[log_prob, hazard]]
  unless: [[place_density]]
  tolerance: derived_mass
  parameters: {margin: 0.004, integrals: 7}

- id: nll-integrates-to-one
  level: MUST
  statement: >-
    exp(log_prob) integrates to 1 over the wait and the place, or to at most 1 if the preset is
    defective.
  rationale: This is what exposes a leaked target or a missing Jacobian where log_prob stands alone.
  check: test_log_prob_integrates_to_one
  needs: [[log_prob]]
  unless: [[hazard]]
  tolerance: derived_mass
  parameters: {margin: 0.025, integrals: 7}
