import base64
import io
import itertools
import re

import numpy as np
import pytest
from guessing import BruteForce
from PIL import Image

from scorpion_agents import analyse, evaluate, move_values, review_game
from scorpion_env import Game, Positions, Rules, solve
from scorpion_env._render.table import draw_table

# Each is a position that can be won, and the action that loses it.
WRONG_KING = (
    """Stock:
    1: <9H> <AC> QD JD TD KH QH JH TH 5S 4S 3S 8S 7S 6S 5H 4H 3H 2H AH 2D AD 5D 4D 3D
    2: JC TC 6H 2S 7H
    3: KC
    4: <QC> <8H> <6D> 9C 8C 7C 6C 5C 4C 3C 2C
    5: AS
    6: KD KS QS JS TS 9S 9D 8D 7D
    7:""",
    55,
)
BEST_GUESS = (
    """Stock:
    1: <8D> <6C> <KS> 9S 8S 7S
    2: JD TD 9D 7D 6D 5D 4D 3D 2D AD
    3: KC QC JC TC
    4: <9C> <AH> 3H 2H
    5: KD QD 6S JS TS
    6: 6H 5H 4H KH QH JH TH 9H 8H 7H QS 8C 7C
    7: 4S 3S 2S AS 5S 5C 4C 3C 2C AC""",
    35,
)
TOSS_UP = (  # A King to the gap is safe in both layouts, but only puts the guess off.
    """Stock:
    1: <JD> 6S 5S 4S 3S 2S QH KH
    2:
    3: 2H AH AS
    4: <AC> 8D 7D 6D
    5: KS QS JS TS 9S 8S 7S 9C 8C KD QD
    6: KC QC JC TC 5D 4D 3D 2D AD TD 9D
    7: JH TH 9H 8H 7H 6H 5H 4H 3H 7C 6C 5C 4C 3C 2C""",
    29,
)
EQUAL_CHANCES = (
    """Stock:
    1: <QD> 6H 5H 7C 6C 5C 4C 3C 2C
    2: <QH> JC TC 5D 4D 3D 7H 7D 6D 3H 2H AH TH 9H 6S JD
    3: <JH> <8H> 5S 4S 3S 2S AS 4H
    4: <AC> 9C 8C TD 9D 8D
    5: KH
    6: KC QC KS QS JS TS 9S 8S 7S 2D AD
    7: KD""",
    10,
)


def lost_game(position):
    text, action = position
    game = Game.from_text(text)
    game.play(action)
    return game


def play(game, *actions):
    game = game.copy()
    for action in actions:
        game.play(action)
    return game


def layouts(text):
    """Every winnable game that looks like `text`, which has no stock."""
    template, hidden = re.sub("<..>", "<{}>", text), re.findall("<(..)>", text)
    games = [Game.from_text(template.format(*order)) for order in itertools.permutations(hidden)]
    return [game for game in games if solve(game).winnable]


def kept(games, action):
    """By brute force, how many stay winnable along the best line from `action` to a turned card."""
    after = [game for game in (play(game, action) for game in games) if solve(game).winnable]
    if not after or after[0].face_down != games[0].face_down:
        return len(after)
    return max(kept(after, move) for move in after[0].legal_actions())


@pytest.fixture(scope="module")
def analysis():
    return analyse("greedy", 20, draws=30, workers=1, progress=False)


@pytest.mark.parametrize(
    ("position", "cause"), [(WRONG_KING, "error"), (BEST_GUESS, "bad luck"), (TOSS_UP, "bad luck")]
)
def test_with_few_cards_hidden_the_judgement_equals_brute_force(position, cause):
    truth = BruteForce(Game.from_text(position[0]))
    shares = {action: wins / len(truth.winnable) for action, wins in truth.wins_after.items()}

    review = review_game(lost_game(position))

    assert review.cause == cause
    assert review.fatal_move.kept == shares.pop(position[1])
    assert review.fatal_move.best_other_kept == max(shares.values())
    assert shares[review.fatal_move.best_other_action] == max(shares.values())


def test_with_more_cards_hidden_a_value_is_what_the_best_line_keeps(monkeypatch):
    monkeypatch.setattr("scorpion_env._search.values._EXACT_CARDS", 0)
    for text, _ in WRONG_KING, BEST_GUESS, TOSS_UP:
        games = layouts(text)
        actions = games[0].legal_actions()
        shares = [kept(games, action) / len(games) for action in actions]
        assert move_values(games[0])[0, actions].tolist() == shares


