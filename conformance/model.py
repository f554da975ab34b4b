"""A preset as the checks see it."""

from stppcheck.reference_impl.preset import Preset


class Model:
    def __init__(self, preset: Preset) -> None:
        self.preset, self.name, self.has, self.expensive = preset, preset.name, preset.has, False
