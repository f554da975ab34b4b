"""The law of the next event: all that follows from an adapter's methods, derived in one place."""
