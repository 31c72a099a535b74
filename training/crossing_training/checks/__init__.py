"""`crossing check`, which adds SB3's checker to the environment's own."""
