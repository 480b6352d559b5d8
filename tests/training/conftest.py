import numpy as np
import pytest

from scorpion_env import Game, observe

TINY = """\
algorithm: {algorithm}
steps: 256
threads: 1
device: cpu
checkpoint_every: 64
validation: {{every: 128, deals: 8}}
env: {{games: 8}}
network: {{width: 6, layers: 1}}
"""
SECTIONS = {
    "native-ppo": "ppo: {rollout: 8, batch_size: 32, epochs: 1}",
    "ppo": "ppo: {rollout: 8, batch_size: 32, epochs: 1}",
    "dqn": "dqn: {buffer_size: 500, learning_starts: 32, batch_size: 8, target_every: 64}",
    "teacher": "coach: {rollout: 8}",
    "reinforce": "coach: {rollout: 8}",
}


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    """The path of a config that trains an algorithm in a moment."""
    folder = tmp_path_factory.mktemp("configs")

    def write(algorithm="ppo"):
        path = folder / f"{algorithm}.yaml"
        path.write_text(TINY.format(algorithm=algorithm) + SECTIONS[algorithm])
        return path

    return write


@pytest.fixture(scope="session")
def positions():
    """Games from all along random play, with their observations and masks."""

    def play(rules, deals=range(120_001, 120_007), kind="cards"):
        random, games = np.random.default_rng(0), []
        for deal in deals:
            game = Game.from_deal(deal, rules)
            while not game.over and game.moves < 40:
                games.append(game.copy())
                game.play(int(random.choice(game.legal_actions())))
        masks = np.zeros((len(games), 413 if rules.any_card_fills_gap else 77), bool)
        for mask, game in zip(masks, games, strict=True):
            mask[game.legal_actions()] = True
        return games, np.array([observe(game, kind) for game in games]), masks

    return play