def test_a_move_that_only_puts_a_guess_off_is_no_better():
    assert all(solve(play(game, 57)).winnable for game in layouts(TOSS_UP[0]))
    assert review_game(lost_game(TOSS_UP)).cause == "bad luck"


@pytest.mark.parametrize(
    ("position", "cause"),
    [(WRONG_KING, "error"), (BEST_GUESS, "bad luck"), (EQUAL_CHANCES, "bad luck")],
)
def test_sampling_noise_does_not_change_the_judgement(position, cause, monkeypatch):
    monkeypatch.setattr("scorpion_env._search.values._EXACT_CARDS", 0)
    reviews = [review_game(lost_game(position), draws=50, seed=seed) for seed in range(20)]
    assert len({review.fatal_move.kept for review in reviews}) > 1  # These were samples.
    assert sum(review.cause == cause for review in reviews) >= 19


def test_a_search_cut_short_convicts_nobody(monkeypatch):
    monkeypatch.setattr("scorpion_env._search.values._POSITIONS", 2)
    monkeypatch.setattr("scorpion_env._search.values._EXACT_CARDS", 0)
    assert review_game(lost_game(TOSS_UP)).cause == "undecided"


def test_the_fatal_move_is_the_first_after_which_the_solver_finds_no_win(analysis):
    assert len(analysis.losses()) > 5
    for review in analysis.losses():
        start, fatal = Game.from_deal(review.deal), review.fatal_move
        games = [play(start, *review.actions[:n]) for n in range(len(review.actions) + 1)]
        assert [solve(game).winnable for game in games].index(False) == fatal.number
        before = games[fatal.number - 1]
        saving = [
            action for action in before.legal_actions() if solve(play(before, action)).winnable
        ]
        assert (list(fatal.saving_actions), fatal.undecided_actions) == (saving, ())
        assert fatal.action == review.actions[fatal.number - 1]
        assert before.describe(fatal.action) in str(review)


def test_the_curve_falls_from_all_games_to_the_win_rate(analysis):
    curve, causes = analysis.still_winnable(), analysis.losses_by_cause()
    fatal = np.array([review.fatal_move.number for review in analysis.losses()])
    assert curve == pytest.approx([1 - (fatal <= moves).sum() / 20 for moves in range(len(curve))])
    assert curve[0] == 1 and not analysis.undecided().any()
    assert causes["error"] + causes["bad luck"] == sum(causes.values()) == len(fatal)
    assert analysis.plot().axes[0].lines[0].get_ydata().tolist() == curve.tolist()
    assert re.search(rf"error +{causes['error']} ", str(analysis))


def test_regrets_are_the_best_value_less_that_of_the_move_made(analysis):
    review = analysis.losses("error")[0]
    fatal = review.fatal_move.number
    values = move_values(Positions.from_games(map(review.position, range(fatal))), draws=30)
    expected = np.nanmax(values, axis=1) - values[range(fatal), review.actions[:fatal]]
    assert review.regrets.tolist() == [*expected, *[0] * (len(review.actions) - fatal)]
    assert review.plot().axes[0].lines[1].get_ydata().tolist() == [v for _, v in review.values]


def test_an_analysis_sums_the_regrets_of_all_games(analysis):
    sums = [review.regrets.sum() for review in analysis.games]
    assert any(review.game.won and review.regrets.any() for review in analysis.games)
    low, high = analysis.regret_interval
    assert 0 < low < analysis.regret == np.mean(sums) < high
    rows = str(analysis).split("\n\n")[-1].splitlines()[1:5]
    table = np.array([row.split()[-4:] for row in rows], float)
    assert table[-1, -1] == round(100 * analysis.regret, 1)
    assert table[:-1].sum(axis=0) == pytest.approx(table[-1], abs=0.2)


def test_the_games_are_those_that_evaluate_plays_on_any_number_of_workers():
    here, there = (analyse("random", 20, draws=20, workers=n, progress=False) for n in (1, 2))
    played = evaluate("random", deals=20, split="validation", progress=False)["random"]
    assert [review.game.won for review in here.games] == played.won.tolist()
    assert list(map(str, here.games)) == list(map(str, there.games))


