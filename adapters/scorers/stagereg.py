"""The epoch metrics of `stagereg.core`, which needs Python 3.12 or newer."""

from importlib import import_module

from stppcheck.adapters.scorers.epoch import EpochScorer


class Stagereg(EpochScorer):
    library = import_module("stagereg.core")
