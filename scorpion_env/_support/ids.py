"""The environments' IDs. Whatever could change a learning result needs a new version of them."""

from typing import Any

IDS: dict[str, dict[str, Any]] = {
    "Scorpion-v0": {},
    "Wasp-v0": {"any_card_fills_gap": True},
    "ScorpionEasy-v0": {"face_down": (1, 1, 1, 1)},
    "ScorpionMedium-v0": {"face_down": (2, 2, 2, 2)},
    "ScorpionII-v0": {"face_down": (3, 3, 3)},
}
"""For each ID, the keywords in which it differs from the standard game."""
