"""The wrapper that plays the game in words."""

from typing import Any, NoReturn, SupportsFloat

import gymnasium as gym
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector.utils import create_shared_memory

from .._game.game import Game
from .._game.replies import LONGEST_ANSWER
from .._support.checks import InputError
from .single import ScorpionEnv
from .text_view import CHARACTERS, LONGEST_VIEW, game_text


class _Texts(spaces.Text):
    """`AsyncVectorEnv` reads a text from shared memory only once, before any has been written."""


@create_shared_memory.register(_Texts)
def _refuse_shared_memory(space: _Texts, *arguments: Any, **keywords: Any) -> NoReturn:
    raise InputError('TextGame needs vector_kwargs={"shared_memory": False} in an "async" batch')


class TextGame(gym.Wrapper[str, str, Any, int], RecordConstructorArgs):
    """Observe the game as text, and move in words.

    The first text of an episode gives the rules, and each gives the table and the legal moves. A
    reply is read by `Game.parse_move`. One that cannot be read or played is an illegal action: it
    follows the environment's `on_illegal`, and the next text says why. Rewards and `info` are the
    environment's own.

    Example:
        >>> env = TextGame(gym.make("Scorpion-v0"))
        >>> text, info = env.reset(options={"deal": 37})
        >>> text, reward, terminated, truncated, info = env.step("nine of hearts onto the ten")
        >>> info["moves"]
        1
    """

    env: gym.Env[Any, Any]

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        if not isinstance(scorpion := getattr(env, "unwrapped", None), ScorpionEnv):
            raise InputError(
                f"TextGame wraps a single Scorpion environment, not {env}; for a batch, give it to "
                'gym.make_vec in `wrappers`, with vectorization_mode="sync"'
            )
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
        text = self._text(refusal if info["illegal_action"] else "", terminated)
        return text, reward, terminated, truncated, info

    def _text(self, refusal: str, terminated: bool) -> str:
        game = self._scorpion.game
        is_new, self._introduced = game is not self._introduced, game
        reveal = self._scorpion._settings.reveal_hidden
        return game_text(
            game, rules=is_new, refusal=refusal, forfeited=terminated, reveal_hidden=reveal
        )
