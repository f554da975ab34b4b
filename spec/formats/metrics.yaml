- id: metrics
  title: Named metrics
  description: >-
    Each metric's value, or the reason why it has none, from `stppcheck evaluate --profile` or from
    Seahorse's `evaluate metrics`. Its other files are found beside it by name, since recorded paths
    do not survive a move.
  file: metrics.json
  encoding: json
  marks: [available, method]
  common_name: true
  schema: metrics.json
  identities:
    - statement: The manifest lists exactly these metrics, and every file that belongs to them is here.
      check: metrics:listed
    - statement: The draws and the index hold each target once and in order, in the numbers recorded.
      check: seahorse.draws:index
      needs: [context-index]
    - statement: The numbers of sequences and events, and the observed events, are the test data's.
      check: metrics:data
      needs: [metrics-manifest, test]
    - statement: >-
        Every score that is a function of the stored draws follows from them. Seahorse's energy score
        pairs the draws at random, so it must lie within `standard_errors` of another pairing's.
      check: seahorse.draws:scores
      needs: [predictive-samples]
      parameters:
        pit_margin: 1.0e-6
        projections: 10
        projection_seed: 42
        radii: 10
        radius_percentiles: [5, 95]
        density_floor: 1.0e-8
        standard_errors: 7
    - statement: >-
        A value is the mean of its rows; the root mean square for an RMSE, and the KS distance for
        `temporal_pit`. It leaves out no row but those that lack history, unless it counts them.
      check: metrics:values
    - statement: Our rows and values are those of the evaluation in the same folder.
      check: profile:read_off
      needs: [evaluation-summary, per-context]
    - statement: A value that is one point of its curve equals that point.
      check: metrics:curves
      parameters:
        points:
          background_trigger_decomposition: background_rmse
          hotspot_recall: "0.1"
          mass_placement_error: "0.1"
          rollout_coherence: "10"
          spatial_count_chi2: chi2
          temporal_count_chi2: chi2
    - statement: The scores by sequence, and their means and spreads, follow from the rows.
      check: seahorse.scores:by_sequence
      needs: [next-event-summary, context-index]
    - statement: The NLL is in raw units, and is called exact only if the model's is.
      check: metrics:nll_label
    - statement: No crash is recorded as unavailable, and no metric is deprecated or on another scale.
      check: metrics:standing
      parameters:
        legacy_estimators:
          temporal_crps: divides by K² and has no threshold, so it is biased upwards
          spatial_energy_score: is twice the spec's energy score
          ar_temporal_crps_h1: divides by K² and has no threshold, so it is biased upwards
          ar_spatial_energy_score_h1: is biased, and twice the spec's energy score

- id: metrics-manifest
  title: Manifest of the named metrics
  description: The model, data and settings behind `metrics.json`.
  file: evaluation_manifest.json
  encoding: json
  part_of: [metrics]
  schema: metrics-manifest.json

- id: per-event
  title: Rows of one metric
  description: The file's name starts with the metric's.
  file: "*_per_event.npy"
  encoding: npy
  part_of: [metrics]
  arrays:
    - &rows {name: values, dtype: float, shape: [N], nan: true, meaning: One score a target; NaN where it has none.}

- id: next-event-summary
  title: Next-event scores by context and by sequence
  description: The mean, population standard deviation and count of each array in `scores/`.
  file: next_event_benchmark_summary.json
  encoding: json
  part_of: [metrics]
  schema: next-event-summary.json

- id: next-event-scores
  title: Rows of the next-event scores
  description: >-
    For each metric, `_per_context` repeats its rows, `_per_sequence_mean` holds each sequence's mean
    and `_last_context_per_sequence` its last row.
  file: scores/*.npy
  encoding: npy
  part_of: [metrics]
  arrays:
    - {<<: *rows, meaning: One score a target or a sequence; NaN where it has none.}

- id: context-index
  title: Index of the next-event contexts
  description: The target that each row of the next-event scores belongs to.
  file: next_event_context_index.npz
  encoding: npz
  part_of: [metrics]
  arrays:
    - &sequence {name: sequence_index, dtype: int, shape: [N], required: true, minimum: 0, meaning: The sequence's number.}
    - &event {name: target_event_index, dtype: int, shape: [N], required: true, minimum: 1, meaning: The event's index in its sequence.}
    - &history {name: history_length, dtype: int, shape: [N], required: true, minimum: 1, meaning: The number of events before it.}
    - &last {name: is_last_context, dtype: bool, shape: [N], required: true, meaning: It ends its sequence.}
    - &succeeded {name: sampling_succeeded, dtype: bool, shape: [N], required: true, meaning: All its draws are valid.}

- id: predictive-samples
  title: Next-event draws
  description: K draws of the next event for each target, beside the event that was observed.
  file: artifacts/predictive_samples/*/predictive_samples.npz
  encoding: npz
  part_of: [metrics, predictive-samples-manifest]
  arrays:
    - *sequence
    - *event
    - *history
    - *last
    - *succeeded
    - {name: next_times, dtype: float, shape: [N, K], required: true, nan: true, only_where: sampling_succeeded, meaning: "The drawn times, on the data's clock."}
    - {name: next_locs, dtype: float, shape: [N, K, 2], required: true, nan: true, only_where: sampling_succeeded, meaning: The drawn locations.}
    - {name: true_next_times, dtype: float, shape: [N], required: true, meaning: The observed time.}
    - {name: true_next_locs, dtype: float, shape: [N, 2], required: true, meaning: The observed location.}
    - {name: history_end_times, dtype: float, shape: [N], required: true, meaning: The time of the event before.}
    - {name: sampling_backend, dtype: text, shape: [], meaning: The sampler's name.}

- id: predictive-samples-manifest
  title: Manifest of the next-event draws
  description: The model, data and settings behind the draws.
  file: artifacts/predictive_samples/*/manifest.json
  encoding: json
  marks: [payload_file]
  common_name: true
  part_of: [metrics, predictive-samples]
  schema: predictive-samples-manifest.json

- id: artifacts
  title: List of a run's files
  description: Labels and paths. The paths are never followed.
  file: artifacts.json
  encoding: json
  marks: [metrics]
  common_name: true
  part_of: [metrics, run-result]
  schema: artifacts.json
