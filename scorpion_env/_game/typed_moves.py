"""A move as people and language models write it, read as far as words go, without the table."""

import re
from dataclasses import dataclass, field

from .._support.checks import InputError
from .cards import CARDS, RANKS, SUITS
from .typed_lines import plain

LONGEST_MOVE = 10_000
"""The most characters in a move, with any reasoning before it."""

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"]
_RANK_WORDS = ["ace", *_NUMBERS[1:], "jack", "queen", "king"]
_RANK_OF = {"10": 9} | {w: r for names in (_RANK_WORDS, RANKS.lower()) for r, w in enumerate(names)}
_COUNT_OF = {word: n + 1 for names in (_NUMBERS, _ORDINALS) for n, word in enumerate(names)}
_SUITS_OF = {"c": "C", "d": "D", "h": "H", "s": "S", "r": "DH", "b": "CS"}
"""By the first letter of a suit or a colour."""

_SIGNS = str.maketrans(
    {
        sign: f" {word} "
        for signs, word in [
            ("♣♧", "clubs"),
            ("♦♢", "diamonds"),
            ("♥♡❤", "hearts"),
            ("♠♤", "spades"),
            ("→⇒➡⟶➔➜", "to"),
        ]
        for sign in signs
    }
    | {"_": " ", "*": "", "\u2019": "'"}
)
_MARKED = re.compile(
    r"(?:^[^\w\n]{0,9}|[.!?] |\"|\b(?:my|final|best|next|chosen) )(?:move|answer|action)"
    r"\"? ?:\s*+(.+)"
    r"|<(?:move|answer|action)>([^<]++)</|\\boxed\{(.+)",
    re.IGNORECASE | re.MULTILINE,
)
_DOUBT = re.compile(
    r"\b(?:not?|never|cannot|dont|cant|avoid|undo|skip|except|instead|illegal|without|before"
    r"|after|unless|under(?:neath)?)\b|n't\b|<-|←"
)
_TO = r"(?:\b(?:on ?to|into|to|on)\b|[-=]?>)"
_RANK = rf"(?:10|[2-9jqk]|{'|'.join(_RANK_WORDS)})"
_SUIT = r"(?:club|diamond|heart|spade)"
_COUNT = rf"(?:[0-9]{{1,4}}|{'|'.join(_NUMBERS)})\b"
_COLUMN = r"(?:col(?:umn)?s?|piles?|stack)"
# As, ad and ah are words too: they are cards in capitals, or where a card would stand.
_WORD_LIKE_AN_ACE = re.compile(rf"\b(?!(?-i:A[SDH]))a[sdh]\b(?! *+(?:$|with\b|{_TO}))", re.I | re.M)
# A number in a list, and whatever is said of the riders.
_ASIDE = re.compile(
    rf"^ ?[0-9]{{1,3}}[.)] (?=.*\w)|\b{_COUNT} (?:riders?|cards?)\b"
    rf"|(?P<card>\b(?:[0-9atjqk]0?[cdhs]|{_SUIT}s?) )with\b"
    rf"(?:(?!\b(?:or|then)\b)[^.;\n]){{0,200}}?(?={_TO})",
    re.MULTILINE,
)
_CLAUSE_END = re.compile(r"[\n\r;!?]|(?<!col)\.(?!\w)|\b(?:or|then)\b")
_TOKEN = re.compile(
    rf"\b{_COLUMN}[ .#]*(?P<source>{_COUNT}) ?(?:{_TO}|-) ?(?:{_COLUMN}[ .#]*)?"
    rf"(?P<target>{_COUNT})(?! (?:of |{_SUIT}|[cdhs]\b))"
    rf"|\b{_COLUMN}[ .#]*(?P<column>{_COUNT})"
    rf"|\b(?P<ordinal>{'|'.join(_ORDINALS)}|[0-9](?=st|nd|rd|th))\w* (?=(?:empty )?{_COLUMN})"
    rf"|\b(?P<rank>{_RANK}|[at])(?: (?:of )?|-?)(?P<suit>{_SUIT}s|(?<!\ba ){_SUIT}|[cdhs])\b"
    rf"|\b(?P<kind>{_SUIT}s?|red|black) (?P<kind_rank>{_RANK}|[at])\b"
    rf"|\b(?P<number>[0-9]++)\b|\b(?P<lone_rank>{_RANK})\b|\b(?P<lone_suit>{_SUIT})s?\b"
    r"|\b(?P<gap>gap|empty|space|vacant)\b|\b(?P<deal>deal|stock|talon|draw)\b"
    rf"|\b(?P<origin>from)\b|(?P<to>{_TO})"
)
SEVERAL = "the text names more than one move"
_NO_MOVE = "no move was found: name a card, such as 9H, or say 'deal'"


