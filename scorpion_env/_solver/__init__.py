"""The exact solver, which sees the hidden cards."""
