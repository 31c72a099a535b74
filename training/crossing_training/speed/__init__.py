"""`crossing speed`: this environment beside its peers, measured in turns."""
