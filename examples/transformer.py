"""A small transformer that learns from the observation `cards`, with no hand-made features.

A flat MLP fails on `cards`, since it must learn each rule anew for every card. Here each card is a
token, all tokens share their weights, and the score of a card's move is read from its own token.

It learns from the solver's labels, which takes about a minute of one core. With "algorithm": "ppo"
and no section "coach" it learns from reward alone, far more slowly. It needs the extra `train`.
"""

import tempfile

import gymnasium as gym
import torch
from torch import Tensor, nn

from scorpion_agents import evaluate, train

CARDS, FEATURES, COLUMNS, FIRST_KING = 52, 16, 7, 48
COLUMN = 4  # the feature that names a card's column: 0 to 6, 7 for the stock, or 8 for none
CONFIG = {
    "algorithm": "teacher",
    "steps": 61_440,
    "learning_rate": 5e-3,
    "env": {"games": 64},
    "coach": {"rollout": 8, "easy_share": 0.1},
    "validation": {"every": 61_440, "deals": 10},
}


class CardTransformer(nn.Module):
    """Maps observations `(n, 832)` to logits `(n, 77)` and values `(n,)`."""

    def __init__(
        self, observation_space: gym.spaces.Box, action_space: gym.spaces.Discrete, width: int = 32
    ) -> None:
        super().__init__()
        self.register_buffer("high", torch.tensor(observation_space.high).view(CARDS, FEATURES))
        self.embed, self.embed_column = nn.Linear(FEATURES, width), nn.Embedding(9, width)
        nn.init.normal_(self.embed_column.weight, std=0.1)
        self.encoder = nn.TransformerEncoderLayer(width, 2, 2 * width, 0.0, batch_first=True)
        self.card_head = nn.Linear(width, 1)  # the card's join, or a King's move to a gap
        self.table_head = nn.Linear(width, 2)  # the deal, and the value

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        rows = observations.view(-1, CARDS, FEATURES)
        tokens = self.embed(rows / self.high) + self.embed_column(rows[..., COLUMN].long())
        tokens = self.encoder(tokens)
        moves, (deal, value) = self.card_head(tokens)[..., 0], self.table_head(tokens.mean(1)).T
        kings_to_gaps = moves[:, FIRST_KING:].flip(1).repeat_interleave(COLUMNS, dim=1)
        return torch.cat([moves[:, :FIRST_KING], deal[:, None], kings_to_gaps], dim=1), value


def main() -> None:
    """Train, and compare with `stock-last` on validation deals."""
    options = {"split": "validation", "solver": False, "batch": 250, "workers": 1}
    with tempfile.TemporaryDirectory() as folder:
        train(CONFIG, folder, network=CardTransformer)
        trained = {"trained": f"{folder}:weights=final"}
        print(evaluate(trained, "stock-last", deals=1_000, network=CardTransformer, **options))


if __name__ == "__main__":
    main()
