- id: evaluation-summary
  title: Summary of an evaluation
  description: >-
    The headline numbers of one model on one test set, from `stppcheck evaluate` or from Seahorse's
    `run_eval`. Ours has a `format` key, is strict JSON, and gives each mean its counts.
  file: summary.json
  encoding: json
  marks: [provenance, adapter]
  common_name: true
  schema: evaluation-summary.json
  identities:
    - statement: The run finished, and every section has both its summary and its rows.
      check: evaluation:finished
    - statement: >-
        The result is not void. `void` and `audit` are as the run wrote them, and agree with each
        other and with the sections.
      check: evaluation:audit
    - statement: Settings that are recorded twice are equal, and the grid of waits ends at 4c.
      check: evaluation:settings
    - statement: A model that has only a sampler, or an approximate NLL, is not labelled exact.
      check: evaluation:nll_label
    - statement: >-
        The rows are each target once and in order. A target is defined from `min_history` on,
        and sampled if it is defined and its row number is a multiple of `ctx_stride`.
      check: contexts:index
      needs: [per-context]
    - statement: >-
        NLL = ΔΛ − log λ; log λ = log λ_g + log p(s); the NLL is the sum of its parts;
        PIT = 1 − exp(−ΔΛ); 0 ≤ CRPS ≤ c; survival
        does not rise from c to 4c.
      check: contexts:rows
      needs: [per-context]
      parameters:
        together:  # the groups of arrays that each writer stores whole, or not at all
          ours:
            - [seq, wait]
            - &temporal [crps_exact, pit_exact, pit_grid, lambda_grid_at_y, surv_at_c, surv_at_taumax]
          seahorse:
            - [d_lambda, log_lambda, log_ps]
            - *temporal
    - statement: The sequences, their events, marks and windows, and their hashes are those of the test data.
      check: contexts:data
      needs: [per-context, test]
    - statement: Every value of the sections `nll`, `temporal` and `samples` follows from its rows.
      check: values:context_sections
      needs: [per-context]
    - statement: Each mark's scores follow from its rows.
      check: values:marks
      needs: [per-context]
    - statement: Each window's NLL follows from its targets and its quiet stretches, and `window` from those.
      check: values:window
      needs: [per-context]
    - statement: The correlations, errors and mass ratios of `intensity` follow from `per_sequence`.
      check: values:intensity
    - statement: The rollouts start where the settings say, and their means follow from their rows.
      check: values:rollout
      needs: [rollout-rows]
    - statement: The calibration rows are the common set's, and `calibration` follows from them.
      check: calibration:section
      needs: [per-context, per-target]
    - statement: The two routes to the NLL agree within the tolerance `routes`.
      check: contexts:nll_routes
      needs: [per-context]
    - statement: >-
        On waits inside its grid, the tabulated compensator agrees with the NLL's.
        The median gap may exceed the tolerance `compensator` by the grid's own error, which is
        allowed 1% on the standard grid and grows with the square of the step.
      check: contexts:compensator_routes
      needs: [per-context]
      parameters: &grid {grid_error: 0.01}
    - statement: The NLL is the one that a `run_result.json` in the same folder reports.
      check: seahorse.evaluation:training_record
      needs: [run-result]
    - statement: No deprecated metric is reported.
      check: evaluation:deprecated

