"""A row of the table."""

from dataclasses import dataclass, field

OURS, RELEASED = "stppcheck", "released"
HEAD = "| Job | stppcheck | Peers | Earlier release |\n|---|---|---|---|"


def is_chosen(job, words, full):
    named = any(word.lower() in job.title.lower() for word in words)
    return (named or not words) and (full or not job.full)


@dataclass
class Row:
    """`costs` are by program, in CPU seconds unless the row `counts`; none if a program failed."""

    title: str
    costs: dict = field(default_factory=dict)
    megabytes: dict = field(default_factory=dict)
    counts: bool = False
    agrees: bool = True

    def __str__(self):
        if not self.costs:
            return f"| {self.title} | FAILED | | |"
        peers = sorted(self.costs.keys() - {OURS, RELEASED}, key=self.costs.get)
        cells = [
            self.title,
            self._cost(OURS) + ("" if self.agrees else ", DISAGREES"),
            "; ".join(f"{name}: {self._ratio(name)}" for name in peers),
            self._ratio(RELEASED) if RELEASED in self.costs else "",
        ]
        return f"| {' | '.join(cells)} |"

    def _ratio(self, name):
        return f"{self._cost(name)}, **{self.costs[name] / self.costs[OURS]:.3g}×**"

    def _cost(self, name):
        cost = self.costs[name]
        if self.counts:
            return f"{cost:.0f}"
        text = f"{cost:.1f} s" if cost >= 0.9995 else f"{1e3 * cost:.3g} ms"
        return text + (f", {self.megabytes[name]:,.0f} MB" if name in self.megabytes else "")
