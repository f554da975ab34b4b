"""What the checks of scoring libraries share: definitions, generated cases and comparison."""
