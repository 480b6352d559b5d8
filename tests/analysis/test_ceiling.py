"""The ceiling is a bound, and stays one whatever is cut short."""

import functools
import json
from dataclasses import replace

import guessing
import numpy as np
import pytest
from click.testing import CliRunner
from guessing import BruteForce, as_game
from naive import NaiveGame

from scorpion_agents import ceiling, move_values
from scorpion_agents._cli import main
from scorpion_env import Game, Positions, Rules, solve, winnable_deals
from scorpion_env._search.ceiling import tree
from scorpion_env._search.ceiling.tree import BoundSettings, deal_bound
from scorpion_env._search.sampling import unknown_cards

STUCK = Rules(deal_only_when_stuck=True)
# In each, the best honest player loses some layouts that can be won.
ENDINGS = [
    ("KD TH 7S/8S 6S 5S 4S 3S/KS QS JS TS 9S/6H 5H 4H 3H 2H AH JH 9H/2S AS/QD JD TD 9D 8D"
     "/<5D> KH QH/8H 7H 7D 6D 4D 3D 2D AD", Rules()),
    ("JC QH KC/<8C> 5H/QC TC//KH AH/8H 7H 6H 4C 3C 2C AC 9C 7C 6C 5C/JH TH 9H/4H 3H 2H", Rules()),
    ("8H TH 6H/KH/<3H> 9H QH/4H/<JH> 5H 7H/2H/AH/", Rules()),
    ("JH 2H QH/9H 8H/7H/6H TH/AH/3H/4H/<KH> 5H", STUCK),
    ("/<JD> <2C> AS 8S 7S 6S 5S//TC 9C/<8C> 4S 3S 2S/KS QS KD QD TD 9D 7D 6D 5D 4D 3D 2D AD KC QC "
     "JC/<7C> JS TS 9S 6C 5C 4C 3C/<8D> AC", STUCK),
    ("/<7S> JS TS TD 9D 8D 7D//JD/<5S> 4S/<4D> <KS> 9S 8S 6S QS/6D 5D 3D 2D AD/KD QD 3S 2S AS",
     STUCK),
]  # fmt: skip
each_ending = pytest.mark.parametrize("number", range(len(ENDINGS)))

USUAL = BoundSettings.of(1)
EXACT = replace(USUAL, most_enumerated=120, peek_samples=0, work=10**9)
SAMPLED = replace(
    USUAL,
    early=USUAL.early._replace(samples=40),
    stock_scenarios=3,
    peek_samples=4,
    most_enumerated=0,
)
QUICK = {"split": "validation", "effort": 0.002, "progress": False}


@functools.cache
def ending(number):
    """The layouts that can be won, and the share of them that the best honest player wins."""
    text, rules = ENDINGS[number]
    piles = zip(["Stock", *range(1, 8)], text.split("/"), strict=True)
    game = Game.from_text("\n".join(f"{name}: {pile}" for name, pile in piles), rules)
    every = map(as_game, guessing.layouts(NaiveGame.like(game)))
    winnable = [Positions.from_games([each]) for each in every if solve(each).winnable]
    best = np.nanmax(move_values(game))  # The slow test below holds this to the brute force.
    assert 0 < best < 1
    return winnable, best


