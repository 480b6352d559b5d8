"""Move values, `search`, the ceiling and reviews, held to a brute force on generated endings."""

import collections
import itertools
from dataclasses import replace

import numpy as np
import pytest
from guessing import BruteForce, as_game, endings, hidden_count, layouts, seen
from naive import NaiveGame

from scorpion_agents import load_agent, move_values, review_game
from scorpion_env import Game, Positions, Rules
from scorpion_env._search.ceiling.tree import BoundSettings, deal_bound
from scorpion_env._search.lines import list_lines
from scorpion_env._search.race import Expectimax, Race
from scorpion_env._solver.batch import NO_LIMIT

STOCK_RULES = [Rules(), Rules(deal_only_when_stuck=True)]
USUAL = BoundSettings.of(1)
EXACT = replace(USUAL, most_enumerated=120, peek_samples=0, work=10**9)
SAMPLED = replace(BoundSettings.of(0.01), most_enumerated=0)

# The columns, and then how many of how many winnable layouts the best play wins.
LIFT_TURNS_A_CARD = (
    "<5H> KC/<JD> <9D> 5S 4S 3S 2S AS QC TC 9C 9S 8S 7S/KS QS JS TS/KD QD 8C 7C 6C 5C 4C 3C 2C AC"
    "/KH QH TD JC 6S 4H 3H 8D 7D 6D 5D 4D 3D 2D AD/JH TH 9H 8H 7H 6H/2H AH",
    (2, 2),
)
EVEN_GUESSES = (
    "<7C> 2C 5C AS/9C 8C AC/TS 9S 8S 7S/<6C> 4C 3C/KC QC JC/6S 5S 4S 3S 2S/<TC> KS QS JS",
    (4, 6),
)


def from_columns(text):
    return Game.from_text("\n".join(f"{n}: {c}" for n, c in enumerate(text.split("/"), start=1)))


def play_all(choose, games):
    """Copies of `games`, played to their ends side by side."""
    games = [game.copy() for game in games]
    while going := [game for game in games if not game.over]:
        positions = Positions.from_games(going)
        for game, action in zip(going, choose(positions.observe(), positions.masks()), strict=True):
            game.play(int(action))
    return games


