"""What the single environment and both batches have in common."""
