"""What the server says of a position."""

import random
import re
from dataclasses import asdict
from urllib.parse import urlencode

import pytest
from play.lines import KING_WITH_A_CHOICE, WASP, card, gap_moves, line_to, replay, winning_line

from scorpion_agents._play import view
from scorpion_agents._play.saved import Line, RuleSet
from scorpion_env import Game, Rules, observe, sample_game

ALL_RULES = [Rules(gap, stuck) for gap in (False, True) for stuck in (False, True)]


def entries(game):
    return {e["card"]: e for column in game["position"]["columns"] for e in column["cards"]}


def random_lines(rules, deals=range(30, 36)):
    chance = random.Random(1)
    for deal in deals:
        line = Line(deal=str(deal), rules=RuleSet(**asdict(rules)))
        while not (game := line.replay()).over and game.moves < 40:
            yield line, game
            line.actions.append(chance.choice(game.legal_actions()))


@pytest.mark.parametrize("rules", ALL_RULES)
def test_the_page_is_offered_exactly_the_legal_moves(rules):
    for line, game in random_lines(rules):
        position = view.position_view(line)
        cards = entries({"position": position}).values()
        offered = [move["action"] for entry in cards for move in entry["moves"]]
        offered += [48] * (position["stock"]["action"] == 48)
        assert sorted(offered) == game.legal_actions()
        assert all(bool(entry["moves"]) != bool(entry["why"]) for entry in cards)


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_a_reply_is_the_same_whatever_the_hidden_cards_are(rules, monkeypatch):
    for line, game in random_lines(rules, deals=[37, 38]):
        real = view.position_view(line)
        twin = sample_game(observe(game), rules, game.moves)
        with monkeypatch.context() as patch:
            patch.setattr(Line, "replay", lambda self, twin=twin: twin)
            other = view.position_view(line)
        history = {"moves": None, "last_move": None}  # The twin has none.
        assert other | history == real | history

        hidden = [*game.stock]
        for cards, down in zip(game.columns, game.face_down, strict=True):
            hidden += cards[:down]
        told = re.findall(r"\w+[♣♦♥♠]", real["last_move"] or "")
        assert not set(told) & set(map(view._name, hidden))


@pytest.mark.parametrize(
    ("line", "name", "reason"),
    [
        ((37, []), "3D", "The 3♦ cannot move, since the 4♦ is in the same column as the 3♦."),
        ((37, [], WASP), "QC", "the K♣ is not face up on the table, and no column is empty."),
        ((37, []), "5C", "the 6♣ is not the end of its column: it is in column 7, under the 10♥."),
        ((67, []), "KS", "The K♠ needs an empty column."),
    ],
)
def test_the_games_reasons_are_given_as_sentences(api, line, name, reason):
    assert entries(api.start(*line))[card(name)]["why"].endswith(reason)


@pytest.mark.parametrize(
    ("line", "king", "gaps", "asks"),
    [
        (KING_WITH_A_CHOICE, "KD", [1, 4, 5], True),
        ((67, [7, 43]), "KS", [4, 5], False),  # The stock lands on neither.
        ((11628, [44, 43, 16, 41, 39, 19, 48, 45, 22]), "KH", [2, 5], False),  # It has been dealt.
    ],
)
def test_a_tap_asks_for_a_gap_only_where_the_choice_matters(api, line, king, gaps, asks):
    entry = entries(api.start(*line))[card(king)]
    assert [move["column"] for move in entry["moves"]] == gaps
    assert entry["tap"] == (None if asks else entry["moves"][0]["action"])


def test_a_tap_prefers_a_join_to_a_gap(api):
    def both(game):
        return set(gap_moves(game)) & set(game.legal_actions()) - {48}

    deal, actions = line_to(both, WASP)
    mover = min(both(replay(deal, actions, WASP)))
    assert entries(api.start(deal, actions, WASP))[mover]["tap"] == mover


def test_moves_are_told_in_words(api):
    dealt = api.start(37, [48])["position"]["last_move"]
    assert dealt == "Dealt the stock onto columns 1, 2 and 3. Turned up: 8♠, Q♦, A♣."
    joined = api.start(37, [card("9H")])["position"]["last_move"]
    assert joined == "Moved the 9♥ onto the 10♥ in column 7."
    assert api.start(37, winning_line())["position"]["last_move"].endswith("are finished.")


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_the_copied_text_hides_the_hidden_cards_and_reads_back_whole(rules):
    for line, game in random_lines(rules):
        text = view.position_view(line)["text"]
        assert text.count("??") == sum(game.face_down) + len(game.stock)
        assert Game.from_text(text, rules).to_text() == game.to_text()


def test_copied_text_survives_an_editor_but_needs_its_deal(api):
    text = api.start(37)["position"]["text"]
    edited = "\ufeff" + text.lower().replace("\n", " \r\n")
    assert Game.from_text(edited).to_text() == Game.from_deal(37).to_text()
    with pytest.raises(ValueError, match=r"line 1: .* a title that names their deal"):
        Game.from_text(text.removeprefix("Deal 37\n"))
    with pytest.raises(ValueError, match="already on line"):
        Game.from_text(text.replace("Deal 37", "Deal 38"))


def test_the_largest_deal_keeps_every_digit(api):
    game = api.start(10**20 - 1, rules=Rules(True, True))["position"]
    assert game["link"] == f"?deal={'9' * 20}&any_card_fills_gap=1&deal_only_when_stuck=1"
    link = follow(api, f"{game['link']}&utm_source=mail")
    assert (link["deal"], link["rules"]) == (game["deal"], game["rules"])


def follow(api, text):
    return api.get(f"link?{urlencode({'text': text})}")


@pytest.mark.parametrize(
    "text",
    [
        *("37", " #37 ", "Deal 37", "deal: #37"),
        *("?deal=37", " http://127.0.0.1:8752/?deal=37#top\n", "localhost/?x=1&deal=37"),
    ],
)
def test_a_number_or_a_link_leads_to_the_unfinished_game_of_its_deal(api, text):
    assert follow(api, text) == {"deal": "37", "rules": asdict(Rules()), "game": None}
    untouched = api.start(37)
    assert follow(api, text)["game"] == untouched["id"]
    unfinished = api.start(37, [48])
    api.start(37, [48], WASP)
    api.start(37, replaces=unfinished["id"])
    assert follow(api, text)["game"] == unfinished["id"]


@pytest.mark.parametrize("line_break", ["\r\n", " ", ""])
@pytest.mark.parametrize("rules", ALL_RULES)
def test_a_copied_position_leads_to_its_game(api, rules, line_break):
    game = api.start(10**20 - 1, rules=rules)
    text = game["position"]["text"].replace("\n", line_break)
    assert follow(api, text) == {"deal": "9" * 20, "rules": asdict(rules), "game": game["id"]}


def test_a_number_finds_a_game_under_other_rules_and_neither_finds_a_won_one(api):
    api.start(37, winning_line())
    wasp = api.start(37, [48], WASP)
    assert [follow(api, text)["game"] for text in ("37", "?deal=37")] == [wasp["id"], None]
