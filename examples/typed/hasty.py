"""A wrong submission: its compensator covers only the type that came, and not all three."""

from markov import Markov


class Hasty(Markov):
    def compensator(self, last, following, waits):
        return self.rate[last, following] * waits
