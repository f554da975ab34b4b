"""Finds out by behaviour whether a preset rounds its clock to float32, and at what cost."""

from dataclasses import replace

import numpy as np

from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.forecasts import Forecast
from stppcheck.conformance.inputs.scales import Scales
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import AdapterError

_STRETCHES, _EVENTS = 4, 12


def rounding_cost(preset: Preset, scales: Scales, forecast: Forecast) -> float:
    """The mean error of a forecast that comes from rounding times to float32; 0 if it does not.

    Times are moved in the digits that float32 drops. A preset that rounds sees no change at all,
    and the same moves near time 0, where it does see them, show what they are worth.
    """
    length = preset.min_history + _EVENTS
    long_enough = [each for each in preset.examples if len(each) >= length]
    latest = sorted(long_enough, key=lambda each: abs(each.times[-1]))[-_STRETCHES:]
    stretches = [replace(each[-length:], window=None) for each in latest]
    rng = np.random.default_rng(0)
    stretches = stretches or [scales.history(length, "typical", rng)]
    case = Case.around(stretches, scales, rng, 2, (scales.gap / 4, scales.gap))

    def answers(squeeze: float, near_zero: bool) -> Floats:
        sequences = []
        for each in stretches:
            times = each.times - squeeze * (each.times - each.times.astype(np.float32))
            times = times - times[0] + scales.gap if near_zero else times
            sequences.append(each.with_events(times, scales.inside(each.locations)))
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
