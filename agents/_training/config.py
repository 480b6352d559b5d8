"""Every setting of a training run, with its default and its range."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scorpion_env import Rules
from scorpion_env._core import (
    IDS,
    OBSERVATIONS,
    STANDARD_FACE_DOWN,
    InputError,
    check_face_down,
    game_of,
)

from .._networks.architecture import KINDS, MAX_LAYERS, MAX_WIDTH, Architecture
from .._storage.weights import CUSTOM
from .._support.numbers import read_number, read_whole
from .algorithms import ALGORITHMS
from .deals import first_train_deals, read_deals
from .settings import plain_settings

MAX_POSITIONS = 4_000_000  # that an algorithm may hold in memory at once
SECTION_OF = {name: entry.section for name, entry in ALGORITHMS.items()} | {CUSTOM: "settings"}
_IDLE_KEYWORDS = {"id", "split", "render_mode"}
GAME_KEYS = ("any_card_fills_gap", "deal_only_when_stuck", "face_down")


def _algorithm(value: Any) -> str:
    if (name := str(value).lower()) not in SECTION_OF:
        raise InputError(f"should be {', '.join(map(repr, ALGORITHMS))}, or your own as algorithm=")
    return name


def _device(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", value):
        raise InputError("should be auto, cpu, cuda or cuda:N")
    return value


def _face_down(value: Any) -> tuple[int, ...]:
    counts = value.strip("()").split(",") if isinstance(value, str) else value
    try:
        return check_face_down(None if counts is None else [read_whole(count) for count in counts])
    except (InputError, TypeError):
        raise InputError("should be up to seven counts from 0 to 6, such as [3, 3, 3, 3]") from None


def _split(value: Any) -> str:
    if str(value).lower() != "train":
        raise InputError("should be train, as the other splits measure what was learned")
    return "train"


_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Whole = Annotated[int, BeforeValidator(lambda value: read_whole(value))]
Number = Annotated[float, BeforeValidator(read_number)]
Count = Annotated[Whole, Field(ge=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Share = Annotated[Number, Field(ge=0, le=1)]
Weight = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]


if TYPE_CHECKING:
    _ObservationName = _NetworkKind = str
else:
    _ObservationName, _NetworkKind = Literal[*OBSERVATIONS], Literal[*KINDS]


class Section(BaseModel):
    """A group of settings that admits no other keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="constants")


