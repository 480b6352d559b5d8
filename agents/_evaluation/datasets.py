"""Games as a Minari dataset, for offline reinforcement learning and imitation."""

import shutil
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from scorpion_env import Positions, Rules
from scorpion_env._core import SPLITS, InputError, game_of
from scorpion_env.wrappers import ActionMaskObservation, PrivilegedSolverLabels

from .._agents.adapters import AgentLike
from .._agents.agent import TEXT, Actions, Agent
from .._agents.solver import SolverAgent
from .._support.imports import require
from .._support.progress import progress_bar
from .deals import Deals, DealsLike
from .games import Match, Rows, play_games
from .lineup import agent_and_deals
from .suite import ANCHORS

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
    env: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    observation: str | None = None,
    reward: str = "win",
    max_nodes: int | None = 10_000,
    seed: int | None = None,
    network: Callable[..., Any] | None = None,
    progress: bool = True,
) -> "MinariDataset":
    """Play games with an agent, and store them as a local Minari dataset. Needs the extra `minari`.

    Observations are `{"observation", "action_mask"}`, and each step's info has the solver's verdict
    on every action, as from `PrivilegedSolverLabels`. The arguments that are not listed here are
    those of `evaluate`.

    Args:
        agent: Any one agent that `evaluate` takes, or `"solver"`.
        dataset_id: Minari's name for the dataset, such as `"scorpion/solver-v0"`.
        deals: The games, as for `evaluate`; each is one episode.
        split: As for `evaluate`, but `"train"` by default.
        observation: The kind to store, whichever the agent reads. By default it is the agent's own,
            or `cards` for text and the solver. With `moves` the actions are slots.
        reward: `"win"` or `"progress"`.
        max_nodes: The solver's budget for each verdict; None for no limit.

    Raises:
        ValueError: An argument is bad, or the dataset exists already: none is overwritten.
    """
    minari = require("minari", "minari")
    require("h5py", "minari")
    _unused_folder(dataset_id)
    name, agent, games = agent_and_deals(
        agent, deals, split, rules, face_down, seed, "train", network, env=env
    )
    if observation is None:
        in_cards = agent.observation == TEXT or isinstance(agent, SolverAgent)
        observation = "cards" if in_cards else agent.observation
    keywords = {"observation": observation, "reveal_hidden": _revealed(agent), "reward": reward}
    stored, starts = _environment(games, keywords), _reset_options(games)
    labelled = PrivilegedSolverLabels(stored, max_nodes)
    played = play_games(agent, games, match=_InSlots if observation == "moves" else None, name=name)

    def episodes() -> Iterator["EpisodeBuffer"]:
        with progress_bar("verdicts", len(games), "games", progress) as bar:
            for row, options in enumerate(starts):
                yield _replay(labelled, options, played.line(row))
                bar.update()

    (low, high), meaning = _reference_scores(games, reward)
    saw = "saw" if agent.reveal_hidden else "did not see"
    folder = _unused_folder(dataset_id)  # Again, as the games may have taken hours.
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _UNSET_METADATA)
            return minari.create_dataset_from_buffers(
                dataset_id,
                episodes(),
                env=stored,
                algorithm_name=name,
                ref_min_score=low,
                ref_max_score=high,
                description=f"Games on {games.title}, played by {name}, which {saw} the hidden "
                f"cards. The reference scores are {meaning}.",
            )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)  # Minari would load half a dataset as a whole.
        raise


class _InSlots(Match):
    """Games in which only the moves that have a slot are made, whatever the agent reads.

    Of the gaps that look alike only the leftmost has one, so a move to another goes there.
    """

    def ask(self, positions: Positions, rows: Rows) -> Actions:
        chosen = super().ask(positions, rows)
        listed = positions.slot_actions(_revealed(self._agent))
        return np.where(listed <= chosen[:, None], listed, -1).max(axis=1)


def _revealed(agent: Agent) -> bool:
    """Return whether its dataset shows the hidden cards. The solver's shows what a player sees."""
    return agent.reveal_hidden and not isinstance(agent, SolverAgent)


def _reference_scores(games: Deals, reward: str) -> tuple[tuple[float, float], str]:
    """Return the returns that Minari normalises to 0 and 1, and what they are in words."""
    for env, rates in ANCHORS.items():
        if games.split and reward == "win" and game_of(env) == (games.rules, games.face_down):
            return rates, f"the win rates of stock-last and search on {env}, as in the suite"
    return (0.0, 1.0), "0 and 1, as the suite has none for these games and this reward"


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


def _environment(deals: Deals, keywords: dict[str, Any]) -> gym.Env:
    """Make the dataset's environment, which deals the games' split or their listed numbers."""
    keywords |= asdict(deals.rules)
    if deals.face_down is not None:
        keywords["face_down"] = list(deals.face_down)
    if deals.split in SPLITS:
        keywords["split"] = deals.split
    elif deals.numbers:
        keywords["deals"] = list(deals.numbers)
    return ActionMaskObservation(gym.make("Scorpion-v0", **keywords))


def _reset_options(deals: Deals) -> list[dict[str, Any]]:
    if deals.numbers and max(deals.numbers) < 2**63:  # HDF5 holds no larger number.
        return [{"deal": number} for number in deals.numbers]
    if (over := deals.positions().over).any():
        raise InputError(f"{deals.name(int(over.argmax()))} is over, and an episode needs a move")
    return [{"layout": deals.game(row).to_text()} for row in range(len(deals))]


def _replay(env: gym.Env, options: dict[str, Any], line: list[int]) -> "EpisodeBuffer":
    from minari.data_collector import EpisodeBuffer

    first_observation, first_info = env.reset(options=options)
    info, steps, actions = first_info, [], []
    for action in line:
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
