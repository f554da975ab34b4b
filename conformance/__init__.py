"""The checks: the suite, its inputs and statistics, file validation and certificates."""
