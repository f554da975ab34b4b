"""The audit of the scored targets. A score flatters if its mass is above 1, or if it has seen the
future; `mass` measures the first and `blindness` the second."""
