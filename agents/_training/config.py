"""Every setting of a training run, with its default, its range and its meaning.

The tables of docs/configs.md are made from these fields: `python tests/config_tables.py`.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic.fields import FieldInfo

from scorpion_env import Rules
from scorpion_env._core import (
    IDS,
    OBSERVATIONS,
    STANDARD_FACE_DOWN,
    InputError,
    check_face_down,
    game_of,
)

from .._networks.architecture import CUSTOM, KINDS, MAX_LAYERS, MAX_WIDTH, Architecture
from .._support.numbers import read_number, read_whole
from .algorithms import ALGORITHMS
from .deals import first_train_deals, read_deals

MAX_POSITIONS = 4_000_000  # that an algorithm may hold in memory at once
SECTION_OF = {name: entry.section for name, entry in ALGORITHMS.items()} | {CUSTOM: "settings"}
GAME_KEYS = ("any_card_fills_gap", "deal_only_when_stuck", "face_down")  # what an ID stands for
_UNSTORED = {"id", "split", "render_mode"}

if TYPE_CHECKING:
    _Id = str
    _Observation = str
    _Kind = str
else:
    _Id, _Observation, _Kind = Literal[*IDS], Literal[*OBSERVATIONS], Literal[*KINDS]

_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Whole = Annotated[int, BeforeValidator(lambda value: read_whole(value))]
Number = Annotated[float, BeforeValidator(read_number)]
Count = Annotated[Whole, Field(ge=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Share = Annotated[Number, Field(ge=0, le=1)]
Weight = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]


class Section(BaseModel):
    """A group of settings that admits no other keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, ser_json_inf_nan="constants", use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _allow_a_bare_heading(cls, given: Any) -> Any:
        return {} if given is None else given


class Env(Section):
    """The games to learn from."""

    id: _Id | None = None
    """The game by its ID, such as `Wasp-v0`, in place of the next three keys. `env: Wasp-v0` is
    short for it."""
    any_card_fills_gap: bool = False
    """Any card may move to a gap, as in Wasp."""
    deal_only_when_stuck: bool = False
    """The stock may be dealt only when no other move is legal."""
    face_down: tuple[int, ...] = STANDARD_FACE_DOWN
    """The face-down pattern, also of validation. The weights play any other too."""
    games: Annotated[Count, Field(le=65_536)] = 64
    """Games played side by side."""
    winnable_only: bool = True
    """Train only on deals that can be won."""
    split: Annotated[Literal["train"], _ANY_CASE] = "train"
    """No other is allowed, as the other splits measure what was learned."""
    deals: Annotated[int | tuple[int, ...] | None, BeforeValidator(read_deals)] = None
    """Train on these alone: a count, a list or a file."""
    observation: Annotated[_Observation, _ANY_CASE] = "cards"
    """Or `moves`, `grid` or `compact`, if the network's kind reads it."""
    reveal_hidden: bool = False
    """Show the network the hidden cards. Every result then says that it sees them."""
    reward: Annotated[Literal["win", "progress"], _ANY_CASE] = "win"
    """Or `progress`, but not for `teacher` and `reinforce`."""
    on_illegal: Annotated[Literal["ignore", "terminate", "raise", "first"] | None, _ANY_CASE] = None
    """What an illegal action does in `run.envs`: `ignore`, `terminate`, `raise` or, with `moves`,
    `first`. By default it is the environment's own choice."""
    render_mode: Annotated[Literal["ansi", "rgb_array"] | None, _ANY_CASE] = None
    """Accepted, so that an environment's keywords can be pasted here. Training draws nothing."""

    @property
    def rules(self) -> Rules:
        return Rules(
            any_card_fills_gap=self.any_card_fills_gap,
            deal_only_when_stuck=self.deal_only_when_stuck,
        )

    @property
    def lists_deals(self) -> bool:
        return isinstance(self.deals, tuple)

    @property
    def keywords(self) -> dict[str, Any]:
        """What to make the environment with: either `winnable_only`, or `deals` as numbers."""
        keywords = self.model_dump(exclude={"games", "deals", *_UNSTORED})
        if (deals := self.deals) is None:
            return keywords
        del keywords["winnable_only"]
        if isinstance(deals, int):
            deals = first_train_deals(deals, self.winnable_only, self.rules, self.face_down)
        return keywords | {"deals": list(deals)}

    @field_validator("face_down", mode="before")
    @classmethod
    def _read_counts(cls, value: Any) -> tuple[int, ...]:
        counts = value.strip("()").split(",") if isinstance(value, str) else value
        try:
            return check_face_down(None if counts is None else [read_whole(n) for n in counts])
        except (InputError, TypeError):
            raise InputError("should be up to seven counts from 0 to 6, as in [3, 3, 3]") from None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_game(cls, given: Any) -> Any:
        return IDS.get(str(given.get("id")), {}) | given if isinstance(given, dict) else given


