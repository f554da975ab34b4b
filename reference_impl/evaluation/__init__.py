"""Evaluation of a preset on test data: one module for each section of the result."""