@dataclass
class End:
    """What is said of one end of a move. Each field that is not empty must fit."""

    cards: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)  # counted from 1
    number: int | None = None  # a rank or a column


@dataclass
class Wish:
    """What one clause says of a move."""

    source: End = field(default_factory=End)
    target: End = field(default_factory=End)
    either: set[int] = field(default_factory=set)  # columns that could be at either end
    gap: bool = False
    deal: bool = False


def read_wishes(text: str) -> list[Wish]:
    """One for each clause that speaks of a move. If some are marked as the answer, only those."""
    if not isinstance(text, str):
        raise InputError(f"a move must be text, not {type(text).__name__}")
    if len(text) > LONGEST_MOVE:
        raise InputError(f"a move has at most {LONGEST_MOVE:,} characters, not {len(text):,}")
    text = re.sub(r"[^\S\n\r]+", " ", plain(text).translate(_SIGNS))
    text = "\n".join("".join(groups) for groups in _MARKED.findall(text)) or text
    text = _WORD_LIKE_AN_ACE.sub("", re.sub(r"</?[a-z]{3,}>", " ", text)).lower()
    clauses = _CLAUSE_END.split(re.sub(" +", " ", _ASIDE.sub(r" \g<card>", text)))
    wishes = [wish for wish in map(_read_clause, dict.fromkeys(clauses)) if wish != Wish()]
    if not wishes:
        raise InputError(_NO_MOVE)
    if doubt := _DOUBT.search(text):
        word = doubt[0] if doubt[0].isascii() else "<-"
        raise InputError(f'"{word}" leaves the move in doubt: give it alone, or after "Move:"')
    return wishes


def _read_clause(clause: str) -> Wish:
    wish = Wish()
    end, arrived, previous = wish.source, False, None
    for token in _TOKEN.finditer(clause):
        between = clause[previous.end() : token.start()].strip() if previous else "the start"
        after_to = bool(previous and previous["to"]) and between in ("", "the")
        if token["to"]:  # Before anything is named, it may be the "to" of "I want to".
            arrived = arrived or wish.source != End() or bool(wish.either)
            end = wish.target if arrived else end
        elif token["origin"]:
            end = wish.source
        elif token["deal"]:
            wish.deal = True
        elif token["gap"]:
            wish.gap, end = True, wish.target
        elif token["source"]:
            wish.source.columns.add(_count(token["source"]))
            wish.target.columns.add(_count(token["target"]))
        elif column := token["column"] or token["ordinal"]:
            _add_column(wish, end, _count(column), previous if between in ("", "the") else None)
        elif token["number"] and wish.deal:
            pass  # The stock goes onto columns 1, 2 and 3.
        else:
            if after_to and not arrived:
                raise InputError("name the card that moves, before the place that it goes to")
            if not arrived and wish.source != End() and between in ("", "-", "–", "—"):
                end = wish.target
            elif not arrived and not token["number"]:
                end = wish.source
            _add_card(end, token)
        previous = token
    _check(wish)
    return wish


def _add_column(wish: Wish, end: End, column: int, word_before: re.Match[str] | None) -> None:
    if word_before and word_before["to"] == "on" and wish.target == End():
        wish.either.add(column)
    elif word_before and word_before["to"]:
        wish.target.columns.add(column)
    else:
        said = end is wish.target or (word_before and word_before["origin"])
        (end.columns if said else wish.either).add(column)


def _add_card(end: End, token: re.Match[str]) -> None:
    if (token["number"] or token["lone_rank"]) and token.string.startswith(" of ", token.end()):
        raise InputError("a card's suit is clubs, diamonds, hearts or spades")
    if token["number"]:
        if end.number is not None:
            raise InputError(SEVERAL)
        end.number = int(token["number"][:9])
        return
    if end.cards:
        raise InputError(SEVERAL)
    rank = token["rank"] or token["kind_rank"] or token["lone_rank"]
    suit = token["suit"] or token["kind"] or token["lone_suit"]
    end.cards = {
        card
        for card in range(CARDS)
        if (not rank or card // len(SUITS) == _RANK_OF[rank])
        and (not suit or SUITS[card % len(SUITS)] in _SUITS_OF[suit[0]])
    }


def _check(wish: Wish) -> None:
    source, target = wish.source, wish.target
    if wish.deal:
        if source != End() or target.cards or wish.gap:
            raise InputError(SEVERAL)
    elif len(source.columns) > 1 or len(target.columns) > 1:
        raise InputError(SEVERAL)
    elif wish != Wish() and len(source.cards) not in range(1, len(SUITS) + 1):
        start = source != End() or wish.either
        if not (start and (target != End() or wish.gap)):
            raise InputError(_NO_MOVE)


def _count(word: str) -> int:
    return _COUNT_OF.get(word) or int(word)
