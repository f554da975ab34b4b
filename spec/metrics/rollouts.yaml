# Scores of M generated paths of H events, against the H events that really followed. A path's
# times are offsets from the last event of its start.

- id: rollout_time_energy_score
  title: Energy score of the next h times
  definition: >-
    The mean over starts of the fair energy score of the vector of the first h offsets. Reported in
    the rollout section as es_time_h1, es_time_h5 and es_time_h10. In metrics.json the curve has
    each h, and the value is that of the largest.
  units: raw time
  direction: lower
  target_set: &starts >-
    In each sequence of n events, the starts k = 49, 89, 129, … with k + H < n − 1. They begin at
    min_history − 1 if that is later.
  estimator: &valid Unbiased for every M while all paths are valid. Invalid paths are left out.
  needs: &needs [[path_sampler]]
  section: rollout
  profiles: &autoregressive [autoregressive, full]
  comparable_when: [data, units, targets, valid_paths]
  citation: &proper >-
    Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation, Journal
    of the American Statistical Association 102.
  parameters: {first: 50, stride: 40, M: 50, H: 10, max_starts: 50, horizons: [1, 5, 10]}
  decisions:
    - Each sequence has its own starts, so a short sequence takes none from the others.
    - >-
      A sequence with more than max_starts starts multiplies its stride by the least whole number
      that brings it within that. Every path carries its whole history, so the work would otherwise
      grow with the square of the length.

- id: rollout_space_energy_score
  title: Energy score of the next h places
  definition: >-
    The mean over starts of the fair energy score of the vector of the 2h coordinates of the first
    h places, in order. Reported in the rollout section as es_space_h1, es_space_h5 and es_space_h10.
  units: raw space
  direction: lower
  target_set: *starts
  estimator: *valid
  needs: [[places, path_sampler]]
  section: rollout
  profiles: *autoregressive
  comparable_when: [data, units, targets, valid_paths]
  citation: *proper

- id: rollout_invalid_share
  title: Share of invalid paths
  definition: >-
    The mean over starts of the share of paths that hold a wait that is not finite and above 0, or a
    place that is not finite. Reported in the rollout section as frac_invalid.
  units: share
  direction: lower
  target_set: *starts
  estimator: A count.
  needs: *needs
  section: rollout
  profiles: [autoregressive, generative, full]
  comparable_when: [data, targets]
  citation: *proper
  parameters: {comparable_up_to: 0.01}
  decisions:
    - A path ends at a wait of +inf and is invalid. A long finite wait is an event like any other.
    - Leaving paths out makes a score improper, so models are not ranked where this exceeds 1%.

- id: wasserstein
  title: Wasserstein distance between paths
  definition: >-
    The mean over valid paths of W1 between the path's H events and the observed H events: the
    least mean distance of a one-to-one matching. Each of offset, x and y is first divided by its
    standard deviation over all observed continuations.
  units: standard deviations
  direction: lower
  target_set: &compared The starts of the rollout section, or `starts` of them evenly spread.
  estimator: >-
    Exact matching. It is no proper score: it is above 0 for the truth, and a model that is too
    narrow can beat the truth.
  needs: *needs
  section: rollout
  profiles: &generative [generative, full]
  comparable_when: [data, units, targets, valid_paths]
  citation: Villani (2009), Optimal Transport, Old and New.
  parameters: {starts: 2000}
  decisions: &like_with_like
    - >-
      Generated and observed events have the same start and the same number. Against whole
      sequences, even the truth would score badly.

- id: mmd
  title: Squared maximum mean discrepancy
  definition: >-
    The mean over pairs of different starts i, j of k(O_i, O_j) + k(G_i, G_j) − 2 k(O_i, G_j). O is
    the observed continuation, G the first valid path, and k the mean over pairs of their events of
    exp(−d²/(2b²)). Coordinates are scaled as for wasserstein, and b is the median distance between
    observed events.
  units: none
  direction: lower
  target_set: The starts that have a valid path, or `starts` of them evenly spread.
  estimator: A U-statistic, near 0 for the truth, and so at times below it.
  needs: *needs
  section: rollout
  profiles: *generative
  comparable_when: [data, units, targets, valid_paths]
  citation: >-
    Gretton, Borgwardt, Rasch, Schölkopf and Smola (2012), A kernel two-sample test, Journal of
    Machine Learning Research 13.
  parameters: {starts: 200}
  decisions: *like_with_like

- id: temporal_count_chi2
  title: Chi-squared of counts in time
  definition: >-
    Pearson's statistic for the table of observed and generated events by bin. The bins are cut at
    the deciles of the observed offsets, a value on a cut going to the bin above, and an empty bin
    is dropped.
  units: none
  direction: lower
  target_set: *compared
  estimator: &dependent Descriptive. The events of a path are dependent, so it has no p-value.
  needs: *needs
  section: rollout
  profiles: *generative
  comparable_when: [data, units, targets, valid_paths, draws]
  citation: &pearson >-
    Pearson (1900), On the criterion that a given system of deviations …, Philosophical Magazine 50.
  parameters: {bins: 10}
  decisions: *like_with_like

- id: spatial_count_chi2
  title: Chi-squared of counts in space
  definition: As temporal_count_chi2, on the cells that the deciles of x and of y make.
  units: none
  direction: lower
  target_set: *compared
  estimator: *dependent
  needs: [[places, path_sampler]]
  section: rollout
  profiles: *generative
  comparable_when: [data, units, targets, valid_paths, draws]
  citation: *pearson
  decisions: *like_with_like

- id: temporal_ripley_k
  title: Gap between Ripley's K curves in time
  definition: >-
    The root mean square over radii r of K_generated(r) − K_observed(r), where K(r) is the share of
    the pairs of events within one path that are at most r apart. The radii are the quantiles
    1/21, …, 20/21 of the observed pairs' distances.
  units: share of pairs
  direction: lower
  target_set: *compared
  estimator: &ripley >-
    K for a window of size 1, with no edge correction, since both sides have the same edges.
  needs: *needs
  section: rollout
  profiles: *generative
  comparable_when: [data, units, targets, valid_paths]
  citation: &patterns Ripley (1977), Modelling spatial patterns, Journal of the Royal Statistical Society B 39.
  parameters: {radii: 20}
  decisions: *like_with_like

- id: spatial_ripley_k
  title: Gap between Ripley's K curves in space
  definition: As temporal_ripley_k, with the Euclidean distances between places.
  units: share of pairs
  direction: lower
  target_set: *compared
  estimator: *ripley
  needs: [[places, path_sampler]]
  section: rollout
  profiles: *generative
  comparable_when: [data, units, targets, valid_paths]
  citation: *patterns
  decisions: *like_with_like

- id: rollout_coherence
  title: W1 between pooled paths and one continuation
  definition: >-
    The median over sequences of W1 between all generated events, pooled, and the observed next H.
  units: standard deviations
  direction: lower
  target_set: One start in each sequence.
  estimator: Read in Seahorse's results, and never computed.
  needs: *needs
  comparable_when: [data, targets]
  citation: Seahorse 1.0.0 (seahorse-stpp).
  successor: rollout_time_energy_score
  decisions:
    - It is no proper score, and it ignores the order of the events.
