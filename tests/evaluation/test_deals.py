"""Which games are played, and how agents meet them."""

import itertools
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from scorpion_agents import Agent, Evaluation, evaluate, load_agent
from scorpion_env import Game, Positions, Rules, observe, solve, winnable_deals
from scorpion_env._core import IDS
from scorpion_env.wrappers import TextGame

RUN = Path(__file__).parents[1] / "data" / "run-v1"
HERE = {"progress": False, "workers": 1}
ALONE = {**HERE, "solver": False}
WASP = Rules(any_card_fills_gap=True)


def last_legal(observation, mask):
    return np.flatnonzero(mask)[-1]


def first_legal(observation, mask):
    return mask.argmax()


def by_hand(game):
    game = game.copy()
    while not game.over:
        game.play(game.legal_actions()[0])
    return game


class Seeded:
    def reseed(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, observations, masks):
        return (self.random.random(masks.shape) * masks + masks).argmax(axis=1)


@pytest.mark.parametrize(
    ("agent", "rules", "outcomes"),
    [
        ("random", None, "000000100000000010000001000010000000100100001"),
        ("random", Rules(False, True), "011110000010000011100010101010011011101001111"),
        ("greedy", None, "000011101000110001001111001010101100010100000"),
        ("greedy", WASP, "011110010101000111100000001100101101001011101"),
        (RUN, None, "000000000000000010000000010010000000000100001"),
        (last_legal, None, "001100000000000010000000000010000000000000000"),
        (Seeded(), None, "000000000010000000001010101010000000011000000"),
    ],
)
def test_a_call_wins_the_games_that_it_won_in_the_first_release(agent, rules, outcomes):
    result = evaluate(agent, deals=45, seed=3, split="validation", rules=rules, **ALONE)
    assert result.agents[0].outcomes == outcomes


def test_listed_deals_are_played_winnable_or_not():
    numbers = [*range(100_020, 100_040), 10**20 - 1]
    result = evaluate(first_legal, deals=iter(numbers), **HERE)
    games = [Game.from_deal(number) for number in numbers]
    assert result.deals == tuple(numbers)
    assert result["solver"].won.tolist() == [solve(game).winnable for game in games]
    assert result["first_legal"].won.tolist() == [by_hand(game).won for game in games]
    assert 0 < result["solver"].wins < 21
    assert str(result).startswith("21 chosen deals") and "winnable" not in str(result)
    assert result.to_dict()["agents"][0]["share_of_all_deals"] is None


def test_a_count_plays_as_the_list_of_its_deals_does():
    counted = evaluate("random", deals=25, split="validation", **ALONE)
    listed = evaluate("random", deals=winnable_deals("validation")[:25], **ALONE)
    assert listed["random"].outcomes == counted["random"].outcomes


def test_games_go_on_from_where_they_are_under_their_own_rules(tmp_path):
    rules, games = Rules(deal_only_when_stuck=True), []
    for left, deal in enumerate(winnable_deals("train", rules)[:12]):
        games.append(game := Game.from_deal(deal, rules))
        line = solve(game).actions
        for action in line[: len(line) - 3 * left]:
            game.play(action)
    before = [game.to_text() for game in games]
    positions = Positions.from_games(games)
    for deals in games, positions:
        result = evaluate(first_legal, deals=deals, **HERE)
        assert (result.rules, result["solver"].wins) == (rules, 12)
        assert result["first_legal"].won.tolist() == [by_hand(game).won for game in games]
    assert [game.to_text() for game in games] == before
    assert positions.over.tolist() == [True] + [False] * 11
    result.save(tmp_path / "results.json")
    assert Evaluation.load(tmp_path / "results.json") == result


@pytest.mark.parametrize("deals", [[100_026] * 60, Positions.from_deals([100_026]).repeat(60)])
def test_repeats_of_one_game_get_random_numbers_of_their_own(deals):
    seeds, agent = [], Recorder()
    agent.reseed = seeds.append
    evaluate(agent, deals=deals, **ALONE)
    assert len(set(seeds)) == 6
    whole, parts = (evaluate("random", deals=deals, shard_size=n, **ALONE) for n in (60, 20))
    assert whole["random"].outcomes == parts["random"].outcomes


def test_another_pattern_has_winnable_deals_of_its_own():
    result = evaluate(first_legal, deals=20, split="validation", face_down=[1, 1, 1, 1, 0], **HERE)
    games = {n: Game.from_deal(n, None, (1,) * 4) for n in range(100_001, result.deals[-1] + 1)}
    assert list(result.deals) == [deal for deal, game in games.items() if solve(game).winnable]
    assert result["first_legal"].won.tolist() == [by_hand(games[n]).won for n in result.deals]
    assert result.winnable_share == pytest.approx(0.48, abs=0.02)
    assert "face down 1,1,1,1)" in str(result)


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_fresh_deals_are_winnable_and_in_no_split_and_follow_the_seed(rules):
    def fresh(count, seed):
        return evaluate("solver", deals=count, split="fresh", seed=seed, rules=rules, **HERE)

    result = fresh(12, 5)
    assert result["solver"].wins == 12 and min(result.deals) >= 2**53
    assert fresh(5, 5).deals == result.deals[:5]
    assert not set(fresh(12, 6).deals) & set(result.deals)