def test_an_undecided_solve_is_never_taken_for_a_loss(analysis):
    hurried = analyse("greedy", 20, draws=20, max_nodes=1, workers=1, progress=False)
    assert hurried.losses("undecided") and hurried.undecided().any()
    for quick, exact in zip(hurried.losses(), analysis.losses(), strict=True):
        assert quick.lost_from >= exact.lost_from
        assert quick.fatal_move is None or quick.fatal_move.number == exact.fatal_move.number
    assert (
        hurried.still_winnable() + hurried.undecided() >= analysis.still_winnable() - 1e-9
    ).all()


def test_games_without_a_fatal_move_have_their_own_causes():
    winnable = Game.from_deal(37)
    assert review_game(play(winnable, *solve(winnable).actions)).cause is None
    assert review_game(play(winnable, *solve(winnable).actions[:9])).cause == "unfinished"
    hopeless = analyse(lambda observation, mask: mask.argmax(), [1], progress=False)
    assert hopeless.losses_by_cause()["unwinnable"] == 1
    assert not hopeless.still_winnable().any()


def test_a_player_that_sees_the_hidden_cards_has_no_bad_luck():
    def peeking(observation, mask):
        return mask.argmax()

    peeking.reveal_hidden = True
    analysis = analyse(peeking, 10, progress=False)
    assert analysis.losses() and analysis.losses() == analysis.losses("error")
    assert analysis.regret is None


def test_an_agent_that_cycles_until_the_limit_has_left_the_game_unfinished():
    def dither(observation, mask):  # Takes back each move to a gap, and never deals.
        actions = np.flatnonzero(mask)
        return next((action for action in actions if action != 48), 48)

    rules = Rules(any_card_fills_gap=True)
    analysis = analyse(dither, 10, rules=rules, draws=20, max_nodes=20_000, progress=False)
    assert analysis.losses("unfinished")
    assert analysis.regret is analysis.games[0].regrets is None
    assert "regret" not in str(analysis)
    with pytest.raises(ValueError, match="no move values"):
        analysis.games[0].plot()
    assert all(review.game.moves == 300 for review in analysis.losses("unfinished"))


def test_the_gif_has_a_frame_for_each_position_and_rests_on_the_marked_move(analysis, tmp_path):
    review = analysis.losses()[0]
    review.save_gif(tmp_path / "game.gif")
    before = review.position(review.fatal_move.number - 1)
    marked, plain = draw_table(before, mark=review.fatal_move.action), draw_table(before)
    outline = (marked != plain).any(axis=2)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == review.game.moves + 1
        usual = gif.info["duration"]
        gif.seek(before.moves)
        assert gif.info["duration"] > usual
        assert np.abs(np.array(gif.convert("RGB"), int) - marked)[outline].mean() < 10


def test_the_step_through_holds_every_position_and_opens_at_the_fatal_move(analysis):
    review = analysis.losses()[0]
    page = review._repr_html_()
    frames = re.search('data-frames="([^"]*)"', page)[1].split()
    assert len(set(frames)) == review.game.moves + 1
    assert f'<img src="data:image/png;base64,{frames[review.fatal_move.number - 1]}"' in page
    assert Image.open(io.BytesIO(base64.b64decode(frames[-1]))).format == "PNG"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: review_game(37), "game must be"),
        (lambda: review_game(Game.from_deal(37), draws=5), "draws must be from 20"),
        (lambda: review_game(Game.from_deal(37)).position(1), "moves must be from 0 to 0"),
        (lambda: analyse("greedy", []), "at least one deal"),
        (lambda: analyse("greedy", [0]), "the deal number"),
        (lambda: analyse("greedy", "ten"), "deals must be a whole number"),
        (lambda: analyse("greedy", [1]).losses("luck"), "cause must be one of"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_move_that_could_not_be_valued_is_not_said_to_have_no_regret(monkeypatch):
    monkeypatch.setattr("scorpion_env._search.values.patience_for", lambda _: 0)
    analysis = analyse("greedy", deals=2, env="ScorpionMedium-v0", draws=20, workers=1)
    regrets = np.concatenate([game.regrets for game in analysis.games])
    assert np.isnan(regrets[0]) and analysis.regret == pytest.approx(np.nansum(regrets) / 2)
    assert f"leaves out {np.isnan(regrets).sum()} moves" in str(analysis)
    assert "face down 2,2,2,2" in analysis.title and "nan" not in f"{analysis}{analysis.games[0]}"
