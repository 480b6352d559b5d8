import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
from play.lines import LOST_DEAL, WASP, WINNABLE_DEAL, card, replay, spoilt_line

from scorpion_agents import load_agent, move_values
from scorpion_agents._play import hints
from scorpion_agents._play.app import MOST_SEARCHES
from scorpion_agents._play.hints import Advice
from scorpion_env import Game, Rules, observe, solve


def ask(api, agent, deal=WINNABLE_DEAL, actions=(), rules=None):
    line = {"deal": str(deal), "rules": asdict(rules or Rules()), "actions": actions}
    return api.post("watch/choice", agent=agent, **line)


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_following_hints_wins(api, rules):
    game = api.start(WINNABLE_DEAL, rules=rules)
    while not game["position"]["over"] and game["revision"] < 300:
        hint = api.turn(game, "hint")
        assert "looked at the hidden cards" in hint["text"]
        game = api.play(game, [hint["move"]["action"]])
    assert game["position"]["won"]
    assert api.turn(game, "hint")["text"] == "This game is won."


def test_a_lost_game_is_traced_to_its_last_winnable_position(api):
    actions, last_winnable = spoilt_line()
    for played in last_winnable + 1, len(actions):
        hint = api.turn(api.start(WINNABLE_DEAL, actions[:played]), "hint")
        assert (hint["winnable"], hint["move"], hint["back_to"]) == (False, None, last_winnable)
        assert f"no longer be won. It was winnable {played - last_winnable} move" in hint["text"]


@pytest.mark.parametrize("actions", [[], [48]])
def test_a_deal_that_was_never_winnable_has_no_way_back(api, actions):
    hint = api.turn(api.start(LOST_DEAL, actions), "hint")
    assert "could never be won" in hint["text"]
    assert hint["back_to"] is None


def test_a_spent_budget_is_not_called_a_loss(api):
    api.adviser.max_nodes = 1
    hint = api.turn(api.start(WINNABLE_DEAL), "hint")
    assert (hint["winnable"], hint["move"], hint["back_to"]) == (None, None, None)
    assert "could not decide" in hint["text"]


@pytest.mark.parametrize(
    ("verdicts", "back_to", "words"),
    [
        ([True, None, False], 0, "could not decide the position after that"),
        ([None, False, False], None, "could not decide whether the deal ever could"),
    ],
)
def test_the_way_back_admits_what_is_undecided(api, verdicts, back_to, words):
    api.adviser.advise = lambda game: Advice(verdicts[game.moves])
    hint = api.turn(api.start(37, [48, card("9H")]), "hint")
    assert hint["back_to"] == back_to
    assert words in hint["text"]


def test_moves_go_on_while_all_search_slots_are_taken(api, monkeypatch):
    thinking, done = threading.Barrier(MOST_SEARCHES + 1), threading.Event()

    def slow_solve(game, max_nodes):
        thinking.wait(30)
        done.wait(30)
        return solve(game)

    monkeypatch.setattr(hints, "solve", slow_solve)
    game = api.start(WINNABLE_DEAL)
    with ThreadPoolExecutor(MOST_SEARCHES) as pool:
        waiting = [pool.submit(api.turn, game, "hint") for _ in range(MOST_SEARCHES)]
        thinking.wait(30)
        refused = api.client.post(f"/api/games/{game['id']}/hint", json={"revision": 0})
        moved = api.play(game, [48])
        done.set()
    assert (refused.status_code, moved["position"]["moves"]) == (429, 1)
    assert all(hint.result()["winnable"] for hint in waiting)


@pytest.mark.parametrize("name", ["greedy", "quickstart", "network", "search"])
def test_an_agent_shows_its_own_move_and_an_opinion_of_each(api, name):
    game = Game.from_deal(WINNABLE_DEAL)
    mask = [action in game.legal_actions() for action in range(77)]
    reply = ask(api, name)
    agent = load_agent(name.replace("quickstart", "quickstart/seed-0"))
    assert reply["move"]["action"] == agent.act([observe(game)], [mask])[0]
    labelled = {48 if each["card"] is None else each["card"] for each in reply["preferences"]}
    assert labelled == set(game.legal_actions())
    if name != "greedy":
        assert all(0 <= int(each["label"].rstrip("%")) <= 100 for each in reply["preferences"])


def test_a_policy_over_slots_counts_gaps_that_are_alike_once(api, monkeypatch):
    agent, line = load_agent("moves/seed-0"), (67, [7, 43])  # The KS has two such gaps.
    monkeypatch.setattr(hints, "load_agent", lambda name, **_: agent)
    agent.scores = lambda observations, masks: np.zeros(masks.shape)
    labels = [each["label"] for each in ask(api, "quickstart", *line)["preferences"]]
    assert len(labels) < len(replay(*line).legal_actions())
    assert set(labels) == {f"{1 / len(labels):.0%}"}


def test_search_shows_the_values_of_the_moves(api):
    values = move_values(Game.from_deal(WINNABLE_DEAL))[0]
    labels = {each["card"]: each["label"] for each in ask(api, "search")["preferences"]}
    assert labels == {each: f"{values[48 if each is None else each]:.0%}" for each in labels}
    assert len(set(labels.values())) > 1


def test_values_that_search_could_not_find_are_not_shown_as_losses(api, monkeypatch):
    monkeypatch.setattr(hints, "move_values", lambda game, **_: np.full((1, 77), np.nan))
    assert {each["label"] for each in ask(api, "search")["preferences"]} == {"?"}


def test_the_solver_marks_which_moves_keep_the_game_winnable(api):
    actions, last_winnable = spoilt_line()
    actions = actions[:last_winnable]
    reply = ask(api, "solver", actions=actions)
    truth = {}
    for action in replay(WINNABLE_DEAL, actions).legal_actions():
        if action <= 48:
            winnable = solve(replay(WINNABLE_DEAL, [*actions, action])).winnable
            truth[None if action == 48 else action] = "✓" if winnable else "✗"
    assert truth.items() <= {each["card"]: each["label"] for each in reply["preferences"]}.items()
    assert solve(replay(WINNABLE_DEAL, [*actions, reply["move"]["action"]])).winnable


def test_the_solver_says_when_it_has_no_line(api):
    reply = ask(api, "solver", LOST_DEAL)
    assert reply["move"] is None
    assert "proved it lost" in reply["text"]


def test_an_agent_is_stopped_at_the_step_limit(api, monkeypatch):
    monkeypatch.setattr(hints, "STEP_LIMIT", 1)
    assert ask(api, "greedy", actions=[48])["move"] is None