def test_a_seed_draws_the_same_fresh_deals_in_every_release():
    assert evaluate("solver", deals=2, split="fresh", seed=0, **HERE).deals == (
        540629429057320361,
        2180411562519181161,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("fresh", "none of 1,048,576 deals drawn from the fresh split"),
        ("validation", "the validation split has 0 winnable deals"),
    ],
)
def test_a_pattern_that_is_never_won_is_refused(split, message):
    with pytest.raises(ValueError, match=rf"{message} .*face_down=\(6, 6, 6, 6, 6, 6, 6\)"):
        evaluate("greedy", deals=1, split=split, face_down=(6,) * 7, **HERE)


class Lookup:
    """Knows each test deal by its opening, and replays the solver's line. Else plays as greedy."""

    def __init__(self):
        numbers = winnable_deals("test")
        openings = Positions.from_deals(numbers).observe()
        self.deals = {row.tobytes(): n for row, n in zip(openings, numbers, strict=True)}
        self.lines, self.fallback = {}, load_agent("greedy")

    def act(self, observations, masks, games):
        for game, observation in zip(games, observations, strict=True):
            if game not in self.lines:
                deal = self.deals.get(observation.tobytes())
                self.lines[game] = iter(solve(Game.from_deal(deal)).actions if deal else ())
        usual = self.fallback.act(observations, masks)
        return [next(self.lines[game], action) for game, action in zip(games, usual, strict=True)]


def test_an_agent_that_looks_deals_up_wins_all_test_deals_and_gains_nothing_on_fresh_ones():
    lookup = Lookup()
    assert evaluate(lookup, deals=100, **ALONE)["Lookup"].wins == 100
    fresh = evaluate(lookup, "greedy", deals=100, split="fresh", seed=0, **ALONE)
    assert fresh["Lookup"].outcomes == fresh["greedy"].outcomes


class Recorder:
    def __init__(self, observation="cards"):
        self.observation, self.seen, self.widths = observation, {}, []

    def act(self, observations, masks, games):
        self.widths.append(len(masks))
        for game, observation in zip(games.tolist(), observations, strict=True):
            self.seen.setdefault(game, []).append(observation)
        return masks.argmax(axis=1)


@pytest.mark.parametrize("kind", ["cards", "grid", "compact", "text"])
def test_an_agent_sees_its_games_as_the_environment_shows_them_and_nothing_else(kind):
    agent = Recorder(kind)
    result = evaluate(agent, deals=12, split="validation", batch=5, **ALONE)
    env = gym.make("Scorpion-v0", observation=kind.replace("text", "cards"))
    env = TextGame(env) if kind == "text" else env
    assert max(agent.widths) == 5
    for deal, seen in zip(result.deals, agent.seen.values(), strict=True):
        shown, game = [env.reset(options={"deal": deal})[0]], Game.from_deal(deal)
        for action in by_hand(game).actions[:-1]:
            shown.append(env.step(game.describe(action) if kind == "text" else action)[0])
            game.play(action)
        assert np.array_equal(seen, shown) and np.array(seen).dtype == np.array(shown).dtype


def test_the_number_of_a_game_tells_nothing_of_its_deal():
    agent = Recorder()
    for _ in range(2):
        evaluate(agent, deals=300, batch=256, **ALONE)
    assert (len(agent.seen), max(agent.widths)) == (600, 256)
    assert list(agent.seen)[:300] != sorted(list(agent.seen)[:300])


def test_a_game_ends_at_the_environments_limit_on_steps():
    class Cycling(Recorder):
        def act(self, observations, masks, games):
            super().act(observations, masks, games)
            return list(map(last_legal, observations, masks))

    agent = Cycling()
    evaluate(agent, deals=5, rules=WASP, **ALONE)
    assert max(map(len, agent.seen.values())) == gym.spec("Wasp-v0").max_episode_steps


def test_an_illegal_move_can_lose_its_game_alone():
    def slipping(observation, mask):
        legal, mask[:] = mask.argmax(), True  # Its copy of the mask is no judge.
        return -1 if observation.tobytes() == opening else legal

    sound = evaluate(first_legal, deals=30, split="validation", **ALONE)
    place = sound["first_legal"].outcomes.index("1")
    opening = observe(Game.from_deal(sound.deals[place])).tobytes()
    result = evaluate(slipping, deals=30, split="validation", on_illegal="lose", **ALONE)
    assert result["slipping"].outcomes == sound["first_legal"].outcomes.replace("1", "0", 1)
    assert result["slipping"].illegal == 1 and "illegal" in str(result)


