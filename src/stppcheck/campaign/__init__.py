"""Campaigns: presets × data sets × seeds, through certify, evaluate and compare."""