class Env(Section):
    """The games to learn from. All but `games` are keywords of the environment."""

    id: str | None = None
    games: Annotated[Count, Field(le=65_536)] = 64
    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False
    face_down: Annotated[tuple[int, ...], BeforeValidator(_face_down)] = STANDARD_FACE_DOWN
    winnable_only: bool = True
    split: Annotated[str, BeforeValidator(_split)] = "train"
    deals: Annotated[int | tuple[int, ...] | None, BeforeValidator(read_deals)] = None
    observation: Annotated[_ObservationName, _ANY_CASE] = "cards"
    reveal_hidden: bool = False
    reward: Annotated[Literal["win", "progress"], _ANY_CASE] = "win"
    on_illegal: Annotated[Literal["ignore", "terminate", "raise", "first"] | None, _ANY_CASE] = None
    render_mode: Annotated[Literal["ansi", "rgb_array"] | None, _ANY_CASE] = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_game(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("id") is not None:
            game_of(given["id"])
            return IDS[given["id"]] | given
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        game_of(self.id, self.rules, self.face_down)
        if self.on_illegal == "first" and self.observation != "moves":
            raise InputError("on_illegal first needs the observation moves")
        return self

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
        keywords = self.model_dump(exclude={"games", "deals", *_IDLE_KEYWORDS})
        if self.deals is None:
            return keywords
        del keywords["winnable_only"]
        deals = self.deals
        if isinstance(deals, int):
            deals = first_train_deals(deals, self.winnable_only, self.rules, self.face_down)
        return keywords | {"deals": list(deals)}


class Network(Section):
    """The shape of the network."""

    kind: Annotated[_NetworkKind, _ANY_CASE] = "graph"
    width: Annotated[Whole, Field(ge=6, le=MAX_WIDTH)] = 24
    layers: Annotated[Count, Field(le=MAX_LAYERS)] = 3
    knots: bool = False


class Validation(Section):
    """How often the network plays validation deals, and how many."""

    every: Count = 50_000
    deals: Annotated[Count, Field(le=20_000)] = 1000


class PolicyGradient(Section):
    """What `ppo` and `coach` have in common."""

    rollout: Count = 32
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    clip_range: Positive = 0.2
    entropy: Weight = 0.01
    final_entropy: Weight = 0.0
    value_weight: Weight = 0.5
    max_grad_norm: Positive | None = 0.5


class Ppo(PolicyGradient):
    """MaskablePPO."""

    batch_size: Annotated[Whole, Field(ge=2)] = 256
    epochs: Count = 2


class Dqn(Section):
    """DQN with masks."""

    buffer_size: Annotated[Count, Field(le=MAX_POSITIONS)] = 50_000
    learning_starts: Annotated[Whole, Field(ge=0)] = 2000
    batch_size: Annotated[Count, Field(le=65_536)] = 128
    updates: Count = 1
    target_every: Count = 2000
    lookahead: Annotated[Count, Field(le=300)] = 5
    gamma: Share = 0.99
    exploration_share: Annotated[Share, Field(gt=0)] = 0.3
    final_epsilon: Share = 0.05
    max_grad_norm: Positive = 10.0


class Labelled(PolicyGradient):
    """The section `coach`: the solver-labelled loss of `teacher` and `reinforce`."""

    max_nodes: Annotated[Whole, Field(ge=0, le=16_000)] = 5000
    draws: Annotated[Count, Field(le=1000)] = 1
    label_weight: Weight = 1.0
    easy_share: Annotated[Share, Field(gt=0)] = 1.0
    bfloat16: bool = False


class Config(Section):
    """A whole training run."""

    algorithm: Annotated[str, BeforeValidator(_algorithm)]
    steps: Count
    seed: Seed = 0
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=100)] | None = None
    device: Annotated[str, BeforeValidator(_device)] = "auto"
    threads: Annotated[Count, Field(le=1024)] = 1
    start_from: str | None = None
    learning_rate: Annotated[Positive, Field(le=1)] = 1e-3
    final_learning_rate: Share = 0.0
    checkpoint_every: Count = 50_000
    validation: Validation = Validation()
    env: Env = Env()
    network: Network = Network()
    ppo: Ppo = Ppo()
    dqn: Dqn = Dqn()
    coach: Labelled = Labelled()
    settings: Annotated[dict[str, Any], BeforeValidator(plain_settings)] = {}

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
        unused["env"] = _IDLE_KEYWORDS | ({"winnable_only"} if self.env.lists_deals else set())
        if self.network.kind == CUSTOM:
            unused["network"] = set(Network.model_fields) - {"kind"}
        return self.model_dump(mode="json", exclude=unused)

    def _other_sections(self) -> set[str]:
        given = self.model_fields_set if self.algorithm == CUSTOM else set()
        return set(SECTION_OF.values()) - {SECTION_OF[self.algorithm]} - given

    @model_validator(mode="after")
    def _check_general(self) -> Self:
        if unused := sorted(self._other_sections() & self.model_fields_set):
            raise InputError(
                f"the section {unused[0]!r} does not apply to the algorithm {self.algorithm}, "
                f"whose section is {SECTION_OF[self.algorithm]!r}"
            )
        if self.seeds and len(set(self.seeds)) < len(self.seeds):
            raise InputError("seeds names a seed twice")
        if self.env.observation not in (reads := KINDS[self.network.kind]):
            raise InputError(f"network.kind {self.network.kind} needs env.observation {reads[0]}")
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
        if section == "coach" and self.env.reward != "win":
            raise InputError(f"{self.algorithm} needs env.reward win")
        if self.algorithm == "teacher" and self.coach.max_nodes == 0:
            raise InputError("teacher learns from the solver, so coach.max_nodes cannot be 0")
        return self
