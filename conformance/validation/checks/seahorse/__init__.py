"""Checks of the files that only Seahorse writes."""
