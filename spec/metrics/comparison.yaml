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
    A difference is resolved only if the interval excludes 0.
  units: those of the score
  direction: none
  target_set: the common targets that both presets scored
  estimator: symmetric studentised cluster bootstrap over test sequences
  needs: []
  comparable_when: [comparable_scores]
  citation: >-
    Cameron, Gelbach and Miller (2008), Bootstrap-based improvements for inference with clustered
    errors, Review of Economics and Statistics 90(3). Bell and McCaffrey (2002), Bias reduction in
    standard errors for linear regression with multi-stage samples, Survey Methodology 28(2).
  parameters:
    level: 0.95
    resamples: 5000
    min_sequences: 5
  decisions:
    - >-
      The bootstrap is studentised and symmetric. Over 10 sequences a percentile interval calls equal
      models different about twice as often as its level allows.
    - >-
      The interval is never narrower than the jackknife t interval. Where one sequence holds most
      targets, as an aftershock window can, the bootstrap alone calls equal models different in 15 to
      20% of comparisons. With sequences of like length ν is G − 1 and the floor seldom binds.
    - With fewer than `min_sequences` sequences the interval is the whole line, and nothing is resolved.
