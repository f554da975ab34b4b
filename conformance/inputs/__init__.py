"""What a model is asked: histories, candidate events and calls, at the scales of its data."""
