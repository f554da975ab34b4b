"""The files that `stppcheck new` copies, one for each kind of model."""
