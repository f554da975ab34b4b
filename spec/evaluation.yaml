# The sections of `evaluate`, what each needs from capabilities.yaml, and their sizes.

# In the order in which they are reported. A section brings in the ones under `after`, and some
# need the `threshold` c. `lacking` is the reason in metrics.json when a capability is missing.
sections:
  nll:
    needs: [[likelihood], [compensator], [spatial_density], [mark_density]]
    after: []
    lacking: missing NLL capability
  window:
    needs: [[likelihood, compensator]]
    after: [nll]
    lacking: missing NLL capability
  marks:
    needs: [[marks, mark_law]]
    after: [nll]
    lacking: missing NLL capability
  temporal:
    needs: [[compensator]]
    after: [nll]
    threshold: true
  samples:
    needs: [[wait_sampler]]
    after: [nll, temporal]
    threshold: true
    lacking: missing sampling capability
  intensity:
    needs: [[places, surface]]
    after: []
    lacking: missing surface capability
  rollout:
    needs: [[path_sampler]]
    after: []
    lacking: missing sampling capability
  calibration:
    needs: [[compensator]]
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

# The openings of windows are audited on this many first events, with this share of a first look.
window_openings: {events: 256, work: 0.2}

# A window's NLL is held against window_log_prob if it has at most this many events of history.
window_history: 5000

# A block holds consecutive contexts. Its random stream is derive_seed(seed, preset, section,
# sequence, target), with the sequence and target of its first context.
blocks: {draws: 262144, contexts: 2048, contexts_by_cells: 256, rollout_draws: 65536}

# Drawing places on a box with no sampler: cells a side, given the true time and given drawn
# times. Many draws of one context share the grids at `wait_nodes` Gauss nodes of the wait's law.
cells: {conditional: 128, marginal: 64, wait_nodes: 8}

# The largest estimated error of the kit's own compensator, as a share of max(1, Λ). An
# adapter's precision and nll_kind each set one, and the looser holds.
compensator_accuracy:
  float64: 1.0e-7
  float32: 1.0e-4
  exact: 0
  exact_ode: 1.0e-3
  numerical_quadrature: 1.0e-4
  framework_approx: 1.0e-3
