# What `evaluate` can derive from an adapter, which sections that unlocks, and their sizes.

# A capability is met by any one of its lists. `box` is a declared domain, `exact_tier` is any
# nll_kind but framework_approx, and every other name that is not defined here is a method.
capabilities:
  ground:
    from: [[ground_intensity], [intensity_grid, box]]
    means: ground_intensity, or intensity_grid on a box
  hazard:
    from: [[cumulative_hazard], [ground]]
    means: cumulative_hazard or ground_intensity, or intensity_grid on a box
  intensity:
    from: [[intensity_grid], [ground, spatial_log_density]]
    means: intensity_grid, or ground_intensity with spatial_log_density
  spatial_density:
    from: [[spatial_log_density], [intensity_grid, ground]]
    means: spatial_log_density, or intensity_grid with a ground intensity
  own_likelihood:
    from: [[log_prob], [total_log_prob]]
    means: log_prob or total_log_prob
  likelihood:
    from: [[own_likelihood], [hazard, intensity]]
    means: log_prob, or a hazard with a joint intensity
  exact_likelihood:
    from: [[likelihood, exact_tier]]
    means: a likelihood whose nll_kind is not framework_approx
  place_sampler:
    from: [[sample_space], [spatial_density, box]]
    means: sample_space, or a spatial density on a box
  own_sampler:
    from: [[sample_next], [rollout]]
    means: sample_next or rollout
  wait_sampler:
    from: [[own_sampler], [hazard]]
    means: sample_next, or a hazard to invert
  event_sampler:
    from: [[own_sampler], [hazard, place_sampler]]
    means: sample_next, or a hazard with sample_space or with a spatial density on a box

# In the order in which they are reported. A section brings in the ones under `after`, and some
# need the `threshold` c. `lacking` is the reason in metrics.json when a capability is missing.
sections:
  nll:
    needs: [[likelihood], [hazard], [spatial_density]]
    after: []
    lacking: missing NLL capability
  temporal:
    needs: [[hazard]]
    after: [nll]
    threshold: true
  samples:
    needs: [[wait_sampler]]
    after: [nll, temporal]
    threshold: true
    lacking: missing sampling capability
  intensity:
    needs: [[intensity]]
    after: []
    lacking: missing surface capability
  rollout:
    needs: [[event_sampler]]
    after: []
    lacking: missing sampling capability
  calibration:
    needs: [[hazard]]
    after: [nll, temporal]
    threshold: true

# The reason when the model could give a metric, but the run lacks its section or an input.
not_planned: heavy artifacts not planned

# Draws for each context, and the step between the contexts that get them. A flow is an adapter
# whose `spatial_sampler` starts with the prefix, or that names none and is `expensive`. Rank PITs
# are exact for any number of draws.
samples:
  default: {K: 200, ctx_stride: 1}
  flow: {K: 64, ctx_stride: 4}
  flow_prefix: exact_inverse_flow

# A block holds consecutive contexts. Its random stream is derive_seed(seed, preset, section,
# sequence, target), with the sequence and target of its first context.
blocks: {draws: 262144, contexts: 2048, contexts_by_cells: 256, rollout_draws: 65536}

# Drawing places on a box with no sampler: cells a side, given the true time and given drawn
# times. Many draws of one context share the grids at `wait_nodes` Gauss nodes of the wait's law.
cells: {conditional: 128, marginal: 64, wait_nodes: 8}

# The largest estimated error of the kit's own cumulative hazard, as a share of max(1, Λ). An
# adapter's precision and nll_kind each set one, and the looser holds.
hazard_tolerance:
  float64: 1.0e-7
  float32: 1.0e-4
  exact: 0
  exact_ode: 1.0e-3
  numerical_quadrature: 1.0e-4
  framework_approx: 1.0e-3
