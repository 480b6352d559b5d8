"""Games exported as Minari datasets, and loaded again by Minari."""

import errno

import numpy as np
import pytest

from scorpion_agents import evaluate, export_minari
from scorpion_agents._evaluation import datasets as _minari
from scorpion_agents._evaluation.suite import ANCHORS
from scorpion_env import Game, Positions, Rules, solve, winnable_deals

pytestmark = pytest.mark.ecosystem
DATASET = "scorpion/games-v0"


@pytest.fixture
def minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return pytest.importorskip("minari")


def first_legal(observation, mask):
    return mask.argmax()


def last_legal(observation, mask):
    """It takes the rightmost gap, which has no slot if another is like it."""
    return np.flatnonzero(mask)[-1]


def last_slot(observation, mask):
    return mask.sum() - 1


last_slot.observation = "moves"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("agent", "rules", "options"),
    [
        ("solver", Rules(), {}),
        ("greedy", Rules(), {"reward": "progress"}),
        (first_legal, Rules(True), {"max_nodes": 10}),
        (last_slot, Rules(), {"reward": "progress"}),
        (last_slot, Rules(), {"observation": "compact"}),
        ("solver", Rules(), {"observation": "moves"}),
        (last_legal, Rules(True), {"observation": "moves", "max_nodes": 10}),
    ],
)
def test_a_loaded_dataset_replays_in_its_own_environment(minari, agent, rules, options):
    export_minari(agent, DATASET, deals=6, rules=rules, **options)
    dataset = minari.load_dataset(DATASET)
    env = dataset.recover_environment()
    assert dataset.observation_space == env.observation_space
    if "observation" in options:
        assert env.spec.kwargs["observation"] == options["observation"]
    for episode, deal in zip(dataset, winnable_deals("train", rules)[:6], strict=True):
        assert (episode.infos["deal"] == deal).all()
        seen, _ = env.reset(options={"deal": deal})
        for step in range(len(episode) + 1):
            for key, expected in seen.items():
                assert episode.observations[key].dtype == expected.dtype
                assert np.array_equal(episode.observations[key][step], expected)
            if step < len(episode):
                assert seen["action_mask"][episode.actions[step]]
                seen, *outcome, _ = env.step(episode.actions[step])
                stored = episode.rewards, episode.terminations, episode.truncations
                assert outcome == [values[step] for values in stored]
        assert episode.terminations[-1] or episode.truncations[-1]


def test_the_solvers_dataset_is_all_wins_and_says_what_it_saw(minari):
    dataset = export_minari("solver", DATASET, deals=12)
    assert [episode.rewards.sum() for episode in dataset] == [1] * 12
    assert "solver, which saw the hidden cards" in dataset.storage.metadata["description"]


@pytest.mark.parametrize("observation", ["cards", "moves"])
def test_each_step_has_the_solvers_verdict_on_every_action(minari, observation):
    seen = set()
    for episode in export_minari("random", DATASET, deals=8, observation=observation):
        game = Game.from_deal(int(episode.infos["deal"][0]))
        for step, action in enumerate(episode.actions):
            listed = Positions.from_games([game]).slot_actions()[0]
            stands_for = listed if observation == "moves" else np.arange(77)
            verdicts = episode.infos["privileged_winning_actions"][step]
            legal = episode.observations["action_mask"][step] == 1
            assert not verdicts[~legal].any()
            for verdict, move in zip(verdicts[legal], stands_for[legal], strict=True):
                after = game.copy()
                after.play(int(move))
                assert verdict == solve(after).winnable
                seen.add(verdict)
            game.play(int(stands_for[action]))
    assert seen == {0, 1}


@pytest.mark.parametrize(
    ("options", "returns"),
    [
        ({}, [0.327, 0.764]),
        ({"env": "Wasp-v0", "max_nodes": 10}, [0, 0.699]),
        ({"face_down": (2, 2, 2, 2)}, ANCHORS["ScorpionMedium-v0"]),
        ({"reward": "progress"}, [0, 1]),
        ({"deals": [1]}, [0, 1]),
    ],
)
def test_minari_normalises_a_return_as_the_suite_does(minari, options, returns):
    export_minari("greedy", DATASET, **{"deals": 1} | options)
    scores = minari.get_normalized_score(minari.load_dataset(DATASET), np.array(returns))
    assert scores == pytest.approx([0, 1])


@pytest.mark.parametrize(
    "games",
    [
        {"deals": 3, "split": "fresh", "seed": 5},
        {"deals": [37, 10**20 - 1, 1]},
        {"deals": 3, "env": "ScorpionEasy-v0"},
    ],
)
def test_a_dataset_holds_the_games_that_evaluate_plays(minari, games):
    export_minari("greedy", DATASET, **games)
    dataset = minari.load_dataset(DATASET)
    counted = {"split": "train"} if games["deals"] == 3 else {}
    played = evaluate("greedy", **counted | games, solver=False, progress=False)
    assert [episode.rewards.sum() for episode in dataset] == played["greedy"].won.tolist()
    env = dataset.recover_environment()
    for episode, deal in zip(dataset, played.deals, strict=True):
        seen, _ = env.reset(options={"deal": deal})
        assert np.array_equal(episode.observations["observation"][0], seen["observation"])


def test_an_episode_can_start_from_a_position(minari):
    game = Game.from_deal(100_026)
    *first, last = solve(game).actions
    for action in first:
        game.play(action)
    (episode,) = export_minari(lambda observation, mask: last, DATASET, deals=[game])
    assert (episode.actions.tolist(), episode.rewards.tolist()) == ([last], [1])
    game.play(last)
    with pytest.raises(ValueError, match="position 0 is over"):
        export_minari("random", "scorpion/over-v0", deals=[game])


def test_a_dataset_is_never_overwritten(minari):
    export_minari("random", DATASET, deals=2)
    with pytest.raises(ValueError, match="exists already"):
        export_minari("greedy", DATASET, deals=3)
    assert minari.load_dataset(DATASET).total_episodes == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"dataset_id": "scorpion/no-version"}, "ID is like"),
        ({"dataset_id": "../outside-v0"}, "ID is like"),
        ({"deals": 0}, "deals must be"),
        ({"reward": "score"}, "reward must be one of"),
        ({"observation": "text"}, "observation must be one of"),
        ({"max_nodes": 0}, "max_nodes must be"),
    ],
)
def test_bad_arguments_write_nothing(minari, tmp_path, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        export_minari("random", **{"dataset_id": DATASET} | arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
def test_a_stopped_export_leaves_no_half_dataset(minari, monkeypatch, error):
    replay, replayed = _minari._replay, []

    def stop_at_the_third(*game):
        replayed.append(game)
        if len(replayed) == 3:
            raise error
        return replay(*game)

    monkeypatch.setattr(_minari, "_replay", stop_at_the_third)
    with pytest.raises(type(error)):
        export_minari("random", DATASET, deals=4)
    assert not minari.list_local_datasets()
    assert export_minari("random", DATASET, deals=4).total_episodes == 4