class Network(Section):
    """The shape of the network."""

    kind: Annotated[_Kind, _ANY_CASE] = "graph"
    """`graph`, the graph neural network over `cards`; `slots`, one small network shared by the
    slots of `moves`; `graph-slots`, the sum of those two, over `cards`; or `mlp`, over any
    observation. A run with your own network records `custom`."""
    width: Annotated[Whole, Field(ge=6, le=MAX_WIDTH)] = 24
    """Numbers for each card or slot, or units in each layer of the MLP."""
    layers: Annotated[Count, Field(le=MAX_LAYERS)] = 3
    """Rounds of message passing; for `slots`, rounds in which each slot sees the sum of all; or the
    MLP's hidden layers."""
    knots: bool = False
    """The two graph kinds also read the features of knots. The others ignore it."""


class Validation(Section):
    """How often the network plays validation deals, and how many."""

    every: Count = 50_000
    """Steps between validations. There is also one at the start and one at the end."""
    deals: Annotated[Count, Field(le=20_000)] = 1000
    """The first so many winnable validation deals are played."""


class PolicyGradient(Section):
    """What the sections `ppo` and `coach` have in common."""

    rollout: Count = 32
    """Steps of each game in a round."""
    gamma: Share = 1.0
    """The discount. Use less where positions can repeat."""
    gae_lambda: Share = 0.9
    """λ of the returns."""
    clip_range: Positive = 0.2
    """How far an action's probability may move from that at which it was played."""
    entropy: Weight = 0.01
    """The weight of the entropy bonus at the start."""
    final_entropy: Weight = 0.0
    """That weight at the end."""
    value_weight: Weight = 0.5
    """The weight of the value loss."""
    max_grad_norm: Positive | None = 0.5
    """Gradients are clipped to this length, or not at all if it is `null`."""


class Ppo(PolicyGradient):
    """The section of `native-ppo` and `ppo`."""

    batch_size: Annotated[Whole, Field(ge=2)] = 256
    """Positions in an update. It must divide `env.games` × `ppo.rollout`."""
    epochs: Count = 2
    """Passes over each rollout."""
    muon: bool = False
    """`native-ppo` trains the stacked layers of our networks with Muon, and the rest with Adam."""


class Dqn(Section):
    """The section of `dqn`."""

    buffer_size: Annotated[Count, Field(le=MAX_POSITIONS)] = 50_000
    """Positions in the replay buffer, about 150 bytes each, as it holds them as `compact`."""
    learning_starts: Annotated[Whole, Field(ge=0)] = 2000
    """Steps before the first update."""
    batch_size: Annotated[Count, Field(le=65_536)] = 128
    """Positions in an update."""
    updates: Count = 1
    """Updates after each step of all the games."""
    target_every: Count = 2000
    """Steps between copies to the target network."""
    lookahead: Annotated[Count, Field(le=300)] = 5
    """Steps of real reward in a target."""
    gamma: Share = 0.99
    """The discount."""
    exploration_share: Annotated[Share, Field(gt=0)] = 0.3
    """The share of the run over which ε falls from 1."""
    final_epsilon: Share = 0.05
    """Where ε then stays."""
    max_grad_norm: Positive = 10.0
    """Gradients are clipped to this length."""


class Labelled(PolicyGradient):
    """The section `coach`: the solver-labelled loss of `teacher` and `reinforce`."""

    max_nodes: Annotated[Whole, Field(ge=0, le=16_000)] = 5000
    """The solver's budget for a label. An undecided move counts as safe. With 0 there are no
    labels, and `reinforce` is plain PPO."""
    draws: Annotated[Count, Field(le=1000)] = 1
    """A label is the mean over this many winnable layouts, the real one among them. More give less
    noise and cost more solving."""
    label_weight: Weight = 1.0
    """The weight of a side task: predicting every legal move's label."""
    easy_share: Annotated[Share, Field(gt=0)] = 1.0
    """Of the positions in which no move could lose, the share that is learned from. Each is
    weighted up to match."""
    bfloat16: bool = False
    """On a GPU, compute in bfloat16."""


class WaspValueSettings(Section):
    """What `wasp-value` reads in the section `settings`."""

    td_lambda: Share = 0.7
    """λ of the returns."""
    epsilon: Share = 0.03
    """The probability of a random move after a line."""
    rounds_kept: Count = 12
    """Rounds of games in the replay buffer."""
    reuse: Count = 4
    """How often a position is learned from, on average."""
    batch_size: Count = 512
    """Positions in an update."""
    weight_decay: Weight = 0.02
    """That of AdamW."""


