"""An stppcheck adapter. Check it with: pytest conformance --adapter NAME

Replace the model with yours. The likelihood of a whole window is all that the kit needs.
Everything is in the data's raw units.

Here the intensity is rate + the sum over earlier events of branching * decay * exp(-decay * age).
"""

from math import exp, log

from stppcheck.spec.contract import EventSequence


class Adapter:
    dimensions = 0  # no places
    nll_kind = "exact"  # or exact_ode, numerical_quadrature, framework_approx
    precision = "float64"  # or float32
    # examples = "train.jsonl"  # typical data; the default is unit rate

    rate = 0.5
    branching = 0.5
    decay = 2.0

    def window_log_prob(self, sequences: list[EventSequence]) -> list[float]:
        """For each sequence: the sum of log intensities - the compensator over its window."""
        return [self.log_likelihood(each) for each in sequences]

    def log_likelihood(self, sequence: EventSequence) -> float:
        """The window holds all the events. It may be empty, or end on its last event."""
        assert sequence.window
        start, end = sequence.window
        total, excitation, previous = -self.rate * (end - start), 0.0, start
        for time in sequence.times.tolist():
            excitation *= exp(-self.decay * (time - previous))
            total += log(self.rate + self.branching * self.decay * excitation)
            total -= self.branching * (1 - exp(-self.decay * (end - time)))
            excitation, previous = excitation + 1, time
        return total
