"""DNSK, whose intensity and compensator are both its own methods."""

import numpy as np

from stppcheck.adapters.seahorse.formulas import OwnIntensity
from stppcheck.adapters.seahorse.run import SavedRun, array
from stppcheck.spec.contract import Contexts, Floats


class Dnsk(OwnIntensity):
    nll_kind = "numerical_quadrature"
    expensive = True
    query_shape = (-1,)

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        events = self.model.event_model
        self.domain = self.units.box(array(events.space_min), array(events.space_max))

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        compensator = np.empty(tau.shape)
        for row, history in enumerate(contexts):
            batch = self.run.batch([history])
            start = batch["times"][:, -1:].expand(1, tau.shape[1])
            end = start + self.run.tensor(tau[row] / self.units.duration)
            compensator[row] = array(
                self.model.event_model.interval_compensator(*batch.values(), start, end)[0]
            )
        return compensator
