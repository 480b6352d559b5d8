"""What a search can answer."""

WON = 1
LOST = 0
UNDECIDED = -1

LONGEST_LINE = 300
"""No winning line is longer, so each replays within the environments' step limit."""
