"""Episodes of any policy, as a Minari dataset."""
