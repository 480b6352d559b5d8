"""Games as a Minari dataset, for offline reinforcement learning and imitation."""

import shutil
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from scorpion_env import Rules
from scorpion_env._support.checks import InputError
from scorpion_env.wrappers import ActionMaskObservation

from .._support.extras import require
from .games import AgentLike, PlayedGame, Player, as_player, first_winnable

if TYPE_CHECKING:
    from minari import MinariDataset
    from minari.data_collector import EpisodeBuffer

_UNSET_METADATA = "`(code_permalink|author|author_email|eval_env)` is set to None"


def export_minari(
    agent: AgentLike,
    dataset_id: str,
    *,
    deals: int = 1_000,
    split: str = "train",
    rules: Rules | None = None,
    reward: str = "win",
    seed: int = 0,
) -> "MinariDataset":
    """Play the first winnable deals of a split, and store the games as a local Minari dataset.

    Observations are `{"observation", "action_mask"}`, of the kind that the agent plays from. Needs
    the extra `minari`.

    Args:
        agent: Anything that `evaluate` takes as an agent, or `"solver"`.
        dataset_id: Minari's name for the dataset, such as `"scorpion/solver-v0"`.
        deals: How many deals to play, one episode each.
        split: `"train"`, `"validation"` or `"test"`.
        rules: The rules to play by; by default the standard ones.
        reward: `"win"` or `"progress"`.
        seed: The agent's seed.

    Raises:
        ValueError: An argument is bad, or the dataset exists already: none is overwritten.
    """
    minari = require("minari", "minari")
    require("h5py", "minari")
    _unused_folder(dataset_id)
    player = as_player(agent, rules, seed)
    numbers = first_winnable(deals, split, player.rules)
    env = _environment(player, split, reward)
    games = player.play(numbers)
    folder = _unused_folder(dataset_id)  # Again, as the games may have taken hours.
    sight = "saw" if player.sees_hidden else "did not see"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _UNSET_METADATA)
            return minari.create_dataset_from_buffers(
                dataset_id,
                (_replay(env, game) for game in games),
                env=env,
                algorithm_name=player.name,
                description=f"The first {len(games):,} winnable {split} deals under {player.rules}"
                f", played by {player.name}, which {sight} the hidden cards.",
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Minari would load half a dataset as a whole.
        raise


def _unused_folder(dataset_id: str) -> Path:
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage import get_dataset_path

    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise InputError(
            f"a Minari dataset's ID is like 'scorpion/solver-v0', not {dataset_id!r}"
        ) from None
    if (folder := get_dataset_path(dataset_id)).exists():
        raise InputError(f"the Minari dataset {dataset_id} exists already, in {folder}")
    return folder


def _environment(player: Player, split: str, reward: str) -> gym.Env:
    keywords: dict[str, Any] = asdict(player.rules)
    keywords |= {"observation": player.observation, "reveal_hidden": player.reveal_hidden}
    return ActionMaskObservation(gym.make("Scorpion-v0", split=split, reward=reward, **keywords))


def _replay(env: gym.Env, game: PlayedGame) -> "EpisodeBuffer":
    from minari.data_collector import EpisodeBuffer

    options = {"deal": game.deal}
    first_observation, first_info = env.reset(options=options)
    steps = [env.step(action) for action in game.actions]
    observations, rewards, terminations, truncations, infos = map(list, zip(*steps, strict=True))
    return EpisodeBuffer(
        options=options,
        observations=_stack([first_observation, *observations]),
        actions=list(game.actions),
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
        infos=_stack([first_info, *infos]),
    )


def _stack(steps: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {key: np.array([step[key] for step in steps]) for key in steps[0]}
