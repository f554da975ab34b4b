"""The epidemic-type aftershock sequence model. `docs/earthquakes.md` has the formulas."""

from stppcheck.adapters.presets.etas.adapter import Etas

__all__ = ["Etas"]
