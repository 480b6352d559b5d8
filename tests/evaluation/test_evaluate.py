import functools
import json
import os
import threading
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from scorpion_agents import Evaluation, evaluate, load_agent
from scorpion_env import Game, Rules, solve, solve_many

SAMPLE = Path(__file__).parents[1] / "data" / "results-v1" / "results.json"
QUIET = {"split": "validation", "progress": False}


def first_legal(observation, mask):
    return np.flatnonzero(mask)[0]


def outcomes(evaluation):
    return [agent.outcomes for agent in evaluation.agents]


@pytest.fixture(scope="module")
def result():
    return evaluate("random", "greedy", first_legal, deals=45, workers=1, **QUIET)


def test_the_deals_are_the_first_winnable_ones_of_the_split(result):
    scanned = range(100_001, result.deals[-1] + 1)
    assert list(result.deals) == [deal for deal in scanned if solve(Game.from_deal(deal)).winnable]
    assert len(result.deals) == 45


def test_outcomes_are_those_of_playing_each_deal_by_hand(result):
    for deal, won in zip(result.deals, result["first_legal"].won, strict=True):
        game = Game.from_deal(deal)
        while not game.over:
            game.play(game.legal_actions()[0])
        assert game.won == won
    assert 0 < result["first_legal"].wins < 45


@pytest.mark.parametrize("rules", [Rules(), Rules(True), Rules(False, True), Rules(True, True)])
def test_the_solver_wins_every_deal_through_the_environment(rules):
    result = evaluate("greedy", deals=10, rules=rules, workers=1, **QUIET)
    assert [agent.name for agent in result.agents] == ["greedy", "solver"]
    assert (result["solver"].win_rate, result["solver"].sees_hidden) == (1, True)


def test_the_solvers_row_is_played_and_not_assumed(monkeypatch):
    hasty = functools.partial(solve_many, max_nodes=1)
    monkeypatch.setattr("scorpion_agents._agents.solver.solve_many", hasty)
    assert evaluate("solver", deals=20, **QUIET)["solver"].wins < 20


def test_figures_agree_with_the_outcomes(result):
    figures = json.loads(json.dumps(result.to_dict()))
    greedy, pair = figures["agents"][1], figures["differences"][0]
    assert greedy["win_rate"] == greedy["outcomes"].count("1") / 45
    assert greedy["interval"][0] < greedy["win_rate"] < greedy["interval"][1]
    assert greedy["share_of_all_deals"] == greedy["win_rate"] * figures["winnable_share"]
    assert greedy["seconds_per_game"] > 0
    assert (pair["first"], pair["second"]) == ("greedy", "random")
    assert pair["difference"] * 45 == pytest.approx(
        pair["only_first_won"] - pair["only_second_won"]
    )
    assert len(figures["differences"]) == 6


def test_the_share_of_all_test_deals_rests_on_the_known_count():
    assert evaluate("solver", deals=1, progress=False).winnable_share == 12_480 / 100_000


def test_the_table_names_the_deals_and_labels_the_solver(result):
    table = str(result)
    assert table.startswith("The first 45 winnable validation deals (standard rules)")
    assert f"{result['greedy'].win_rate:.1%}" in table
    assert "solver*" in table and "the solver is the upper bound" in table
    assert "greedy - random" in table


def test_outcomes_depend_on_neither_workers_nor_shard_size(result):
    agents = load_agent("random"), "greedy", first_legal
    in_one_shard = evaluate(*agents, deals=45, shard_size=50, **QUIET)
    assert outcomes(in_one_shard) == outcomes(result)
    copied = SimpleNamespace(act=agents[0].act, reseed=agents[0].reseed)
    in_processes = evaluate(copied, deals=45, workers=2, shard_size=20, **QUIET)
    assert outcomes(in_processes)[0] == outcomes(result)[0]


@pytest.mark.parametrize(("name", "env"), [("stock-last", "Scorpion-v0"), ("network", "Wasp-v0")])
def test_our_agents_play_wide_and_here_yet_win_what_they_win_ten_at_a_time(name, env, monkeypatch):
    agent, widths = load_agent(name, env=env), []
    narrow = SimpleNamespace(act=agent.act, reseed=agent.reseed)
    expected = outcomes(evaluate(narrow, deals=45, env=env, solver=False, workers=1, **QUIET))
    choose = agent.choose_with
    agent.choose_with = lambda *given: widths.append(len(given[0])) or choose(*given)
    monkeypatch.setattr("loky.ProcessPoolExecutor", None)
    assert outcomes(evaluate(agent, deals=45, env=env, solver=False, **QUIET)) == expected
    assert widths[0] == 45


def test_the_seed_changes_random_play(result):
    assert outcomes(evaluate("random", deals=45, seed=1, **QUIET))[0] != outcomes(result)[0]


@pytest.mark.slow
def test_a_local_function_is_played_in_other_processes(tmp_path):
    def signing(observation, mask):
        (tmp_path / str(os.getpid())).touch()
        return mask.argmax()

    evaluate(signing, deals=20, workers=2, solver=False, **QUIET)
    players = {file.name for file in tmp_path.iterdir()}
    assert players and str(os.getpid()) not in players


def test_an_agent_that_cannot_be_copied_is_played_here(result):
    lock = threading.Lock()

    def locking(observation, mask):
        with lock:
            return mask.argmax()

    with pytest.warns(UserWarning, match="using one core"):
        played = evaluate(locking, deals=45, workers=2, solver=False, **QUIET)
    assert played["locking"].outcomes == result["first_legal"].outcomes


