"""The networks: in NumPy to play, and in torch to train."""
