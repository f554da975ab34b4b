# Two values agree when |a − b| ≤ absolute + relative × |b|. Each entry is [absolute, relative].
# A preset gets the larger of its precision's entry and its nll_kind's, where that has one.

routes:
  meaning: Two of the preset's own routes to one number.
  float64: [1.0e-9, 1.0e-9]
  float32: [1.0e-4, 1.0e-5]
  exact_ode: [2.0e-2, 1.0e-3]

prefix:
  meaning: A difference of whole-sequence totals. The relative part applies to the total.
  float64: [1.0e-9, 1.0e-11]
  float32: [1.0e-4, 2.0e-6]
  exact_ode: [2.0e-2, 1.0e-5]
  framework_approx: [2.0e-2, 1.0e-5]

compensator:
  meaning: A compensator against the kit's integral of the intensity.
  float64: [1.0e-6, 1.0e-6]
  float32: [1.0e-4, 1.0e-4]
  exact_ode: [3.0e-3, 3.0e-3]
  numerical_quadrature: [1.0e-3, 3.0e-2]
  framework_approx: [1.0e-3, 3.0e-2]

inverse_flow:
  meaning: The log-density tracked while drawing, against the density route.
  float64: [1.0e-9, 1.0e-9]
  float32: [1.0e-4, 1.0e-5]
  exact_ode: [5.0e-2, 1.0e-3]

spatial_mass:
  meaning: The integral of a spatial density against 1.
  float64: [1.0e-3, 0]
  float32: [1.0e-3, 0]
  exact_ode: [3.0e-3, 0]
  numerical_quadrature: [3.0e-3, 0]

derived_mass:
  meaning: An integral against 1, where the preset's likelihood holds its own integral.
  float64: [1.0e-3, 0]
  float32: [1.0e-3, 0]
  exact_ode: [1.0e-2, 0]
  numerical_quadrature: [3.0e-2, 0]
  framework_approx: [3.0e-2, 0]

summed_mass:
  meaning: A sum over categories, or an integral over the wait alone, against 1.
  float64: [1.0e-5, 0]
  float32: [3.0e-4, 0]
  exact_ode: [1.0e-2, 0]
  numerical_quadrature: [3.0e-2, 0]
  framework_approx: [3.0e-2, 0]

scored_mass:
  meaning: The logarithm of the mean mass of the densities that score the data.
  float64: [2.0e-3, 0]
  float32: [2.0e-3, 0]
  exact_ode: [1.0e-2, 0]
  numerical_quadrature: [1.0e-2, 0]
  framework_approx: [1.0e-2, 0]

scored_rows:
  meaning: >-
    A scored row against the same row asked for without its future. It is as wide as float32
    needs, whatever the declared precision, because a smaller difference cannot change a rank.
  float64: [5.0e-3, 1.0e-4]
  float32: [5.0e-3, 1.0e-4]
  exact_ode: [5.0e-2, 1.0e-3]

nll_bias:
  meaning: The mean signed error of the NLL on the data, in nats an event.
  float64: [1.0e-2, 0]
  float32: [1.0e-2, 0]

scores:
  meaning: >-
    A scoring function against its definition. The absolute part is in units of the forecast's
    largest value.
  float64: [1.0e-11, 1.0e-9]

shifted_scores:
  meaning: The same on a clock near 1.7e9, where float64 has steps of 2.4e-7.
  float64: [2.0e-6, 1.0e-9]
