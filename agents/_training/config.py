"""Every setting of a training run, with its default and its range."""

import re
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scorpion_env import Rules
from scorpion_env._support.checks import InputError

from .._networks.architecture import MAX_LAYERS, MAX_WIDTH, Architecture

MAX_POSITIONS = 4_000_000  # that a learner may hold in memory at once


def _decimal(value: Any) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise InputError("should be a number")
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise InputError("should be a number, written like 0.5, 3e-4 or 1_000_000") from None
    if not number.is_finite() or number.copy_abs() > 10**18:
        raise InputError("should be a finite number of ordinary size")
    return number


def _real(value: Any) -> float:
    return float(_decimal(value))


def _whole(value: Any) -> int:
    number = _decimal(value)
    if number != number.to_integral_value():
        raise InputError("should be a whole number")
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value):
        raise InputError("could be read two ways; group thousands as in 1_000")
    return int(number)


def _device(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", value):
        raise InputError("should be auto, cpu, cuda or cuda:N")
    return value


_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Whole = Annotated[int, BeforeValidator(_whole)]
Number = Annotated[float, BeforeValidator(_real)]
Count = Annotated[Whole, Field(ge=1)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Share = Annotated[Number, Field(ge=0, le=1)]
Weight = Annotated[Number, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]


class Section(BaseModel):
    """A group of settings that admits no other keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Env(Section):
    """The games to learn from. All but `games` are keywords of the environment."""

    games: Annotated[Count, Field(le=65_536)] = 64
    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False
    winnable_only: bool = True
    observation: Annotated[Literal["cards", "grid"], _ANY_CASE] = "cards"
    reward: Annotated[Literal["win", "progress"], _ANY_CASE] = "win"

    @property
    def rules(self) -> Rules:
        return Rules(
            any_card_fills_gap=self.any_card_fills_gap,
            deal_only_when_stuck=self.deal_only_when_stuck,
        )

    @property
    def keywords(self) -> dict[str, Any]:
        return self.model_dump(exclude={"games"})


class Network(Section):
    """The shape of the network."""

    kind: Annotated[Literal["graph", "mlp"], _ANY_CASE] = "graph"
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
    max_grad_norm: Positive = 0.5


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


class Coach(PolicyGradient):
    """Learning with the solver looking on: the algorithms `teacher` and `reinforce`."""

    max_nodes: Annotated[Whole, Field(ge=0, le=16_000)] = 5000
    draws: Annotated[Count, Field(le=1000)] = 1
    label_weight: Weight = 1.0
    easy_share: Annotated[Share, Field(gt=0)] = 1.0
    bfloat16: bool = False


SECTION_OF = {"ppo": "ppo", "dqn": "dqn", "teacher": "coach", "reinforce": "coach"}


class Config(Section):
    """A whole training run."""

    algorithm: Annotated[Literal["ppo", "dqn", "teacher", "reinforce"], _ANY_CASE]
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
    coach: Coach = Coach()

    @property
    def architecture(self) -> Architecture:
        return Architecture(
            kind=self.network.kind,
            width=self.network.width,
            layers=self.network.layers,
            observation=self.env.observation,
            rules=self.env.rules,
            knots=self.network.knots,
        )

    def resolved(self) -> dict[str, Any]:
        """Every setting that applies, defaults included, as plain data."""
        return self.model_dump(exclude=self._other_sections())

    def _other_sections(self) -> set[str]:
        return set(SECTION_OF.values()) - {SECTION_OF[self.algorithm]}

    @model_validator(mode="after")
    def _check_general(self) -> Self:
        if unused := sorted(self._other_sections() & self.model_fields_set):
            raise InputError(
                f"the section {unused[0]!r} does not apply to the algorithm {self.algorithm}, "
                f"whose section is {SECTION_OF[self.algorithm]!r}"
            )
        if self.seeds and len(set(self.seeds)) < len(self.seeds):
            raise InputError("seeds names a seed twice")
        if self.network.kind == "graph" and self.env.observation != "cards":
            raise InputError("network.kind graph needs env.observation cards")
        return self

    @model_validator(mode="after")
    def _check_algorithm(self) -> Self:
        section = SECTION_OF[self.algorithm]
        if section == "dqn":
            return self
        positions = self.env.games * getattr(self, section).rollout
        size = f"env.games × {section}.rollout, which is {positions:,}"
        if positions > MAX_POSITIONS:
            raise InputError(f"{size}, may be at most {MAX_POSITIONS:,}")
        if section == "ppo" and positions % self.ppo.batch_size:
            raise InputError(f"ppo.batch_size {self.ppo.batch_size} must divide {size}")
        if section == "coach" and (self.network.kind, self.env.reward) != ("graph", "win"):
            raise InputError(f"{self.algorithm} needs network.kind graph and env.reward win")
        if self.algorithm == "teacher" and self.coach.max_nodes == 0:
            raise InputError("teacher learns from the solver, so coach.max_nodes cannot be 0")
        return self