- id: per-context
  title: Scores of each target
  description: >-
    One row for every event but the first of each sequence and those before its window, ordered by
    sequence and then by target.
    A Seahorse run of rollouts alone leaves the archive empty.
  file: per_context.npz
  encoding: npz
  part_of: [evaluation-summary]
  arrays:
    - {name: seq, dtype: int, shape: [N], required: true, minimum: 0, meaning: The sequence's number in the test file.}
    - {name: target, dtype: int, shape: [N], required: true, minimum: 1, meaning: The event's index in its sequence.}
    - {name: defined, dtype: bool, shape: [N], required: true, meaning: The model has enough history to score it.}
    - {name: sampled, dtype: bool, shape: [N], meaning: Draws were made for it.}
    - {name: event, dtype: int, shape: [N], minimum: 1, meaning: The event's index in the whole test file.}
    - {name: time, dtype: float, shape: [N], meaning: The event's time.}
    - {name: wait, dtype: float, shape: [N], minimum: 0, meaning: The observed wait.}
    - {name: x, dtype: float, shape: [N], meaning: The observed first coordinate.}
    - {name: "y", dtype: float, shape: [N], meaning: The observed second coordinate.}
    - {name: z, dtype: float, shape: [N], meaning: The observed third coordinate.}
    - {name: mark_*, dtype: float, shape: [N], nan: true, meaning: "Each numeric mark of the data, whether the model reads it or not."}
    - &score {name: nll_v1, dtype: float, shape: [N], nan: true, only_where: defined, meaning: The NLL in raw units.}
    - {<<: *score, name: nll_time, meaning: Its part for the wait.}
    - {<<: *score, name: nll_place, meaning: Its part for the place given the wait.}
    - {<<: *score, name: nll_mark, meaning: Its part for the marks given both.}
    - {<<: *score, name: nll_pkg, meaning: "The NLL by a second route, on the first sequences."}
    - {<<: *score, name: log_lambda, meaning: The log of the joint intensity at the event.}
    - {<<: *score, name: log_lambda_ground, meaning: The log of the ground intensity.}
    - {<<: *score, name: log_ps, meaning: The log of the spatial density given the wait.}
    - {<<: *score, name: d_lambda, minimum: 0, meaning: The compensator's increment ΔΛ.}
    - {<<: *score, name: d_lambda_nll_path, minimum: 0, meaning: ΔΛ by the model's training quadrature.}
    - {<<: *score, name: lambda_grid_at_y, minimum: 0, meaning: The tabulated compensator at the wait.}
    - {<<: *score, name: crps_exact, minimum: 0, meaning: The CRPS of the wait up to c.}
    - &share {<<: *score, name: pit_exact, minimum: 0, maximum: 1, meaning: 1 − exp(−ΔΛ).}
    - {<<: *share, name: pit_grid, meaning: The same from the tabulated compensator.}
    - {<<: *share, name: surv_at_c, meaning: The chance of no event by c.}
    - {<<: *share, name: surv_at_taumax, meaning: The chance of no event by 4c.}
    - {<<: *share, name: hit_of_*, meaning: "For a categorical mark: 1 if its likeliest value was observed, shared among ties."}
    - {<<: *share, name: confidence_of_*, meaning: The chance of that value.}
    - {<<: *share, name: brier_of_*, maximum: 2, meaning: The mark's Brier score.}
    - {<<: *share, name: pit_of_*, meaning: The PIT of a mark of either kind.}
    - &drawn {<<: *score, name: smp_kde_nll, only_where: sampled, meaning: The NLL under a kernel estimate of the draws.}
    - {<<: *drawn, name: smp_t_crps_fair, minimum: 0, meaning: The fair CRPS of the drawn waits up to c.}
    - {<<: *drawn, name: smp_s_es_marg, minimum: 0, meaning: The fair energy score of the drawn locations.}
    - {<<: *drawn, name: smp_s_es_cond, minimum: 0, meaning: The same given the observed wait.}
    - &rank {<<: *drawn, name: smp_t_pit_rand, minimum: 0, maximum: 1, meaning: The randomised rank of the wait.}
    - {<<: *rank, name: smp_s_pit_x, meaning: The randomised rank of the first coordinate.}
    - {<<: *rank, name: smp_s_pit_y, meaning: The randomised rank of the second coordinate.}
    - {<<: *rank, name: smp_s_pit_z, meaning: The randomised rank of the third coordinate.}
    - {<<: *rank, name: smp_s_hpd_cond, meaning: The randomised rank of the location's density.}
    - {<<: *rank, name: smp_frac_invalid_time, meaning: The share of invalid waits among the draws.}
    - {<<: *rank, name: smp_legacy_frac_pit, meaning: The share of drawn waits below the observed one.}

- id: rollout-rows
  title: Scores of each rollout start
  description: One object for each start, ordered by `k0` and then by sequence. Absent if there is none.
  file: rollout_rows.json
  encoding: json
  part_of: [evaluation-summary]
  schema: rollout-rows.json

- id: intensity-slice
  title: One slice of the intensity
  description: The model's intensity on a grid at one time, and the truth's, kept for pictures.
  file: intensity_slice.npz
  encoding: npz
  part_of: [evaluation-summary]
  arrays:
    - {name: x, dtype: float, shape: [G], required: true, meaning: The grid's first coordinates.}
    - {name: "y", dtype: float, shape: [G], required: true, meaning: The grid's second coordinates.}
    - {name: model, dtype: float, shape: [G, G], required: true, minimum: 0, meaning: The model's intensity.}
    - {name: "true", dtype: float, shape: [G, G], minimum: 0, meaning: The true intensity.}

- id: calibration-summary
  title: Summary of a calibration
  description: The PIT, CRPS, quantiles and spatial PIT of one cell of a Seahorse campaign.
  file: summary.json
  encoding: json
  marks: [calibration_version, all_targets]
  common_name: true
  schema: calibration-summary.json
  identities:
    - statement: The run scored every target, caught no exception, and kept its rows.
      check: seahorse.calibration:finished
    - statement: Settings and hashes that are recorded twice are equal.
      check: seahorse.calibration:settings
    - statement: >-
        The targets are in order; PIT = 1 − exp(−ΔΛ); 0 ≤ CRPS ≤ c; the quantiles are in order; the
        grid of waits is the one that the settings give.
      check: seahorse.calibration:rows
      needs: [per-target]
    - statement: The rows are the targets of the test data, with its waits.
      check: seahorse.calibration:data
      needs: [per-target, test]
    - statement: Every value of `all_targets`, and of its copy at the top level, follows from the rows.
      check: seahorse.calibration:summary
      needs: [per-target]
    - statement: The stored consistency checks are within the tolerances `routes` and `compensator`.
      check: seahorse.calibration:routes
      needs: [per-target]
      parameters: *grid

- id: per-target
  title: Calibration of each target
  description: One row for each target that has a full window of history.
  file: per_target.npz
  encoding: npz
  part_of: [calibration-summary, evaluation-summary]
  arrays:
    - {name: sequence_index, dtype: int, shape: [T], required: true, minimum: 0, meaning: The sequence's number in the test file.}
    - {name: target_event_index, dtype: int, shape: [T], required: true, minimum: 1, meaning: The event's index in the whole test file.}
    - {name: target, dtype: int, shape: [T], minimum: 1, meaning: The event's index in its sequence.}
    - {name: crps_subset_mask, dtype: bool, shape: [T], required: true, meaning: The row counts towards the CRPS.}
    - {name: hpd_subset_mask, dtype: bool, shape: [T], meaning: The row counts towards the spatial PIT.}
    - {name: mask_excluded, dtype: bool, shape: [T], meaning: The row is left out of `masked`.}
    - &target {name: nll_campaign_path, dtype: float, shape: [T], nan: true, meaning: The NLL in raw units.}
    - {<<: *target, name: log_lam_T_model, meaning: The log of the ground intensity in the model's units.}
    - &size {<<: *target, name: y_raw, required: true, minimum: 0, meaning: The observed wait.}
    - {<<: *size, name: d_lambda, meaning: The compensator's increment ΔΛ.}
    - {<<: *size, name: lambda_grid_at_y, meaning: The tabulated compensator at the wait.}
    - {<<: *size, name: crps_raw, meaning: The CRPS of the wait up to c.}
    - {<<: *size, name: q10_raw, meaning: The 10% quantile of the wait; +inf if it is never reached.}
    - {<<: *size, name: q50_raw, meaning: The median wait; +inf if it is never reached.}
    - {<<: *size, name: q90_raw, meaning: The 90% quantile of the wait; +inf if it is never reached.}
    - {<<: *size, name: pit, maximum: 1, meaning: 1 − exp(−ΔΛ).}
    - {<<: *size, name: surv_at_c, maximum: 1, meaning: The chance of no event by c.}
    - {<<: *target, name: y_censored, minimum: 0, meaning: The lesser of the wait and c.}
    - {<<: *target, name: q50_censored, minimum: 0, meaning: The lesser of the median and c.}
    - {<<: *target, name: hpd_pit, minimum: 0, maximum: 1, meaning: The mass of the grid cells denser than the event's.}
    - {<<: *target, name: spatial_mass_in_box, minimum: 0, meaning: The mass that the grid covers.}
    - {name: tau_grid_raw, dtype: float, shape: [G], minimum: 0, meaning: The grid of waits.}
    - {name: predictive_subset_ids, dtype: int, shape: [S], minimum: 0, meaning: Rows that the campaign sampled.}

- id: calibration-progress
  title: Checkpoint of a calibration
  description: Seahorse deletes this file when a calibration finishes.
  file: progress.npz
  encoding: npz
  identities:
    - statement: No checkpoint of a calibration is left behind.
      check: seahorse.calibration:left_behind
