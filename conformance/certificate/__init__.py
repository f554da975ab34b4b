"""Certificates: making one in a separate process, and checking one without running anything."""
