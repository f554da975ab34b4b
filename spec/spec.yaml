version: "1.0"

# The chance that a right model or scorer fails a run, shared equally by the statistical checks.
false_alarm_rate: 1.0e-6

# Work is counted in draws, points and generated cases, never in seconds. These multiply it.
efforts: {quick: 0.125, standard: 1, thorough: 4}
# A further factor for an adapter that declares `expensive = True`.
expensive_factor: 0.02

inputs:
  # Generated cases for each identity, at the standard effort.
  cases: 24
  # Waits, in mean gaps of the typical data.
  shortest_wait: 1.0e-6
  longest_wait: 100
  # Waits and gaps stay this many steps above the resolution of the clock.
  clock_steps: 64
  # Histories reach the length of the longest example, within these limits.
  longest_history: [160, 600]
  # Far locations, in standard deviations of the typical data.
  farthest_location: 50
