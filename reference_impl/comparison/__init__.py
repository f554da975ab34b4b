"""Comparing presets: the paired difference of two, and the table of many."""

from stppcheck.reference_impl.comparison.paired import PairedComparison, paired_comparison

__all__ = ["PairedComparison", "paired_comparison"]
