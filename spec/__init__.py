"""What is true: requirements, metrics, file formats and the adapter contract."""
