# How each number of an evaluation's summary.json follows from its rows. `evaluate` writes these
# numbers and `validate` recomputes them, both through reference_impl/evaluation/summaries.py.

parameters:
  common_min_target: 20
  histogram_bins: 20
  optional: [smp_s_pit_y, smp_s_pit_z]  # a statistic of several arrays does without these
  calibration_bins: 10
  tail_ranks: 33  # a tail is the outermost of this many equally likely ranks
  ks_critical_95: 1.358

# section -> block -> the rows that it covers, and key: [statistic, array, ...].
# The block "." is the section itself. A key is
# present when its arrays are. A `mean` named x is written as x_mean, beside x_n (the rows in it),
# x_n_infinite (how many of those are infinite) and x_n_lost (NaN rows, left out).
sections:
  nll:
    - block: .
      rows: defined
      keys:
        nll_defined: [mean, nll_v1]
        nll_time: [mean, nll_time]
        nll_place: [mean, nll_place]
        nll_mark: [mean, nll_mark]
    - {block: ., rows: common, keys: {nll_common: [mean, nll_v1]}}
    - {block: ., rows: undefined, keys: {n_undefined_targets: [size, target]}}
    - block: .
      rows: checked
      keys:
        pkg_mean_on_checked: [average, nll_pkg]
        max_abs_diff_pkg_vs_v1_defined: [max_abs_difference, nll_pkg, nll_v1]
        mean_abs_diff_pkg_vs_v1_defined: [mean_abs_difference, nll_pkg, nll_v1]

  # Over the rows of `per_sequence`.
  window:
    - block: .
      rows: all
      keys:
        nll: [ratio_of_sums, nll, n_events]
        nll_total: [sum, nll]
        n_events: [total, n_events]
        n_windows: [size, nll]

  # A block for each mark, over its arrays in per_context.npz: hit_of_<mark> and so on.
  marks:
    - block: .
      rows: defined
      keys:
        n: [count, pit]
        accuracy: [average, hit]
        brier: [average, brier]
        confidence: [average, confidence]
        calibration_error: [calibration_error, confidence, hit]
        pit_ks: [ks, pit]
        pit_hist: [histogram, pit]

  temporal:
    - block: common
      rows: common
      keys: &temporal
        crps_exact: [mean, crps_exact]
        surv_at_c: [mean, surv_at_c]
        pit_ks: [ks, pit_exact]
        pit_tails: [tails, pit_exact]
        pit_hist: [histogram, pit_exact]
    - {block: defined, rows: defined, keys: *temporal}
    - block: check_grid_vs_nll_compensator
      rows: defined
      keys:
        median_rel_err: [median_rel_difference, lambda_grid_at_y, d_lambda]
        p99_rel_err: [p99_rel_difference, lambda_grid_at_y, d_lambda]
        max_abs_err: [max_abs_difference, lambda_grid_at_y, d_lambda]

  samples:
    - {block: ., rows: sampled, keys: {n_contexts_sampled: [size, target]}}
    - block: common
      rows: sampled_common
      keys: &samples
        t_crps_fair: [mean, smp_t_crps_fair]
        t_pit_rand_ks: [ks, smp_t_pit_rand]
        t_pit_rand_tails: [tails, smp_t_pit_rand]
        t_pit_rand_hist: [histogram, smp_t_pit_rand]
        frac_invalid_time: [mean, smp_frac_invalid_time]
        s_es_marg: [mean, smp_s_es_marg]
        s_pit_x_ks: [ks, smp_s_pit_x]
        s_pit_y_ks: [ks, smp_s_pit_y]
        s_pit_z_ks: [ks, smp_s_pit_z]
        s_pit_marg_ks_mean: [mean_ks, smp_s_pit_x, smp_s_pit_y, smp_s_pit_z]
        s_hpd_cond_ks: [ks, smp_s_hpd_cond]
        s_hpd_cond_hist: [histogram, smp_s_hpd_cond]
        s_es_cond: [mean, smp_s_es_cond]
        kde_nll: [mean, smp_kde_nll]
        crps_exact_mean_same_contexts: [average, crps_exact]
        crps_exact_n_same_contexts: [count, crps_exact]
        pit_exact_ks_same_contexts: [ks, pit_exact]
    - {block: all_sampled, rows: sampled, keys: *samples}

  # Over the rows of rollout_rows.json. These keys are bare: x, x_n, x_n_infinite and x_n_lost.
  rollout:
    - block: .
      rows: all
      keys:
        n_starts: [size, k0]
        frac_invalid: [bare_mean, frac_invalid]
        es_time_h1: [bare_mean, es_time_h1]
        es_space_h1: [bare_mean, es_space_h1]
        es_time_h5: [bare_mean, es_time_h5]
        es_space_h5: [bare_mean, es_space_h5]
        es_time_h10: [bare_mean, es_time_h10]
        es_space_h10: [bare_mean, es_space_h10]

  # Over the rows of `per_sequence`.
  intensity:
    - block: .
      rows: all
      keys:
        slice_pearson_mean: [weighted_average, slice_pearson_mean, slice_pearson_n]
        slice_pearson_n: [total, slice_pearson_n]
        slice_pearson_n_lost: [total, slice_pearson_n_lost]
        log_rmse: [root_mean_square, log_rmse]
        rmse: [root_mean_square, rmse]
        mass_ratio_model_over_true: [ratio_of_sums, mass_model, mass_true]
        mass_ratio_true_over_events: [ratio_of_sums, mass_true, n_events_window]
        mass_ratio_model_over_events: [ratio_of_sums, mass_model, n_events_window]

  # Over the rows of per_target.npz.
  calibration:
    - {block: ., rows: all, keys: {n_selected: [size, y_raw]}}
    - block: pit
      rows: all
      keys:
        ks: [ks_with_critical_value, pit]
        hist20: [histogram, pit]
        tails: [tails, pit]
        mean: [average, pit]
        n_finite: [count, pit]
    - block: crps
      rows: crps_subset
      keys:
        crps_c_mean_raw: [average, crps_raw]
        n: [count, crps_raw]
        surv_at_c_mean: [average, surv_at_c]
    - block: point_forecast
      rows: all
      keys:
        median_abs_error_raw_mean: [mean_abs_difference, q50_censored, y_censored]
        n: [count, q50_raw]
        coverage_q10: [share_ordered, y_raw, q10_raw]
        coverage_q90: [share_ordered, y_raw, q90_raw]
        central80_coverage: [share_ordered, q10_raw, y_raw, q90_raw]
    - block: spatial
      rows: hpd_subset
      keys:
        hpd_pit_ks: [ks_with_critical_value, hpd_pit]
        hist20: [histogram, hpd_pit]
        n_finite: [count, hpd_pit]
        n_outside_box_or_missing: [lost, hpd_pit]
        mass_in_box_mean: [average, spatial_mass_in_box]
