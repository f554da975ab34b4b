version: "1.1"

# The chance that a right model or scorer fails a run, shared equally by the statistical checks.
false_alarm_rate: 1.0e-6

# Work is counted in draws, points and generated cases, never in seconds. These multiply it.
efforts: {quick: 0.125, standard: 1, thorough: 4}
# A further factor for an adapter that declares `expensive = True`.
expensive_factor: 0.02

# Categories are summed exactly up to this many combinations. Where each one costs a whole sequence,
# their number times the length of the longest sequence has the second limit.
sums: {categories: 100000, categories_by_events: 4000}

inputs:
  # Generated cases for each identity, at the standard effort.
  cases: 15
  # Waits, in mean gaps of the typical data.
  shortest_wait: 1.0e-6
  longest_wait: 100
  # Waits and gaps stay this many steps above the resolution of the clock.
  clock_steps: 64
  # Histories reach the length of the longest example, within these limits.
  longest_history: [160, 600]
  expensive_history: 110
  # Far locations, in standard deviations of the typical data.
  farthest_location: 50
  # Draws for each context: of the next event, and from each other sampler.
  draws: 48000
  other_draws: 16000
  # Draws that are asked for one to a row, likewise.
  single_draws: 30000
  other_single_draws: 3000
  # Rollouts for each context, and their length.
  paths: 250
  horizon: 24

# Integrals over places, or over waits and places.
integrals:
  # Points at which the search for mass starts, and the search that must confirm missing mass.
  first_search: 256
  second_search: 400000
  # Past this many points, an integral that shows no sign of error may settle at up to four times
  # its margin; the result says so. Where each point is a whole sequence, all counts of points are
  # cut to a third, and further after a long history.
  patience: 100000
  # An integral that has not settled by then is inconclusive.
  most_points: 600000
  # Standard errors between an integral and its tolerance.
  errors_to_convict: 6
  errors_to_acquit: 3
  # A law of the wait that had to be integrated gets this much room: standard errors, and mass.
  # Draws that do not fit it are held against a second one, from this many times the points.
  errors_in_a_law: 4
  second_law: 4
  # A law with a larger relative error than this gets up to this many times its points.
  rough_law: 0.005
  rough_law_points: 6
  unseen_mass: 3.0e-4
