"""Reference presets: one sound model for each family. `docs/presets.md` has the formulas."""
