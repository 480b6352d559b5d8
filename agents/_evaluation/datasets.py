"""Games as a Minari dataset, for offline reinforcement learning and imitation."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from scorpion_env import Rules
from scorpion_env._core import SPLITS, STANDARD_FACE_DOWN, InputError
from scorpion_env.wrappers import ActionMaskObservation

from .._agents.agent import TEXT
from .._support.extras import require
from .deals import Deals, DealsLike
from .games import PlayedGame, play_games
from .lineup import player_and_deals
from .players import AgentLike, Player

if TYPE_CHECKING:
    from minari import MinariDataset
    from minari.data_collector import EpisodeBuffer

_UNSET_METADATA = "`(code_permalink|author|author_email|eval_env)` is set to None"


def export_minari(
    agent: AgentLike,
    dataset_id: str,
    *,
    deals: DealsLike = 1_000,
    split: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    reward: str = "win",
    seed: int = 0,
    network: Callable[..., Any] | None = None,
) -> "MinariDataset":
    """Play games with an agent, and store them as a local Minari dataset.

    Observations are `{"observation", "action_mask"}`, of the kind that the agent plays from, or
    `cards` if that is text. With `moves` the actions are slots. Needs the extra `minari`.

    Args:
        agent: Anything that `evaluate` takes as an agent, or `"solver"`.
        dataset_id: Minari's name for the dataset, such as `"scorpion/solver-v0"`.
        deals: The games, as for `evaluate`; each is one episode.
        split: As for `evaluate`, but `"train"` by default.
        rules: As for `evaluate`.
        face_down: As for `evaluate`.
        reward: `"win"` or `"progress"`.
        seed: The agent's seed, and that of fresh deals.
        network: As for `evaluate`.

    Raises:
        ValueError: An argument is bad, or the dataset exists already: none is overwritten.
    """
    minari = require("minari", "minari")
    require("h5py", "minari")
    _unused_folder(dataset_id)
    player, chosen = player_and_deals(agent, deals, split, rules, face_down, seed, "train", network)
    env = _environment(player, chosen, reward)
    starts = _reset_options(chosen)
    games = list(zip(starts, play_games(player, chosen), strict=True))
    folder = _unused_folder(dataset_id)  # Again, as the games may have taken hours.
    saw = "saw" if player.sees_hidden else "did not see"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _UNSET_METADATA)
            return minari.create_dataset_from_buffers(
                dataset_id,
                (_replay(env, game) for game in games),
                env=env,
                algorithm_name=player.name,
                description=f"Games on {chosen.title}, played by {player.name}, which {saw} the "
                "hidden cards.",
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


def _environment(player: Player, deals: Deals, reward: str) -> gym.Env:
    """Make the dataset's environment, which deals the games' split or their listed numbers."""
    keywords: dict[str, Any] = asdict(player.rules) | {"reveal_hidden": player.reveal_hidden}
    keywords["observation"] = "cards" if player.observation == TEXT else player.observation
    if deals.face_down not in (None, STANDARD_FACE_DOWN):
        keywords["face_down"] = deals.face_down
    if deals.split in SPLITS:
        keywords["split"] = deals.split
    elif deals.numbers:
        keywords["deals"] = list(deals.numbers)
    return ActionMaskObservation(gym.make("Scorpion-v0", reward=reward, **keywords))


def _reset_options(deals: Deals) -> list[dict[str, Any]]:
    if deals.numbers and max(deals.numbers) < 2**63:  # HDF5 holds no larger number.
        return [{"deal": number} for number in deals.numbers]
    if (over := deals.positions().over).any():
        raise InputError(f"{deals.name(int(over.argmax()))} is over, and an episode needs a move")
    return [{"layout": deals.game(row).to_text()} for row in range(len(deals))]


def _replay(env: gym.Env, played: tuple[dict[str, Any], PlayedGame]) -> "EpisodeBuffer":
    from minari.data_collector import EpisodeBuffer

    options, game = played
    first_observation, first_info = env.reset(options=options)
    info, steps, actions = first_info, [], []
    for action in game.actions:
        in_slots = info.get("slot_actions")
        actions.append(action if in_slots is None else in_slots.tolist().index(action))
        steps.append(env.step(actions[-1]))
        info = steps[-1][-1]
    observations, rewards, terminations, truncations, infos = map(list, zip(*steps, strict=True))
    return EpisodeBuffer(
        options=options,
        observations=_stack([first_observation, *observations]),
        actions=actions,
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
        infos=_stack([first_info, *infos]),
    )


def _stack(steps: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {key: np.array([step[key] for step in steps]) for key in steps[0]}
