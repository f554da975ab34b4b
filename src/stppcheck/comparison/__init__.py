"""`stppcheck compare`, from the folders that it reads to its tables and pictures."""