class Config(Section):
    """A whole training run."""

    algorithm: str
    """`native-ppo`, `ppo`, `dqn`, `teacher`, `reinforce` or `wasp-value`. Leave it out when you
    pass your own, and the run records `custom`."""
    steps: Count
    """Moves to play over all games, rounded up to a whole round."""
    seed: Seed = 0
    """Fixes the first weights, the deals and all exploration."""
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=100)] | None = None
    """A list, in place of `seed`: one run for each, in `seed-N/`."""
    device: str = "auto"
    """`cpu`, `cuda` or `cuda:N`; `auto` is CUDA where torch finds it."""
    threads: Annotated[Count, Field(le=1024)] = 1
    """Torch's CPU threads. More suit a large network on idle cores, and are very slow on busy ones.
    The graph layers use all cores in any case, with the same result on any number."""
    start_from: str | None = None
    """The folder of a finished run whose best weights to start from, or `network` for the shipped
    ones: of width 36, with 6 layers and `knots`, or with 4 and none. A graph network may gain
    layers and `knots`."""
    learning_rate: Annotated[Positive, Field(le=1)] = 1e-3
    """At the start."""
    final_learning_rate: Share = 0.0
    """At the end. It moves in a straight line."""
    checkpoint_every: Count = 50_000
    """Steps between checkpoints."""
    validation: Validation = Validation()
    env: Env = Env()
    network: Network = Network()
    ppo: Ppo = Ppo()
    dqn: Dqn = Dqn()
    coach: Labelled = Labelled()
    settings: dict[str, Any] = {}
    """Any plain values, for your own algorithm or for `wasp-value`."""

    @property
    def architecture(self) -> Architecture:
        env = self.env
        if self.network.kind == CUSTOM:
            return Architecture(CUSTOM, 0, 0, env.observation, env.rules, False, env.reveal_hidden)
        return Architecture(
            kind=self.network.kind,
            width=self.network.width,
            layers=self.network.layers,
            observation=env.observation,
            rules=env.rules,
            reveal_hidden=env.reveal_hidden,
            knots=self.network.knots and self.network.kind.startswith("graph"),
        )

    def resolved(self) -> dict[str, Any]:
        """Return every setting that applies, defaults included, as plain data."""
        unused: dict[str, Any] = dict.fromkeys(self._other_sections(), True)
        unused["env"] = _UNSTORED | ({"winnable_only"} if self.env.lists_deals else set())
        if self.network.kind == CUSTOM:
            unused["network"] = set(Network.model_fields) - {"kind"}
        return self.model_dump(mode="json", exclude=unused)

    def _other_sections(self) -> set[str]:
        given = self.model_fields_set if self.algorithm == CUSTOM else set()
        return set(SECTION_OF.values()) - {SECTION_OF[self.algorithm]} - given

    @field_validator("algorithm")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name.lower() not in SECTION_OF:
            raise InputError(f"should be {', '.join(ALGORITHMS)}, or your own as algorithm=")
        return name.lower()

    @field_validator("device")
    @classmethod
    def _check_device(cls, name: str) -> str:
        if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
            raise InputError("should be auto, cpu, cuda or cuda:N")
        return name

    @field_validator("settings", mode="before")
    @classmethod
    def _read_settings(cls, given: Any) -> Any:
        return {} if given is None else _plain(given)

    @model_validator(mode="after")
    def _check_general(self) -> Self:
        game_of(self.env.id, self.env.rules, self.env.face_down)
        if unused := sorted(self._other_sections() & self.model_fields_set):
            raise InputError(
                f"the section {unused[0]!r} does not apply to the algorithm {self.algorithm}, "
                f"whose section is {SECTION_OF[self.algorithm]!r}"
            )
        if self.seeds and len(set(self.seeds)) < len(self.seeds):
            raise InputError("seeds names a seed twice")
        if self.env.observation not in (reads := KINDS[self.network.kind]):
            raise InputError(f"network.kind {self.network.kind} needs env.observation {reads[0]}")
        if self.env.on_illegal == "first" and self.env.observation != "moves":
            raise InputError("env.on_illegal first needs env.observation moves")
        return self

    @model_validator(mode="after")
    def _check_algorithm(self) -> Self:
        section = SECTION_OF[self.algorithm]
        if section not in ("ppo", "coach"):
            return self
        positions = self.env.games * getattr(self, section).rollout
        size = f"env.games × {section}.rollout, which is {positions:,}"
        if positions > MAX_POSITIONS:
            raise InputError(f"{size}, may be at most {MAX_POSITIONS:,}")
        if section == "ppo" and positions % self.ppo.batch_size:
            raise InputError(f"ppo.batch_size {self.ppo.batch_size} must divide {size}")
        if self.algorithm == "ppo" and self.ppo.muon:
            raise InputError("ppo.muon needs the algorithm native-ppo")
        if section == "coach" and self.env.reward != "win":
            raise InputError(f"{self.algorithm} needs env.reward win")
        if self.algorithm == "teacher" and self.coach.max_nodes == 0:
            raise InputError("teacher learns from the solver, so coach.max_nodes cannot be 0")
        return self


def fields_of(section: type[Section]) -> Iterator[tuple[tuple[str, ...], FieldInfo]]:
    """Yield every field with its keys, those of inner sections too."""
    for name, field in section.model_fields.items():
        yield (name,), field
        if isinstance(field.default, Section):
            yield from (((name, *keys), inner) for keys, inner in fields_of(type(field.default)))


def _plain(value: Any) -> Any:
    """Return a value of `settings` as it will read back from the run's config file."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise InputError("should have text for every key")
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not isinstance(value, bool | int | float | None) or value != value:
        raise InputError(f"should hold only numbers, text, flags and lists, not {value!r:.40}")
    return value