def shortfall(number, settings):
    """How far the mean over all layouts is below the best honest play, in standard errors."""
    layouts, best = ending(number)
    layouts = layouts * (240 // len(layouts))
    values = [deal_bound(layout, settings, seed) for seed, layout in enumerate(layouts)]
    return (best - np.mean(values)) / (np.std(values) / len(values) ** 0.5 + 1e-9)


@pytest.mark.slow
@each_ending
def test_the_best_honest_play_is_that_of_the_brute_force(number):
    layouts, best = ending(number)
    truth = BruteForce(layouts[0].game(0))
    assert (len(layouts), best) == (len(truth.winnable), truth.wins / len(truth.winnable))


@each_ending
def test_with_all_layouts_it_is_the_best_honest_play(number):
    layouts, best = ending(number)
    values = [deal_bound(layout, EXACT, seed=0) for layout in layouts[::5]]
    assert values == pytest.approx([best] * len(values))


@each_ending
@pytest.mark.parametrize("peek_samples", [0, 4])
def test_with_few_layouts_its_mean_is_no_lower(number, peek_samples):
    assert shortfall(number, replace(SAMPLED, peek_samples=peek_samples)) < 3


@pytest.mark.parametrize("number", [0, 2, 5])
def test_without_all_lines_it_would_be_no_bound(number, monkeypatch):
    list_lines = tree.list_lines

    def first_line(*arguments):
        lines, complete = list_lines(*arguments)
        return lines[:1], complete

    monkeypatch.setattr(tree, "list_lines", first_line)
    assert shortfall(number, replace(SAMPLED, peek_samples=0)) > 3


def test_scenarios_and_their_antithetic_ones_are_a_fair_sample_of_the_layouts_that_a_line_keeps():
    layouts, _ = ending(4)
    line = tree.list_lines(layouts[0]._states, 100)[0][0]
    shown, pairs = {}, 0
    for seed in range(40):
        for layout in layouts:
            hidden = unknown_cards(layout._states)
            choice = tree._Tree(SAMPLED, seed, layout._states).choice(layout._states, 0, 0, False)
            outcomes = choice._sampled_outcomes(line)[0]
            pairs += len(outcomes) == 2
            for _, following in outcomes:
                card = hidden ^ unknown_cards(following._scenario)
                shown[card] = shown.get(card, 0) + 1 / len(outcomes) / 40 / len(layouts)
    played = np.concatenate([tree.after(layout._states, line) for layout in layouts])
    kept = [hidden ^ unknown_cards(s) for s in played[:, None] if choice._tree.verdict(s) == 1]
    assert pairs > 500
    assert shown == pytest.approx({card: kept.count(card) / len(kept) for card in kept}, abs=0.04)


@pytest.mark.parametrize(
    "limit",
    [
        lambda settings: replace(settings, work=25),
        lambda settings: replace(settings, budget=700),
        lambda settings: replace(settings, patience=30),
        lambda settings: replace(settings, early=settings.early._replace(positions=8)),
        lambda settings: replace(settings, late=settings.late._replace(positions=2)),
    ],
    ids=["work", "budget", "patience", "early positions", "late positions"],
)
def test_a_limit_can_only_raise_it(limit):
    settings = replace(BoundSettings.of(0.004), late=USUAL.late, peek_samples=0, work=10**9)
    starts = [Positions.from_deals([deal]) for deal in winnable_deals("validation")[:8]]
    rises = [
        deal_bound(start, limit(settings), 0) - deal_bound(start, settings, 0) for start in starts
    ]
    assert min(rises) >= 0
    assert max(rises) > 0


def test_a_seed_fixes_it_on_any_workers_and_shards(tmp_path):
    alone = ceiling(6, workers=1, **QUICK)
    shared = ceiling(6, workers=2, shard_size=2, shards=tmp_path / "shards", **QUICK)
    assert alone.values.tolist() == shared.values.tolist()
    assert alone.interval[0] < alone.bound < alone.interval[1]
    assert ceiling(6, seed=1, workers=1, **QUICK).bound != alone.bound
    with pytest.raises(ValueError, match="seed"):
        ceiling(6, seed=1, shard_size=2, shards=tmp_path / "shards", **QUICK)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [Rules(), STUCK], ids=str)
def test_fewer_hidden_cards_raise_it(rules):
    easy, standard = (
        ceiling(16, rules=rules, face_down=face_down, workers=1, **QUICK).bound
        for face_down in [(1, 1, 1, 1), None]
    )
    assert 0.5 < standard < easy <= 1


def test_a_listed_deal_that_cannot_be_won_counts_as_nothing():
    assert ceiling([1], effort=0.002, workers=1, progress=False).bound == 0


def test_the_command_prints_the_same_and_refuses_wasp():
    command = ["ceiling", "--deals=4", "--split=validation", "--effort=0.002", "--workers=1"]
    printed = CliRunner().invoke(main, [*command, "--json"]).stdout
    assert json.loads(printed) == ceiling(4, workers=1, **QUICK).to_dict()
    refused = CliRunner().invoke(main, [*command, "--any-card-fills-gap"])
    assert refused.exit_code == 2
    assert "too many to list" in refused.stderr
