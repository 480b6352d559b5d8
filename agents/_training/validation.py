"""Play the network that is being trained on validation deals, just as it will play once saved."""

import dataclasses
import functools

from torch import nn

from scorpion_env import Positions, Rules
from scorpion_env._core import SPLITS, STANDARD_FACE_DOWN, InputError

from .._agents.modules import TorchAgent, module_of
from .._agents.trained import WASP_VALUE, WaspValueAgent
from .._evaluation.deals import Deals, choose_deals
from .._evaluation.games import play_games
from .._evaluation.winnable import first_winnable
from .._networks.custom import arrays_of
from .._networks.modules import device_of
from .._storage.weights import Weights
from .config import Config

_WASP_NODES = 20_000
_BATCH = 1000  # games side by side


def validation_deals(config: Config) -> Deals:
    return _validation_deals(config.validation.deals, config.env.rules, config.env.face_down)


@functools.lru_cache(maxsize=1)
def _validation_deals(count: int, rules: Rules, face_down: tuple[int, ...]) -> Deals:
    if rules.any_card_fills_gap and face_down != STANDARD_FACE_DOWN:
        numbers = _quickly_won(count, rules, face_down)
    else:
        numbers = first_winnable("validation", count, rules, face_down).tolist()
    pattern = "" if face_down == STANDARD_FACE_DOWN else f" with env.face_down {list(face_down)}"
    if not numbers:
        raise InputError(
            f"no validation deal can be won{pattern}, and validation plays only winnable deals, "
            "whatever env.winnable_only says; hide fewer cards"
        )
    if len(numbers) < count:
        raise InputError(
            f"validation.deals is too large: the validation split has {len(numbers):,} winnable "
            f"deals under these rules{pattern}, not {count:,}"
        )
    return choose_deals(numbers, None, rules, face_down)


def _quickly_won(count: int, rules: Rules, face_down: tuple[int, ...]) -> list[int]:
    """Return validation deals that the solver wins quickly: under Wasp some take it hours."""
    numbers: list[int] = []
    left = SPLITS["validation"]
    while left and (missing := count - len(numbers)):
        tried, left = left[:missing], left[missing:]
        verdicts = Positions.from_deals(tried, rules, face_down).solve(_WASP_NODES)
        numbers += [deal for deal, verdict in zip(tried, verdicts, strict=True) if verdict == 1]
    return numbers


def validated_weights(config: Config, network: nn.Module, steps: int) -> Weights:
    """Return the network's present weights, with the number of validation deals that they win."""
    deals = validation_deals(config)
    weights = Weights(
        config.architecture,
        arrays_of(network, config.architecture),
        config.algorithm,
        steps,
        wins=0,
        deals=len(deals),
        face_down=config.env.face_down,
        reveal_hidden=config.env.reveal_hidden,
    ).as_stored()
    if not weights.is_custom:  # Ours are rounded when they are stored.
        network = module_of(weights).to(device_of(network))
    is_value = config.algorithm == WASP_VALUE
    agent = WaspValueAgent(weights) if is_value else TorchAgent(weights, lambda: network)
    return dataclasses.replace(weights, wins=int(play_games(agent, deals, _BATCH).won.sum()))
