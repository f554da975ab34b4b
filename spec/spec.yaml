version: "1.1"

# The chance that a right model or scorer fails a run, shared equally by the statistical checks.
false_alarm_rate: 1.0e-6

# Work is counted in draws, points and generated cases, never in seconds. These multiply it.
efforts: {quick: 0.125, standard: 1, thorough: 4}
# A further factor for an adapter that declares `expensive = True`.
expensive_factor: 0.02
# While a check of such an adapter has a p-value this small, it is run again at these factors.
suspicious_p_value: 0.005
later_looks: [0.15, 1.0]

# Categories are summed exactly up to this many combinations. Where each one costs a whole sequence,
# their number times the length of the longest sequence has the second limit.
sums: {categories: 100000, categories_by_events: 4000}

inputs:
  # Generated cases for each identity, at the standard effort.
  cases: 15
  # They come equally from bands of history lengths, with these edges, in events above min_history
  # and below the longest history. 24 is more than the usual window of 20 events.
  length_bands: {above_least: [0, 3, 24], below_most: [56, 8]}
  # Smaller cases that are tried after a failure, at the standard effort and at any.
  shrinks: 80
  fewest_shrinks: 8
  # Waits, in mean gaps of the typical data.
  shortest_wait: 1.0e-6
  longest_wait: 100
  # Waits and gaps stay this many steps above the resolution of the clock.
  clock_steps: 64
  # Histories reach the length of the longest example, within these limits.
  longest_history: [160, 600]
  expensive_history: 160
  # Far locations, in standard deviations of the typical data.
  farthest_location: 50
  # Likewise for an interval mark, which often enters an exponent.
  farthest_mark: 6
  # Draws for each context: of the next event, and from each other sampler.
  draws: 48000
  other_draws: 16000
  # Draws that are asked for one to a row, likewise.
  single_draws: 30000
  other_single_draws: 3000
  # Rollouts for each context, and their length.
  paths: 250
  steps: 24
  # The share of all these draws for an adapter that declares `slow_sampler = True`.
  slow_sampler: 0.1
  # A budget of points or draws is halved after a history of this many events, and so on.
  halving_history: 12
  # The longest wait, in mean gaps, at which to look for the end of a law.
  horizon: 1.0e+12
  ode_horizon: 1.0e+4

# A right model is exact for inputs within a rounding step of those given. An identity allows this
# factor times the largest change that such steps cause in a few attempts, and gives up on a
# difference that is hopelessly many times larger.
rounding:
  factor: 4
  attempts: 4
  hopeless: 250
  # A point may lie this many rounding steps outside its bounds, and a wait this many below 0.
  steps_outside: 4
  steps_below_zero: 2
  # Two log-densities agree if both lie within this many nats of underflow or of overflow, and two
  # compensators if both are above this.
  nats_from_the_limit: 20
  largest_compensator: 1.0e+30
  # Under framework_approx, a method is noisy if it moves by this many times the tolerance.
  noise: 10

statistics:
  # The chance of catching an error of the size that a result says it would catch.
  power: 0.95
  # The cap on each term of a sum, so that one wild value cannot carry it. The tail counts see those.
  largest_term: 7.0
  # A rank among r rivals is worth r / (r + blur) of an exact PIT: with weighted rivals from the
  # kit's proposal, and with the model's own draws. These enter the stated power alone.
  blur: {weighted: 8, equal: 3}
  # Weights that are off by a tolerance move a rank u by that times u (1 − u). This is added to
  # u (1 − u), so that ranks near 0 and 1 keep some room.
  rank_room: 0.01
  # A law of the wait joins the pooled test if its bounds are no wider than this factor times the
  # median width, plus this much. A looser one would blur the others, and is tested on its own.
  pooled_law: {factor: 2, width: 1.0e-3}

# Integrals after one history. No constant here can convict: that takes an exact sum, a converged
# quadrature, or the bound of reference_impl/bounds.py. These decide where and how long to look.
integrals:
  # Points at which the search for mass starts, and the search that follows if mass is missing.
  first_search: 256
  second_search: 400000
  # Cells are cut until none is in doubt by this share of the mass, and then by ever smaller ones.
  first_cells: 0.01
  refinement: 2.5
  # Past the first look, an integral that shows no sign of error may pass with a margin as rough as
  # this; the result says so. One that has not settled by the most points is inconclusive.
  first_look: 100000
  roughest: 0.1
  most_points: 600000
  # Where each point is a whole sequence, these counts are divided by this.
  dear_points: 3
  # An excess of a share x of the mass is proved on about this many pairs of points, over x.
  proof_points: 80
  # The most of the model's own draws with which to prove a shortfall.
  most_draws: 2000000
  # Standard errors: by which a mass is outside its range before a proof is tried, before the first
  # look may end, and before a shortfall is given up as unexplained; and the room of a first look
  # at the law of the wait.
  errors: {to_pursue: 3, to_be_calm: 2, to_give_up: 6, in_a_law: 4}
  # Beside coordinates, up to this many categories are summed at each point.
  summed_categories: 16
  # Quadrature over the wait first reaches this many mean gaps.
  reach: 700
  # A law of the wait that draws do not fit is integrated again, with these multiples of the points.
  finer_laws: [1, 4, 16]
  # A law with a larger relative error than this gets up to this many times its points.
  rough_law: 0.005
  rough_law_points: 2
  # The room for mass that an integral of the intensity has missed, and for the mass in a tail.
  unseen_mass: 3.0e-4
  tail_room: 0.2
