"""Training from a config. Reading a run folder needs no torch, so nothing is imported here."""
