"""Validation of result files: schemas first, then every number recomputed from its rows."""
