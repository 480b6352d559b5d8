"""The wrapper that plays the game in words."""

from dataclasses import asdict
from typing import Any, NoReturn, SupportsFloat

import gymnasium as gym
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector.utils import create_shared_memory

from .._game.game import Game
from .._game.parse_move import LONGEST_ANSWER
from .._support.checks import InputError
from .single import ScorpionEnv
from .text_view import CHARACTERS, LONGEST_VIEW, TextOptions, game_text

_REFUSED = -1


class _Texts(spaces.Text):
    """`AsyncVectorEnv` reads a text from shared memory only once, before any has been written."""


@create_shared_memory.register(_Texts)
def _refuse_shared_memory(space: _Texts, *arguments: Any, **keywords: Any) -> NoReturn:
    raise InputError('TextGame needs vector_kwargs={"shared_memory": False} in an "async" batch')


class TextGame(gym.Wrapper[str, str, Any, int], RecordConstructorArgs):
    """Observe the game as text, and move in words.

    The first text of an episode gives the rules, and each gives the table and the legal moves. A
    reply is read by `Game.parse_move`. One that cannot be read or played is *refused*: it counts as
    an illegal action under the environment's `on_illegal`, and the next text says why. After a
    step, `info["action"]` is the action that was read, or -1 for a refused reply.

    Args:
        env: A single Scorpion environment.
        legal_moves: `"listed"` in the order of the actions, `"shuffled"` or `"omitted"`.
        repeat_rules: Give the rules in every text, for a policy that keeps no history.
        refusal_penalty: What is subtracted from the reward at each refused reply.
        max_refusals: The game is lost at this many refused replies. By default there is no limit.

    Example:
        >>> env = TextGame(gym.make("Scorpion-v0"))
        >>> text, info = env.reset(options={"deal": 37})
        >>> text, reward, terminated, truncated, info = env.step("nine of hearts onto the ten")
        >>> info["moves"]
        1
    """

    env: gym.Env[Any, Any]
    _options = TextOptions()  # Older pickles have neither of these.
    _refusals = 0

    def __init__(
        self,
        env: gym.Env,
        *,
        legal_moves: str = "listed",
        repeat_rules: bool = False,
        refusal_penalty: float = 0.0,
        max_refusals: int | None = None,
    ) -> None:
        self._options = TextOptions(legal_moves, repeat_rules, refusal_penalty, max_refusals)
        chosen = asdict(self._options).items() - asdict(TextOptions()).items()
        RecordConstructorArgs.__init__(self, **dict(sorted(chosen)))
        if not isinstance(scorpion := getattr(env, "unwrapped", None), ScorpionEnv):
            raise InputError(
                f"TextGame wraps a single Scorpion environment, not {env}; for a batch, give it to "
                'gym.make_vec in `wrappers`, with vectorization_mode="sync"'
            )
        if scorpion._settings.slots:
            raise InputError("TextGame cannot wrap observation='moves', whose actions are slots")
        if env.action_space != scorpion.action_space:
            raise InputError("TextGame must lie inside any wrapper that changes the actions")
        gym.Wrapper.__init__(self, env)
        self.observation_space = _Texts(LONGEST_VIEW, charset=CHARACTERS)
        self.action_space = spaces.Text(LONGEST_ANSWER, min_length=0, charset=CHARACTERS + "♣♦♥♠→")
        self._scorpion = scorpion
        self._introduced: Game | None = None  # the game whose rules have been given

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Reset the environment. The text begins with the rules."""
        _, info = self.env.reset(seed=seed, options=options)
        return self._text("", False), info

    def step(self, action: str) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play a reply. Anything but a string raises `ValueError`."""
        if not isinstance(action, str):
            raise InputError(f"TextGame takes a move in words, not {type(action).__name__}")
        game, refusal = self._scorpion.game, ""
        if game is self._introduced and self._refusals == self._options.max_refusals:
            raise gym.error.ResetNeeded("the game was lost at max_refusals: call reset()")
        try:
            move = game.parse_move(action)
        except InputError as error:
            # The environment and its wrappers must count this step, so they get an illegal one.
            legal, refusal = game.legal_actions(), str(error)
            move = min(set(range(len(legal) + 1)) - set(legal))
        try:
            _, reward, terminated, truncated, info = self.env.step(move)
        except InputError:
            if refusal:
                raise InputError(f"the reply cannot be played: {refusal}") from None
            raise
        info["action"] = _REFUSED if refusal or self._scorpion.game is not game else move
        if info["illegal_action"]:
            self._refusals += 1
            reward = float(reward) - self._options.refusal_penalty
            terminated = terminated or self._refusals == self._options.max_refusals
        text = self._text(refusal if info["illegal_action"] else "", terminated)
        return text, reward, terminated, truncated, info

    def _text(self, refusal: str, terminated: bool) -> str:
        game = self._scorpion.game
        if first := game is not self._introduced:
            self._introduced, self._refusals = game, 0
        return game_text(
            game,
            self._options,
            first=first,
            refusal=refusal,
            refusals=self._refusals,
            forfeited=terminated,
            reveal_hidden=self._scorpion._settings.reveal_hidden,
        )
