"""How `search` plays when any card fills a gap."""

import numpy as np
import pytest

from scorpion_agents import evaluate, load_agent
from scorpion_agents._agents.search import shipped_value
from scorpion_env import Positions, Rules, winnable_deals
from scorpion_env._game.chains import PLACES, survey
from scorpion_env._search.lines import END
from scorpion_env._search.wasp import chains
from scorpion_env._search.wasp.explore import (
    best_lines,
    play_lines,
    play_with_luck,
    rotations,
    shortlist,
)

WASP_RULES = [Rules(True, False), Rules(True, True)]
PATTERNS = [None, (1, 1, 1, 1), (6, 0, 5, 4, 6, 1, 2)]


def generator():
    return np.array([5], np.uint64)


def met_in_play(rules, face_down=None, games=30):
    """The positions with a hidden card, at the start of each line of some games."""
    deals = range(200_000, 200_000 + games)
    states, met = Positions.from_deals(deals, rules, face_down)._states.copy(), []
    while len(states):
        met.append(states.copy())
        lines = best_lines(shipped_value(), states)[0]
        play_lines(states, lines)
        states = states[(lines[:, 0] != END) & (states["hidden"] != 0)]
    return np.concatenate(met)


@pytest.mark.parametrize("face_down", PATTERNS, ids=str)
@pytest.mark.parametrize("rules", WASP_RULES, ids=str)
def test_play_in_a_draw_does_not_depend_on_its_hidden_cards(rules, face_down):
    states = met_in_play(rules, face_down)
    redrawn = Positions._from_states(states, rules).redraw(1)._states
    assert (redrawn["below"] != states["below"]).any(axis=1).mean() > 0.6
    ours, theirs = (best_lines(shipped_value(), s) for s in (states, redrawn))
    assert np.array_equal(ours[0], theirs[0])
    assert np.array_equal(ours[1], theirs[1])


def test_a_chain_can_be_played_just_as_far_as_it_is_said_to_be_clear():
    riders, found = np.empty(PLACES, np.int64), np.empty(PLACES, chains.CHAIN)
    states, knots_made_on_the_way = met_in_play(WASP_RULES[0], games=400), 0
    for row, state in enumerate(states):
        hidden = state["hidden"]
        loose, knots = survey(state, hidden, riders)
        size = chains.list_chains(state, hidden, False, riders, loose, found)
        assert found["cards"][:size].sum() == np.bitwise_or.reduce(found["cards"][:size]) == loose
        for column, chain in enumerate(found[:7]):
            game, joined = Positions._from_states(states, WASP_RULES[0]).game(row), 0
            card = game.columns[column][-1] - 4 if chain["cards"] else -1
            while card >= 0 and chain["cards"] >> card & 1 and card in game.legal_actions():
                game.play(card)
                joined, card = joined | 1 << card, int(state["below"][card]) - 4
            assert joined == chain["clear"]
            assert (joined == chain["cards"]) == (not chain["cutters"])
            knots_made_on_the_way += bool(chain["cutters"]) and not knots >> card & 1
    assert knots_made_on_the_way > 20


def test_in_a_round_of_draws_each_hidden_card_lies_once_in_each_place():
    states = Positions.from_deals([200_000], WASP_RULES[0])._states
    draws = Positions._from_states(rotations(states, 2, generator()), WASP_RULES[0])
    assert len(set(draws.keys(visible=True).tolist())) == 1
    games = [draws.game(row) for row in range(len(draws))]
    places = np.array([[*g.stock, *(c for pile in g.columns[:4] for c in pile[:3])] for g in games])
    assert (np.sort(places.reshape(2, 15, 15), axis=1) == np.sort(places[0])[:, None]).all()
    assert len(np.unique(places, axis=0)) == 30


def test_the_luck_of_turning_a_card_averages_to_zero():
    weights, states, checked = shipped_value(), met_in_play(WASP_RULES[0], games=5), 0
    for row, line in enumerate(best_lines(weights, states)[0]):
        if line[0] != END and 48 not in line:
            draws = rotations(states[row : row + 1], 1, generator())
            lines = np.tile(line, (len(draws), 1))
            expected, met = play_with_luck(weights, draws, lines, generator())
            assert expected == pytest.approx(met.mean())
            checked += met.std() > 0.05
    assert checked > 5


@pytest.mark.parametrize("rules", WASP_RULES, ids=str)
def test_shortlisted_lines_differ_and_show_a_card_with_their_last_move_only(rules):
    states, listed = met_in_play(rules, games=6), 0
    for row in range(len(states)):
        lines = shortlist(shipped_value(), states[row : row + 1], 500, 6)[0]
        positions = (
            Positions._from_states(states[row : row + 1], rules).redraw(2).repeat(len(lines))
        )
        for actions, following in zip(lines.T, lines.T[1:], strict=False):
            positions.play(actions)
            shown = positions._states["hidden"] != states["hidden"][row]
            assert (shown == (following == END)).all()
        assert len(set(positions.keys().tolist())) == len(lines)
        listed += len(lines)
    assert listed > 2 * len(states)


@pytest.mark.slow
@pytest.mark.parametrize("rules", WASP_RULES, ids=str)
def test_it_beats_the_usual_advice(rules):
    results = evaluate(
        "greedy", "search:effort=0.01", deals=150, split="validation", rules=rules, workers=1
    )
    greedy, search, _ = results.agents
    assert search.wins > greedy.wins + 15


@pytest.mark.parametrize("face_down", [(), *PATTERNS], ids=str)
@pytest.mark.parametrize("rules", WASP_RULES, ids=str)
def test_it_plays_the_action_that_it_scores_highest(rules, face_down):
    agent = load_agent("search", rules=rules, effort=0.1)
    positions = Positions.from_deals(winnable_deals("validation", rules)[:1], rules, face_down)
    for _ in range(60):
        if positions.over[0]:
            break
        seen, masks = positions.observe(), positions.masks()
        scores, actions = agent.scores(seen, masks), agent.act(seen, masks)
        assert scores.argmax() == actions[0]
        assert ((scores[masks] >= 0) & (scores[masks] <= 1)).all()
        positions.play(actions)