def test_an_agent_that_reads_text_may_answer_in_words():
    game = Game.from_deal(100_026)
    words = []
    for action in solve(game).actions:
        words.append(game.describe(action))
        game.play(action)

    def saying(replies):
        def talker(text, mask):
            return next(replies)

        talker.observation = "text"
        return talker

    class Talker(Agent):
        observation = "text"

        def choose_actions(self, observations, masks, replies=iter(words)):  # noqa: B008
            return [next(replies) for _ in observations]

    result = evaluate(saying(iter(words)), Talker(), deals=[100_026], **ALONE)
    assert (result["talker"].wins, result["Talker"].wins) == (1, 1)
    lost = saying(itertools.repeat("I give up"))
    assert evaluate(lost, deals=3, on_illegal="lose", **ALONE)["talker"].illegal == 3
    with pytest.raises(ValueError, match="said 'I give up' at move 1 of deal 37, and that cannot"):
        evaluate(lost, deals=[37], **ALONE)


@pytest.mark.parametrize("hook", ["score_actions", "choose_actions"])
def test_a_subclass_defines_any_one_method(hook):
    def scores(self, observations, masks):
        return -np.arange(77.0) * masks

    def choices(self, observations, masks):
        return masks.argmax(axis=1)

    agent = type("Mine", (Agent,), {hook: scores if "score" in hook else choices})()
    result = evaluate(agent, first_legal, deals=20, split="validation", **ALONE)
    assert result["Mine"].outcomes == result["first_legal"].outcomes


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"deals": []}, "at least one deal"),
        ({"deals": Positions.from_deals([])}, "at least one deal"),
        ({"deals": "37,38"}, "deals must be a whole number of deals, or"),
        ({"deals": 2.0}, "deals must be a whole number of deals, or"),
        ({"deals": True}, "deals must be a whole number"),
        ({"deals": [37, 0]}, r"deals\[1\]: the deal number must be from 1"),
        ({"deals": np.array([37.0])}, r"deals\[0\]: .* whole number"),
        ({"deals": np.ones((2, 2), int)}, r"deals\[0\]: .* whole number"),
        ({"deals": range(1, 10**19)}, "more than 10,000,000"),
        ({"deals": [37, Game.from_deal(38)]}, "all deal numbers or all Games"),
        ({"deals": [Game.from_deal(37), Game.from_deal(37, WASP)]}, "same rules"),
        ({"deals": Game.from_deal(37), "rules": WASP}, "the games in deals have"),
        ({"deals": [100_001], "split": "test"}, "leave split out, or give deals as a count"),
        ({"deals": Game.from_deal(37), "env": "Wasp-v0"}, "the games in deals have"),
        ({"env": "Wasp-v0", "rules": Rules()}, "give env or rules"),
        ({"env": "Wasp"}, "env must be one of"),
        ({"deals": Game.from_deal(37), "face_down": (1, 1)}, "dealt already"),
        ({"face_down": (7,)}, "face_down must be from 0 to 6"),
        ({"face_down": (1, 1), "rules": WASP}, "list the deals"),
        ({"face_down": (1, 1), "rules": WASP, "split": "fresh"}, "list the deals"),
        ({"on_illegal": "skip"}, "on_illegal must be one of 'raise', 'lose'"),
        ({"batch": 0}, "batch must be at least 1"),
        ({"batch": 64, "shard_size": 100}, "multiple of 64"),
    ],
)
def test_bad_games_are_refused_before_any_work(keywords, message, tmp_path):
    agent = Recorder()
    with pytest.raises(ValueError, match=message):
        evaluate(agent, shards=tmp_path / "shards", **HERE, **keywords)
    assert not agent.seen and not list(tmp_path.iterdir())


def test_fresh_deals_with_no_seed_get_a_new_one_which_is_shown_and_stored(tmp_path):
    first, second = (evaluate("random", deals=5, split="fresh", **ALONE) for _ in range(2))
    assert not set(first.deals) & set(second.deals) and f"seed {first.seed} " in str(first)
    first.save(tmp_path / "results.json")
    seed = Evaluation.load(tmp_path / "results.json").seed
    again = evaluate("random", deals=5, split="fresh", seed=seed, **ALONE)
    assert (again.deals, again["random"].outcomes) == (first.deals, first["random"].outcomes)


@pytest.mark.parametrize("env", IDS)
def test_an_id_deals_what_its_environment_deals(env):
    agent = Recorder()
    result = evaluate(agent, deals=3, split="validation", env=env, **ALONE)
    game = gym.make(env)
    for deal, seen in zip(result.deals, agent.seen.values(), strict=True):
        observation, info = game.reset(options={"deal": deal})
        assert np.array_equal(observation, seen[0])
        assert np.array_equal(game.step(info["action_mask"].argmax())[0], seen[1])
    assert result.rules == game.unwrapped.game.rules
    assert evaluate("greedy", deals=game.unwrapped.game, env=env, **ALONE).rules == result.rules
