"""Metrics over a whole epoch's predictions. `stppcheck.epoch` holds the public names."""
