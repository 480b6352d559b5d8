"""The class `Positions`."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._game.cards import ALL_CARDS, NO_ACTION
from .._game.deals import Integers, deal_halves, dealt_states
from .._game.determinization import Seed, new_generator, redraw_rows
from .._game.game import Game
from .._game.move_list import slot_count
from .._game.moves import STATE, States, copy_states, write_masks
from .._game.observation import Observation, check_kind, read_observations
from .._game.rules import Rules, action_count, check_game
from .._solver.batch import Verdicts, blocks, verdicts_of_states
from .._support.checks import InputError, flag, whole_number
from .checks import check_actions, check_repeats, check_rows
from .layouts import FEW_HIDDEN, PATIENCE, Layouts, first_stranger
from .rows import children_of, keys_of, play_rows, write_over, write_slots

_STATE_BYTES = np.dtype((np.void, STATE.itemsize))  # NumPy joins records field by field, slowly.
_BLOCK_ACTIONS = 1 << 19  # Solving so many at a time needs little memory beyond the result.


class Positions:
    """Many positions under one rule set, hidden cards included. Each is a *row*.

    Make them with `from_deals`, `from_games` or `from_observations`. `p[rows]` gives new ones, for
    a slice, indices or a mask. Only `play` and `p[rows] = q` change them.

    Example:
        >>> p = Positions.from_deals([37, 38])
        >>> p.play(p.masks().argmax(axis=1))
        >>> p.repeat(100).redraw(seed=0).solve().shape
        (200,)
    """

    _rules: Rules
    _array: States  # Nothing else holds it, so that rows can be assigned in place.
    _lock: threading.RLock  # Kernels run without the GIL, and can hang on a half-written row.

    def __init__(self) -> None:
        raise TypeError("make Positions with from_deals, from_games or from_observations")

    @classmethod
    def _from_states(cls, states: States, rules: Rules) -> Self:
        """Wrap the contiguous array `states`, which nothing else may hold from then on."""
        positions = cls.__new__(cls)
        positions.__setstate__({"states": states, "rules": rules})
        return positions

    @classmethod
    def from_deals(
        cls,
        numbers: Sequence[int] | NDArray[np.integer],
        rules: Rules | None = None,
        face_down: Sequence[int] | None = None,
        *,
        env: str | None = None,
    ) -> Self:
        """Lay out the start of each deal, as `Game.from_deal` does."""
        rules, counts = check_game(env, rules, face_down)
        return cls._from_states(dealt_states(deal_halves("numbers", numbers), rules, counts), rules)

    @classmethod
    def from_games(cls, games: Iterable[Game]) -> Self:
        """Take the position that each game is in now. All must have the same rules."""
        if isinstance(games, str | bytes) or not isinstance(games, Iterable):
            raise InputError(f"games must be a list of Games, not {type(games).__name__}")
        listed = list(games)
        for row, game in enumerate(listed):
            if not isinstance(game, Game):
                raise InputError(f"row {row} must be a Game, not {type(game).__name__}")
            if game.rules != listed[0].rules:
                raise InputError(
                    f"the games must have the same rules: row 0 has {listed[0].rules}, "
                    f"and row {row} has {game.rules}"
                )
        states = np.frombuffer(bytearray().join(game._states.tobytes() for game in listed), STATE)
        return cls._from_states(states, listed[0].rules if listed else Rules())

    @classmethod
    def from_observations(
        cls,
        observations: ArrayLike,
        rules: Rules | None = None,
        seed: Seed = 0,
        *,
        env: str | None = None,
    ) -> Self:
        """Make positions that look like `observations`, with hidden cards drawn uniformly.

        Args:
            observations: A batch of any one kind but `"moves"`.
            rules: The rules, which an observation does not hold.
            seed: Fixes the draws; or a NumPy generator to draw from, or `None` for new ones.
            env: An ID such as `"Wasp-v0"`, in place of `rules`.
        """
        rules, _ = check_game(env, rules)
        states, revealed = read_observations(observations, rules)
        redraw_rows(states, revealed, new_generator(seed))
        return cls._from_states(states, rules)

    @classmethod
    def concatenate(cls, parts: Iterable["Positions"]) -> Self:
        """Join the rows of all `parts`, in order. All must have the same rules."""
        if isinstance(parts, Positions) or not isinstance(parts, Iterable):
            raise InputError(f"parts must be a list of Positions, not {type(parts).__name__}")
        listed = list(parts)
        if not listed:
            raise InputError("there are no Positions to concatenate")
        for number, part in enumerate(listed):
            _check_like(listed[0], part, f"part {number}")
        joined = np.concatenate([part._states.view(_STATE_BYTES) for part in listed])
        return cls._from_states(joined, listed[0].rules)

    @property
    def _states(self) -> States:
        """A copy of the rows."""
        with self._lock:
            return copy_states(self._array)

    @property
    def rules(self) -> Rules:
        """The rule set of all rows."""
        return self._rules

    @property
    def won(self) -> NDArray[np.bool_]:
        """Whether each row's four runs have been lifted."""
        with self._lock:
            return self._array["lifted"] == ALL_CARDS

    @property
    def over(self) -> NDArray[np.bool_]:
        """Whether each row's game is won or stuck."""
        over = np.empty(len(self), np.bool_)
        with self._lock:
            write_over(self._array, over)
        return over

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, rows: slice | ArrayLike) -> Self:
        return self._take(check_rows(rows, len(self)))

    def __setitem__(self, rows: slice | ArrayLike, positions: "Positions") -> None:
        indices = check_rows(rows, len(self))
        _check_like(self, positions, "the value")
        if len(positions) not in (1, len(indices)):
            raise InputError(f"cannot assign {len(positions):,} positions to {len(indices):,} rows")
        states = positions._states
        if len(indices):
            with self._lock:
                self._array.put(indices, states)

    __iter__ = None  # Or Python would iterate by `__getitem__`, which takes no single row.

    def copy(self) -> Self:
        """Return the same positions, independent of these."""
        return self._from_states(self._states, self._rules)

    def repeat(self, n: int | ArrayLike) -> Self:
        """Repeat each row `n` times, as `numpy.repeat` does; `n` may be a count for each row."""
        return self._take(np.arange(len(self)).repeat(check_repeats(n, len(self))))

    def game(self, row: int) -> Game:
        """Return a `Game` that starts at this row. A negative row counts from the end."""
        row = whole_number("row", row, -len(self), len(self) - 1)
        return Game._from_states(self._take([row])._array, self._rules)

    def masks(self) -> NDArray[np.bool_]:
        """Return each row's legal actions, `(n, actions)`; all False where the game is over."""
        masks = np.empty((len(self), action_count(self._rules)), np.int8)
        with self._lock:
            write_masks(self._array, masks)
        return masks.view(np.bool_)

    def play(self, actions: ArrayLike) -> None:
        """Make a move in each row; -1 leaves a row alone. An illegal one changes no row at all."""
        checked = check_actions(actions, len(self), action_count(self._rules), NO_ACTION)
        after = np.empty(len(self), STATE)
        with self._lock:
            if (row := play_rows(self._array, checked, after)) >= 0:
                try:
                    self.game(row).play(int(checked[row]))
                except InputError as error:
                    raise InputError(f"row {row}: {error}") from None
            self._array = after

    def children(self) -> tuple[Self, Integers, Integers]:
        """Return the position after each legal action, with its parent's row and the action.

        All three are in the order of `masks().nonzero()`. A move that turns a card turns the one
        that really lies there, so a search that must not see it calls `redraw` first.
        """
        with self._lock:
            after, parents, actions = children_of(self._array)
        return self._from_states(after, self._rules), parents, actions

    def observe(self, observation: str = "cards", reveal_hidden: bool = False) -> Observation:
        """Return what the environment would show of each row, as any kind of `observation`."""
        kind = check_kind(observation)
        with self._lock:
            return kind.observe(self._array, self._rules, flag("reveal_hidden", reveal_hidden))

    def slot_actions(self, reveal_hidden: bool = False) -> NDArray[np.int16]:
        """Return the action that each slot of `observe("moves")` plays, or -1; `(n, slots)`."""
        reveal_hidden = flag("reveal_hidden", reveal_hidden)
        actions = np.empty((len(self), slot_count(self._rules, reveal_hidden)), np.int16)
        with self._lock:
            write_slots(self._array, reveal_hidden, actions)
        return actions

    def keys(self, visible: bool = False) -> NDArray[np.uint64]:
        """Return a 64-bit hash of each position, or with `visible` of what a player sees."""
        with self._lock:
            return keys_of(self._array, flag("visible", visible))

    def redraw(self, seed: Seed, *, winnable_from: "Positions | None" = None) -> Self:
        """Return positions that look the same, with the hidden cards drawn anew, uniformly.

        Each is a *determinization*. Where the hidden cards really lie has no effect on it.

        Args:
            seed: Fixes the draws; or a NumPy generator to draw from, or `None` for new ones.
            winnable_from: The opening of each row's game. Only layouts with which the solver wins
                that opening are drawn, as only those are dealt under `winnable_only`.

        Raises:
            ValueError: An opening does not lead to its position, or no such layout was found.
        """
        generator = new_generator(seed)
        if winnable_from is None:
            states = self._states
            redraw_rows(states, np.zeros(len(states), np.bool_), generator)
            return self._from_states(states, self._rules)
        layouts = Layouts(self._states, check_openings(self, winnable_from, "winnable_from"))
        _, rows, groups, wanted = np.unique(layouts.keys, True, True, True)  # Equal rows share.
        states, found = layouts.draw(rows, wanted, int(generator[0]))
        if len(lost := np.flatnonzero(found[groups] == 0)):
            raise InputError(
                f"row {lost[0]}: none of {PATIENCE:,} layouts drawn lets the solver win the "
                f"opening ({len(lost):,} of the {len(self):,} rows are like that); keep only the "
                "rows whose openings can be won, where openings.solve() == 1"
            )
        return self._from_states(states.take(groups.argsort(kind="stable").argsort()), self._rules)

    def solve(self, max_nodes: int | None = None, *, threads: int | None = None) -> Verdicts:
        """Return the solver's verdict on each row, as int8: 1 winnable, 0 lost, -1 undecided.

        Args:
            max_nodes: The most positions to search for each.
            threads: How many threads to use; by default one for each core.
        """
        with self._lock:
            return verdicts_of_states(self._array, max_nodes, threads)

    def solve_actions(
        self, max_nodes: int | None = None, *, threads: int | None = None
    ) -> Verdicts:
        """Return the verdict after each action, of shape `(n, actions)`; 0 for an illegal one."""
        with self._lock:
            masks = self.masks()
            verdicts = masks.view(np.int8)  # Each legal action's 1 is overwritten.
            for block in blocks(len(masks), _BLOCK_ACTIONS // masks.shape[1]):
                children, parents, actions = self[block].children()
                verdicts[block][parents, actions] = children.solve(max_nodes, threads=threads)
        return verdicts

    def _take(self, indices: Integers | list[int]) -> Self:
        with self._lock:
            return self._from_states(self._array.take(indices), self._rules)

    def __getstate__(self) -> dict[str, Any]:
        return {"states": self._states, "rules": self._rules}

    def __setstate__(self, state: dict[str, Any]) -> None:
        states = state["states"].view(STATE)  # Ray, for one, unpickles arrays as read-only.
        self._array = states if states.flags.writeable else copy_states(states)
        self._rules, self._lock = state["rules"], threading.RLock()

    def __repr__(self) -> str:
        return f"<{len(self):,} Positions, {self._rules}>"


def openings_of(games: Iterable[Game]) -> Positions:
    """Return the opening of each game."""
    return Positions.from_games([game.opening() for game in games])


def layouts_of(
    positions: Positions,
    openings: Positions | None,
    draws: int,
    seed: Seed,
    threads: int | None = None,
) -> tuple[Positions, Integers, NDArray[np.bool_]]:
    """Return layouts of each row whose opening can be won, or any layouts if `openings` is None.

    A row with `FEW_HIDDEN` hidden cards or fewer gets every such layout once. Any other gets
    `draws` uniform ones, or none. They depend only on `seed` and on what was seen in that row.

    Returns:
        The layouts, in order of row; how many each row got; and whether those are all it has.
    """
    states, draws = positions._states, whole_number("draws", draws, 1)
    starts = None if openings is None else check_openings(positions, openings)
    layouts, counts = Layouts(states, starts, threads), np.empty(len(states), np.int64)
    complete = np.array([n.bit_count() <= FEW_HIDDEN for n in states["hidden"].tolist()], bool)
    few, many = np.flatnonzero(complete), np.flatnonzero(~complete)
    every, counts[few] = layouts.every(few)
    drawn, counts[many] = layouts.draw(many, np.full(len(many), draws), int(new_generator(seed)[0]))
    joined, listed = np.empty(counts.sum(), _STATE_BYTES), complete.repeat(counts)
    joined[listed], joined[~listed] = every.view(_STATE_BYTES), drawn.view(_STATE_BYTES)
    return Positions._from_states(joined, positions.rules), counts, complete


def check_openings(positions: Positions, openings: Positions, name: str = "openings") -> States:
    """Return the states of `openings`, if each could lead to its row of `positions`."""
    _check_like(positions, openings, name)
    if len(openings) != len(positions):
        raise InputError(
            f"{name} must have a row for each of the {len(positions):,} positions, "
            f"not {len(openings):,}"
        )
    states = openings._states
    if (row := first_stranger(states, positions._states)) >= 0:
        raise InputError(
            f"row {row}: the opening does not lead to this position; it must be the start of the "
            "same game, with the cards that have turned up in their real places"
        )
    return states


def _check_like(first: Positions, other: object, name: str) -> None:
    if not isinstance(other, Positions):
        raise InputError(f"{name} must be Positions, not {type(other).__name__}")
    if other.rules != first.rules:
        raise InputError(f"{name} must have the rules {first.rules}, not {other.rules}")
