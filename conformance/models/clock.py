"""Finds out by behaviour whether a preset rounds its clock to float32, and at what cost."""

import numpy as np

from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.forecasts import Forecast
from stppcheck.conformance.models.scales import Scales
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import EventSequence, Floats
from stppcheck.spec.errors import AdapterError

_STRETCHES, _EVENTS = 4, 12


def rounding_cost(preset: Preset, scales: Scales, forecast: Forecast) -> float:
    """The mean error of a forecast that comes from rounding times to float32; 0 if it does not.

    Times are moved in the digits that float32 drops. A preset that rounds sees no change at all,
    and the same moves near time 0, where it does see them, show what they are worth.
    """
    length = preset.min_history + _EVENTS
    latest = sorted(preset.examples, key=lambda each: (len(each) >= length, abs(each.times[-1])))
    stretches = [each[-length:] for each in latest[-_STRETCHES:] if len(each) >= length]
    rng = np.random.default_rng(0)
    stretches = stretches or [scales.history(length, "typical", rng)]
    case = Case.around(stretches, scales, rng, 2, (scales.gap / 4, scales.gap))

    def answers(squeeze: float, near_zero: bool) -> Floats:
        sequences = []
        for each in stretches:
            times = each.times - squeeze * (each.times - each.times.astype(np.float32))
            times = times - times[0] + scales.gap if near_zero else times
            sequences.append(EventSequence(times, scales.inside(each.locations)))
        return forecast(preset, case.with_sequences(sequences))

    def effect(near_zero: bool) -> float:
        change = np.abs(answers(0.75, near_zero) - answers(0.0, near_zero))
        return float(np.nan_to_num(change, posinf=0.0).mean())

    if effect(near_zero=False) > 0:
        return 0.0
    try:
        return effect(near_zero=True)
    except AdapterError:
        return 0.0  # The preset is tied to its own clock, so there is no control.
