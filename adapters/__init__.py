"""Whom to check: the loader, reference presets, planted faults and third-party systems."""