def last_legal(observations, masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def check(truth, search, reviewed):
    """Hold everything to one brute force. Return what the sampled ceiling has over the optimum."""
    game, winnable, text = truth.game, truth.winnable, truth.game.to_text()
    best, positions = truth.wins / len(winnable), Positions.from_games(winnable)

    (values,) = move_values(game, threads=1, progress=False)
    shares = {action: wins / len(winnable) for action, wins in truth.wins_after.items()}
    assert {a: values[a] for a in np.flatnonzero(~np.isnan(values))} == shares, text

    played = play_all(search.act, winnable)
    assert sum(each.won for each in played) == truth.wins, text
    assert all(review_game(each).cause == "bad luck" for each in played if not each.won), text

    assert deal_bound(positions[:1], EXACT, 0) == pytest.approx(best), text
    bounds = [deal_bound(positions[[row]], SAMPLED, row) for row in range(len(winnable))]
    assert best < 1 or min(bounds) == 1, text

    if reviewed:
        reviews = [review_game(each) for each in play_all(last_legal, winnable)]
        regret = np.mean([review.regrets.sum() for review in reviews])
        assert regret == pytest.approx(best - np.mean([r.game.won for r in reviews])), text
    return np.mean(bounds) - best


def has_a_risk(game):
    """Whether some move loses a layout. Few endings have one, so these are sought out."""
    positions = Positions.from_games([game]).repeat(3).redraw(0)
    lost = (positions.solve_actions() == 0) & positions.masks()
    return (lost.any(axis=1) & (positions.solve() == 1)).any()


def lift_turns_a_card(game):
    """Whether some King's run lies on a hidden card of another suit."""
    piles = zip(game.columns, game.face_down, strict=True)
    return any(d and c[d] >= 48 and (c[d] - c[d - 1]) % 4 for c, d in piles)


@pytest.mark.parametrize("rules", STOCK_RULES, ids=str)
@pytest.mark.parametrize("count", [15, pytest.param(1_000, marks=pytest.mark.slow)])
def test_generated_endings(rules, count):
    search, kinds = load_agent("search", rules=rules), collections.Counter()
    plain, risky = endings(3, rules, count * 2 // 3 + 1), endings(4, rules, count // 3, has_a_risk)
    for number, truth in enumerate(itertools.chain(plain, risky)):
        check(truth, search, reviewed=number % 10 == 0)
        kinds["stock"] += bool(truth.game.stock)
        kinds["lift"] += lift_turns_a_card(truth.game)
        kinds["unequal piles"] += len(set(truth.game.face_down) - {0}) > 1
        kinds["moves differ"] += len(set(truth.wins_after.values())) > 1
    assert min(kinds.values()) >= count / 30, kinds


@pytest.mark.slow
def test_generated_endings_that_need_a_guess(count=15):
    def needs_a_guess(game):
        return has_a_risk(game) and np.nanmax(move_values(game, threads=1, progress=False)) < 1

    search = load_agent("search")
    excess = [check(truth, search, True) for truth in endings(1, Rules(), count, needs_a_guess)]
    assert np.mean(excess) > -0.3 / count**0.5


@pytest.mark.parametrize(("text", "expected"), [LIFT_TURNS_A_CARD, EVEN_GUESSES])
def test_endings_that_were_once_got_wrong(text, expected):
    truth = BruteForce(from_columns(text))
    assert (truth.wins, len(truth.winnable)) == expected
    check(truth, load_agent("search"), reviewed=True)


def test_positions_that_differ_only_in_the_sizes_of_piles_are_not_confused():
    first = from_columns("<5C> <4C> KC QC JC/<3C> 9C 8C/7C 6C/2C AC/TC//")
    second = from_columns("<5C> KC QC JC/<4C> <3C> 9C 8C/7C 6C/2C AC/TC//")
    assert len(set(Positions.from_games([first, second]).keys(visible=True).tolist())) == 2
    expectimax = Expectimax(10**5)
    for truth in map(BruteForce, (first, second)):
        assert expectimax.wins(Positions.from_games(truth.winnable)._states) == truth.wins


def naive_ends(game):
    """What the player sees at the end of each line, with no rule that leaves any out."""
    met, pending, ends = {seen(game)}, [game], set()
    while pending:
        before = pending.pop()
        for after in map(before.after, before.moves().values()):
            if hidden_count(after) < hidden_count(game):
                ends.add(up_to_gaps(after))
            elif seen(after) not in met:
                met.add(seen(after))
                pending.append(after)
    return ends


def up_to_gaps(game):
    """The columns, with those in order that the stock will not land on."""
    columns, fixed = [tuple(column) for column in game.columns], len(game.stock)
    return *columns[:fixed], *sorted(columns[fixed:])


@pytest.mark.parametrize("rules", STOCK_RULES, ids=str)
def test_no_pruning_rule_loses_a_line_that_matters(rules):
    pruned_away = 0
    for truth in endings(2, rules, 25):
        states = Positions.from_games(truth.winnable)._states
        (kept, complete), (every, _) = (list_lines(states, 5_000, prune=p) for p in (True, False))
        pruned_away += len(every) - len(kept)

        # Entering a position once, and one gap for those that are alike, against neither.
        ends = set()
        for line in every:
            game = truth.winnable[0].copy()
            for action in line[line >= 0].tolist():
                game.play(action)
            ends.add(up_to_gaps(NaiveGame.like(game)))
        assert complete and ends == naive_ends(NaiveGame.like(truth.winnable[0]))

        # Moves that can wait, against every line.
        best = [Race(states, lines, NO_LIMIT).next().kept.sum() for lines in (kept, every)]
        assert best[0] == best[1]
    assert pruned_away > 10


def test_the_lines_do_not_depend_on_whether_the_stock_finishes_a_run():
    game = Game.from_text(
        "Stock: AC AD 2D\n1: KC QC JC TC 9C 8C 7C 6C 5C 4C\n2: KD QD JD TD 9D 8D 7D\n3: 4D 3D\n"
        "4: 6D 5D\n5: 3C 2C\n6:\n7:"
    )
    listed = set()
    for layout in map(as_game, layouts(NaiveGame.like(game))):
        listed.add(list_lines(layout._states, 1_000)[0].tobytes())
    assert len(listed) == 1
