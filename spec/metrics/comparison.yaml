- id: paired_difference
  title: Paired difference of two presets, with its interval
  definition: >-
    d is the mean of a − b over the targets that both presets scored, after each preset's scores
    have been averaged over its seeds. Sequence g of G has n_g of the N targets and the residual
    e_g = Σ (a − b − d) over them. The standard error is se = √(Σ e_g²) / N. Each resample draws G
    sequences with replacement and gives t* = |d* − d| / se*, and q is the `level` quantile of t*.
    The interval is d ± max(q se, t_ν se_J). Here se_J = √((G − 1)/G · Σ e_g² / (N − n_g)²) is the
    leave-one-sequence-out standard error, and t_ν is Student's two-sided quantile with
    1/ν = Σ p_g² + (Σ w_g)² − Σ w_g², p_g = n_g / N and w_g = p_g² / (1 − p_g).
    Fewer than `min_sequences` sequences are laid end to end and cut into `blocks` equal spans of
    time, of which B hold targets. The interval then runs from the k-th least to the k-th greatest
    of the means of a − b over the 2^B − 1 non-empty subsets of these blocks, with
    k = ⌊2^(B − 1) (1 − `block_level`)⌋; if k is 0 it is the whole line. Each block is also cut into
    `parts` runs of equally many targets. If Σ e_g² / n_g over the blocks, divided by their number
    less 1, is more than `persistent_above` times the same over the parts, k is 1.
    A difference is resolved only if the interval excludes 0.
  units: those of the score
  direction: none
  target_set: the targets that every ranked preset defines
  estimator: >-
    A symmetric studentised cluster bootstrap over test sequences, or on few sequences the inverted
    sign-flip test of blocks of time.
  needs: []
  comparable_when: [comparable_scores]
  citation: >-
    Cameron, Gelbach and Miller (2008), Bootstrap-based improvements for inference with clustered
    errors, Review of Economics and Statistics 90(3). Bell and McCaffrey (2002), Bias reduction in
    standard errors for linear regression with multi-stage samples, Survey Methodology 28(2).
    Hartigan (1969), Using subsample values as typical values, Journal of the American Statistical
    Association 64.
  parameters:
    level: 0.95
    resamples: 5000
    min_sequences: 5
    blocks: 12
    parts: 10
    block_level: 0.99
    persistent_above: 2
  decisions:
    - >-
      The bootstrap is studentised and symmetric. Over 10 sequences a percentile interval calls equal
      models different about twice as often as its level allows.
    - >-
      The interval is never narrower than the jackknife t interval. Where one sequence holds most
      targets, as an aftershock window can, the bootstrap alone calls equal models different in 15 to
      20% of comparisons. With sequences of like length ν is G − 1 and the floor seldom binds.
    - >-
      Blocks have equal durations, since blocks of equally many events would cut a large aftershock
      sequence into several that are far from independent. Signs are flipped, since a t interval on
      blocks often cannot tell ETAS from Poisson when one block holds most events.
    - >-
      Aftershocks outlast any block, so `block_level` is higher than the `level` that is claimed.
      Where blocks differ more than their parts explain, an advantage may last for several blocks, and
      a difference is resolved only if every block shows it.
