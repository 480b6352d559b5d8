"""What the solver says of play: why games are lost, and how many could be won at best."""
