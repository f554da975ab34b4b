"""How to compute it: scoring, evaluation, comparison, epoch metrics and event data."""