@pytest.mark.slow
def test_a_worker_that_dies_is_reported():
    with pytest.raises(ChildProcessError, match="worker process was killed"):
        evaluate(lambda observation, mask: os._exit(1), deals=20, workers=2, **QUIET)


def test_agents_get_names_of_their_own():
    agents = "greedy", "greedy", {"mine": first_legal}, lambda o, m: m.argmax()
    result = evaluate(*agents, deals=1, solver=False, **QUIET)
    assert [agent.name for agent in result.agents] == ["greedy", "greedy (2)", "mine", "lambda"]


def test_an_object_gets_the_observation_it_asks_for_and_is_labelled_if_it_peeks():
    class Peeking:
        observation, reveal_hidden = "grid", True

        def act(self, observations, masks):
            assert observations.shape[2:] == (7, 52)
            return masks.argmax(axis=1)

    assert "Peeking*" in str(evaluate(Peeking(), deals=3, **QUIET))


@pytest.mark.parametrize(
    ("agents", "keywords", "message"),
    [
        ([], {}, "at least one agent"),
        ([3], {}, "an agent is a name, .* not int"),
        ([Game], {}, "pass an instance"),
        ([lambda observation: 0], {}, "two arguments"),
        ([lambda o, m: 0.5], {}, "must return a whole number, not 0.5"),
        ([lambda o, m: (48, None)], {}, "must return a whole number"),
        (
            [lambda o, m: m.argmin()],
            {},
            r"chose action \d+ at move 1 of deal 1000\d\d, and the mask",
        ),
        ([lambda o, m: -29], {}, "chose action -29"),
        ([load_agent("greedy", rules=Rules(True))], {}, "was made for"),
        (["greedy"], {"deals": 0}, "deals must be at least 1"),
        (["greedy"], {"deals": 10**6}, "validation split has 2,... winnable deals"),
        (["greedy"], {"split": "tests"}, "split must be one of"),
        (["greedy"], {"workers": 0}, "workers must be"),
        (["greedy"], {"shard_size": 15}, "multiple of 10"),
    ],
)
def test_bad_agents_and_settings_are_named(agents, keywords, message):
    with pytest.raises(ValueError, match=message):
        evaluate(*agents, **{"deals": 5, **QUIET, **keywords})


def test_results_are_saved_and_loaded(result, tmp_path):
    result.save(tmp_path / "results.json")
    assert Evaluation.load(tmp_path / "results.json") == result


def test_stored_results_of_version_1_open():
    stored = Evaluation.load(SAMPLE)
    assert [agent.name for agent in stored.agents] == ["random", "greedy", "solver"]
    assert (len(stored.deals), stored["solver"].wins) == (20, 20)
    assert stored["greedy"].wins == json.loads(SAMPLE.read_text())["agents"][1]["wins"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 3'), "version 3.*upgrade"),
        (lambda text: text[:100], "damaged or is not JSON"),
        (lambda text: "[" * 100_000, "damaged or is not JSON"),
        (lambda text: "{}", "not a scorpion-evaluation file"),
        (lambda text: text.replace('"seed"', '"sed"'), "has no 'seed'"),
        (lambda text: text.replace('"outcomes": "', '"outcomes": "1'), "an outcome for each"),
    ],
)
def test_damaged_or_newer_results_are_refused(damage, message, tmp_path):
    (tmp_path / "results.json").write_text(damage(SAMPLE.read_text()))
    with pytest.raises(ValueError, match=message):
        Evaluation.load(tmp_path / "results.json")


def test_the_plot_has_a_bar_for_each_win_rate(result, tmp_path):
    bars = result.plot(tmp_path / "rates.png").axes[0].patches
    assert [bar.get_width() for bar in bars] == [agent.win_rate for agent in result.agents]
    with Image.open(tmp_path / "rates.png") as picture:
        assert picture.format == "PNG"


def play_model(model, env, deal):
    observation, info = env.reset(options={"deal": deal})
    over = False
    while not over:
        action, _ = model.predict(observation, action_masks=info["action_mask"], deterministic=True)
        observation, _, over, _, info = env.step(action)
    return info["is_success"]


def test_a_masked_model_plays_as_its_own_predict_does():
    from sb3_contrib import MaskablePPO

    env = gym.make("Scorpion-v0")
    model = MaskablePPO("MlpPolicy", env, seed=0)
    result = evaluate(model, deals=20, workers=1, **QUIET)
    assert result["MaskablePPO"].won.tolist() == [play_model(model, env, d) for d in result.deals]
    with pytest.raises(ValueError, match="pass the rules that it was trained under"):
        evaluate(model, deals=1, rules=Rules(any_card_fills_gap=True), **QUIET)


def test_models_trained_without_masks_play_legal_moves_on_any_observation():
    from stable_baselines3 import DQN, PPO

    from scorpion_env.wrappers import ActionMaskObservation

    models = {
        "grid": PPO("MlpPolicy", gym.make("Scorpion-v0", observation="grid"), seed=0),
        "dict": PPO("MultiInputPolicy", ActionMaskObservation(gym.make("Scorpion-v0")), seed=0),
        "dqn": DQN("MlpPolicy", gym.make("Scorpion-v0"), buffer_size=1, seed=0),
    }
    result = evaluate(models, deals=10, solver=False, **QUIET)  # An illegal move would raise.
    assert [len(result[name].outcomes) for name in models] == [10] * 3
