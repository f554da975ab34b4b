# The audit of the scored targets. A weight is exp(score) / q at one event drawn from a known law q.

mass:
  # The first look ends when the 95% error of the bias is this small, in nats an event.
  precision: 0.005
  # The work then goes on until an excess of this size is ruled out, by this many standard errors.
  ruled_out: {usual: 0.02, expensive: 0.05, errors: 3}
  # An excess this many standard errors beyond the tolerance is pursued until it convicts or fades.
  # One part or band among several needs more, and one that is left open at the end yet more.
  suspicion: {whole: 1, band: 3, left_open: 6}
  # The most weights at each of those three stages: in all, for each target, and by the history
  # events that they read. An adapter with totals alone has to score each of those events.
  stages:
    first_look: {weights: 160000, a_target: 200, events: 4.0e+7, events_of_totals: 4.0e+5}
    undecided: {weights: 320000, a_target: 400, events: 4.0e+8, events_of_totals: 4.0e+6}
    suspicious: {weights: 2000000, a_target: 10000, events: 3.0e+9, events_of_totals: 1.0e+8}
  # With a wider error than this in the end, the audit has shown nothing.
  widest_error: 0.25
  # Weights a round, as a share of the first look. The first rounds are not counted, and q
  # learns from these and some more.
  # Later rounds grow with the weights so far. Parts get up to so many draws a target together.
  # Beside a whole likelihood, its parts and quiet stretches are audited on a share of the draws.
  round: {share: 0.04, least: 400, growth: 0.3, most: 40000, uncounted: 2, learning: 3, together: 8,
          with_rows: 0.125}
  # q's waits end at so many times the longest in the data. While more than this share of the mass
  # found lies in their last two powers of e, they go further by stages, each with bins that end so
  # many powers of e later. A likelihood that is no closed form gets the first stages alone.
  tail:
    longest: 30
    heavy: 0.003
    further: [[1, 2, 3], [1, 3], [1, 3, 5], [3, 6, 8], [4, 8, 10], [4, 8, 11, 13]]
    if_inexact: 2
  # In one call of log_prob, every fourth event is a draw.
  stride: 4
  # A noisy score is averaged over repeated calls, until this variance is left or at most so often.
  repeats: {variance: 0.003, most: 32, none_below: 1.0e-6}
  # Noise that a whole call shares does not average out; it is allowed this many standard errors.
  shared_noise_errors: 6

atoms:
  # Targets that are moved by a hair, and the most of them that are then moved column by column.
  targets: 96
  expensive: 16
  suspects: 8
  # A hair is so many rounding steps. Where the data repeats a value, it is this share of the wait,
  # or of the column's standard deviation.
  rounding_steps: 4
  if_repeated: 1.0e-6
  # The fall must be `margin` times the range of the scores from 1 to so many `hairs` away, which
  # holds both the slope and any noise.
  margin: 10
  hairs: 10

blindness:
  # Targets that are asked for again without their future, by the history events that this reads.
  targets: {most: 256, least: 24, events: 2.0e+5, expensive: 32}
  # The share of them that is asked for one to a call.
  alone: 0.0625
  # A noisy score gets sign tests, on this many targets a round while the p-value is under the limit.
  noisy: {targets: 48, rounds: 16, suspicious: 0.02}
  # A sampler's contexts, and its most draws for each. A slow one gets a few contexts first, and
  # all of them if their p-value is suspicious.
  draws: {contexts: 64, each: 64, each_if_slow: 4, first_if_slow: 16, suspicious: 0.1}
