"""Other people's Hawkes libraries as adapters. `docs/libraries.md` is the guide."""
