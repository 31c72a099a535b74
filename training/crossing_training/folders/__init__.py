"""What run folders and sweep folders store."""
