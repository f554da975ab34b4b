# What a requirement may need, beside the adapter's methods.

box:
  meaning: The adapter declares a box as its domain.
approximate_log_prob:
  meaning: >-
    The adapter has log_prob and the nll_kind framework_approx. Such an adapter counts as having
    neither log_prob nor total_log_prob, nor a compensator beside its intensity, nor any density
    that changes from call to call: these are estimates, and nothing is held against them.
hazard:
  meaning: The law of the wait can be read directly.
  needs: [[ground_intensity], [cumulative_hazard]]
place_density:
  meaning: The law of the place, given the wait, can be read directly.
  needs: [[spatial_log_density], [intensity_grid]]
wait_law:
  meaning: The law of the wait can be read or integrated.
  needs: [[hazard], [log_prob], [intensity_grid]]
place_law:
  meaning: The law of the place, given the wait, is known up to a constant.
  needs: [[place_density], [log_prob]]
next_draws:
  meaning: The next event can be drawn. Without sample_next, a rollout's first step serves.
  needs: [[sample_next], [rollout]]
draws:
  meaning: Something can be drawn.
  needs: [[next_draws], [sample_space]]
density:
  meaning: Some likelihood, intensity or density can be evaluated.
  needs: [[hazard], [place_law]]
forecast:
  meaning: There is something to check.
  needs: [[density], [draws]]
