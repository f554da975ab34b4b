# What `stppcheck compare` ranks, in order. Each metric's `comparable_when` says what must be equal.
#   rows:       `defined` or `sampled` rows of per_context.npz, `rollouts` for rollout_rows.json,
#               or `windows` for the summary's row of each window
#   statistic:  of summaries.yaml. Only an average has paired differences.
#   invalid:    the array that holds the share of each row's draws that the score leaves out
#   key:        for a metric without rows, its place in summary.json
#   likelihood: its errors are the audit's. Those with `defined` rows are scored on the same targets.
scores:
  - {metric: nll, rows: defined, array: nll_v1, statistic: average, likelihood: true}
  - {metric: temporal_nll, rows: defined, array: nll_time, statistic: average, likelihood: true}
  - {metric: spatial_nll, rows: defined, array: nll_place, statistic: average, likelihood: true}
  - {metric: mark_nll, rows: defined, array: nll_mark, statistic: average, likelihood: true}
  - {metric: window_nll, rows: windows, array: nll, statistic: average, likelihood: true}
  - {metric: kde_nll, rows: sampled, array: smp_kde_nll, statistic: average, invalid: smp_frac_invalid_time}
  - {metric: crps_exact, rows: defined, array: crps_exact, statistic: average}
  - {metric: temporal_crps, rows: sampled, array: smp_t_crps_fair, statistic: average, invalid: smp_frac_invalid_time}
  - {metric: conditional_energy_score, rows: sampled, array: smp_s_es_cond, statistic: average}
  - {metric: spatial_energy_score, rows: sampled, array: smp_s_es_marg, statistic: average, invalid: smp_frac_invalid_time}
  - {metric: pit_exact, rows: defined, array: pit_exact, statistic: mean_ks}
  - {metric: temporal_pit, rows: sampled, array: smp_t_pit_rand, statistic: mean_ks, invalid: smp_frac_invalid_time}
  - {metric: hpd_rank_pit, rows: sampled, array: smp_s_hpd_cond, statistic: mean_ks}
  - {metric: rollout_time_energy_score, rows: rollouts, array: es_time_h1, statistic: average, h: 1, invalid: frac_invalid}
  - {metric: rollout_time_energy_score, rows: rollouts, array: es_time_h5, statistic: average, h: 5, invalid: frac_invalid}
  - {metric: rollout_time_energy_score, rows: rollouts, array: es_time_h10, statistic: average, h: 10, invalid: frac_invalid}
  - {metric: rollout_space_energy_score, rows: rollouts, array: es_space_h1, statistic: average, h: 1, invalid: frac_invalid}
  - {metric: rollout_space_energy_score, rows: rollouts, array: es_space_h5, statistic: average, h: 5, invalid: frac_invalid}
  - {metric: rollout_space_energy_score, rows: rollouts, array: es_space_h10, statistic: average, h: 10, invalid: frac_invalid}
  - {metric: slice_pearson, key: [intensity, slice_pearson_mean]}
  - {metric: log_rmse, key: [intensity, log_rmse]}

# A preset that needs more events of history than this gets tables of its own.
most_history: 20

# The information gain is over this preset, unless another is named.
baseline: uniform

# The tables that a campaign ends with. Its files hold them all.
headlines: [nll, temporal_crps]

# An error of `validate` leaves the whole result out, but for these.
findings:
  # They concern one score, which is refused from its rows.
  one_score: [rows-lost, nan-headline]
  # The result is read, to be listed as void and to bar its other seeds.
  void: [void-result]
  # The NLL is refused.
  not_raw: [nll-not-raw, nll-claimed-raw, unit-conversion]
  # If two routes to the NLL differ by less than a certificate's bias may, it is only noted.
  noted_if_slight: [routes-disagree]

# Two mean NLLs this close may be of one model. So a Seahorse run_result.json finds its evaluation.
same_nll: 1.0e-4

# The names that a metric's `comparable_when` may list. An unknown one is an error.
conditions:
  data: the same data
  units: the same units
  targets: the same targets
  tier: the same tier
  threshold: the same threshold
  no_lost_rows: no lost rows
  grid: the same grid
  level: the same level
  coordinates: the same coordinates
  draws: the same number of draws
  reference_law: the same reference law
  training_data: the same training data
  truth: the same truth
  estimator: the same estimator
  valid_paths: few invalid paths
  dimension: the same dimension
  count: the same number of values
  comparable_scores: the two presets' values of the score are comparable
  space: the same coordinates and marks forecast
