"""The grammar of one move in words. Whatever it does not describe is refused."""

import re

from .._support.checks import InputError
from .cards import RANKS, SUITS
from .typed_lines import plain

ParsedMove = dict[str, tuple[str, str]]  # a token's kind and words, by the name of a part of _MOVE

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh"]
_RANK_WORDS = ["ace", *_NUMBERS[1:], "jack", "queen", "king"]
_RANK_OF = {"10": 9} | {w: r for names in (_RANK_WORDS, RANKS.lower()) for r, w in enumerate(names)}
_COUNT_OF = {word: n + 1 for names in (_NUMBERS, _ORDINALS) for n, word in enumerate(names)}
_SUITS_OF = {"c": "C", "d": "D", "h": "H", "s": "S", "r": "DH", "b": "CS"}  # by the first letter
_SPELLINGS = {
    r"\A\W*\d{1,3}[.)\]] |```\w*\n|\\(?:text)?color\{\w+\}": " ",  # a number in a list; markup
    r"[♣♧]|\\club(?:suit)?": " clubs ",
    r"[♦♢]|\\diamond(?:suit)?": " diamonds ",
    r"[♥♡❤]|\\heart(?:suit)?": " hearts ",
    r"[♠♤]|\\spade(?:suit)?": " spades ",
    r"[→⇒➡⟶➔➜]|--?>|=>|(?<=\w)>|(?<=\d)-(?=\d)|\\(?:to|(?:long)?rightarrow)": " to ",
    r"\\(?:text[a-z]{0,2}|math[a-z]{2}|quad|[,;! ]?(?![a-z]))|(?<!~)~(?!~)": " ",
    r"[*_`\"“”$#{}()\[\]✅]|\B['\u2018]|'\B": " ",
}

# These patterns read words and signs that are each followed by one space.
_RANK = f"(?:{'|'.join(_RANK_OF)})"
_SUIT = "(?:club|diamond|heart|spade)s?"
_CARD = (
    rf"(?:the )?(?:(?!a {_SUIT}(?<!s) ){_RANK}(?: of | - | )?(?:{_SUIT}|[cdhs])"
    rf"|(?:{_SUIT}|red|black) {_RANK}|[jqk]|{'|'.join(_RANK_WORDS)}) "
)
_COUNT = rf"(?:[0-9]{{1,2}}|{'|'.join(_NUMBERS)}) "
_PILE = r"(?:col(?:umn| \.)?|pile|stack)"
_LEAD_IN = re.compile(
    r"\A(?:[-•>+] )?(?:(?:ok|okay|sure|alright|so|now|next|first|please) (?:[,.!] )?"
    r"(?=.*\b(?:play|move|deal|draw|to|onto) )){0,2}"  # "So the 9H" is a sentence that broke off.
    r"(?:(?:my |the )?(?:best |next |final )?(?:move|answer|action|choice) (?:is |will be )?(?:: )?"
    r"|(?:let's|let me|(?:i think )?(?:i|we)(?:'ll| will|'d| would|'m| am)?) "
    r"(?:(?:going|want|like|choose) to )?(?:now )?)?"
    r"(?:(?:play|playing|move|moving|put|place|choose|pick|select|go with|start with) (?:: )?)?"
    r"(?:\n )*"
)
_TOKENS = {
    "STOP": r"(?:(?:, )?(?:please|now) |[.!。] )++\Z",
    "REASON": r"(?:[-–—,.;] )?(?:because|since|reason :|(?:(?:as )?(?:this|that|it|which) |to )?"
    r"(?:move )?(?:will )?(?:free|uncover|expos|reveal|open|turn(?!s out)|clear|empti|emptying|keep"
    r"|flip|releas|connect|gives|helps|moves (?!on|to)|(?:is )?(?:the )?(?:best|safest) (?!is )"
    r"|build|extend|complet|unblock|creat|allow|lets))(?:(?!\b(?:but|or)\b)[^\n,.;:!?])*+",
    "RIDERS": rf"(?:along )?(?:with|and) (?:all )?(?:its |the )?(?:{_COUNT})?(?:riders?|cards?) "
    rf"(?:on it |on top )?|with {_CARD}(?:(?:, )?(?:and )?{_CARD})*+(?:riding (?:along )?)?",
    "DEAL": r"(?:(?:deal|dealing|draw) (?:the )?(?:remaining )?(?:3 |three )?(?:stock )?"
    r"(?:cards? )?(?:from (?:the )?(?:stock|talon|deck) )?|(?:use )?(?:the )?(?:stock|talon) )"
    r"(?:pile )?(?:(?:on)?to columns 1 (?:, 2 (?:, )?and|to) 3 )?",
    "COLUMN": rf"(?:the )?(?:{_PILE} ?{_COUNT}|(?:{'|'.join(_ORDINALS)}|[1-7][snrt][tdh]) {_PILE} )"
    r"(?:empty |gap )?",
    "GAP": r"(?:the |an? )?(?:gap|space|(?:empty|vacant)"
    rf"(?: (?:{_PILE}(?! {_COUNT})|gap|space|slot|spot))?) ",
    "CARD": _CARD,
    "NUMBER": r"(?:the )?[0-9]{1,2} ",
    "TO": r"(?:on ?to|into|to|on top of) (?:the end of )?",
    "ON": "on ",
    "AT": "(?:, )?(?:from|in|at) |, (?=col)",
    "DASH": "[-–—] ",
    "OTHER": "(?s:.+)",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in _TOKENS.items()))
# This reads the tokens' kinds, joined. Only a marked answer may give a reason.
_MOVE = re.compile(
    """(
        (?P<deal>DEAL)
      | (?=CARD | (NUMBER | (AT)? COLUMN) (TO|ON))
        (?P<card>CARD|NUMBER)? (RIDERS)? ((AT|ON)? (?P<origin>COLUMN))?? (RIDERS)?
        ((TO | ON | (DASH)? (?!COLUMN)) (?P<goal>CARD|NUMBER|GAP|COLUMN)
            ((AT|ON)? (?P<target>COLUMN|NUMBER))?)?
        ((AT)? (?P<first>COLUMN) TO (?P<second>COLUMN|NUMBER))? (RIDERS)?
    ) (?P<reason>REASON)? (STOP)?""",
    re.VERBOSE,
)
# Alone, each could be a place in the list of moves, or the start of a sentence.
_NOT_A_CARD_ALONE = re.compile(rf"\W*+(?:[Aa][sh]|(?i:{'|'.join(_NUMBERS)}))\W*+")


def read_move(answer: str, marked: bool) -> ParsedMove:
    """Parse an answer that is one move and nothing else, without a look at the table."""
    words = _LEAD_IN.sub("", _words(answer))
    kinds, token_at = "", {}
    for token in _TOKEN.finditer(words):
        token_at[len(kinds)] = str(token.lastgroup), token[0]
        kinds += str(token.lastgroup)
    move = _MOVE.fullmatch(kinds)
    if move and (marked or not move["reason"]) and not _NOT_A_CARD_ALONE.fullmatch(answer):
        return {part: token_at[move.start(part)] for part in _MOVE.groupindex if move[part]}
    if re.search(rf"\b(?!a[sh] )(?:{_CARD}|deal |stock )", words):
        raise InputError('no move was found: give one alone, or on a last line after "Move:"')
    raise InputError("no move was found: name a card, such as 9H, or say 'deal'")


def _words(answer: str) -> str:
    """Return the answer in lower case, without markup, with one space after each word and sign."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), answer)
    text = plain(text).lower().replace("’", "'")
    for spelling, meaning in _SPELLINGS.items():
        text = re.sub(spelling, meaning, text)
    return "".join(f"{word} " for word in re.findall(r"[\w']+|\S|\n", text.strip()))


def cards_in(words: str) -> list[int]:
    """Return the cards that the words of a `CARD` token could name."""
    parts = re.findall(rf"{_SUIT}|red|black|{_RANK}(?=(?:{_SUIT}|[cdhs])? )|[cdhs](?= )", words)
    rank = next(_RANK_OF[part] for part in parts if part in _RANK_OF)
    suits = next((_SUITS_OF[part[0]] for part in parts if part not in _RANK_OF), SUITS)
    return [len(SUITS) * rank + SUITS.index(suit) for suit in suits]


def number_in(words: str) -> int:
    """Return the number in the words of a `NUMBER` or `COLUMN` token."""
    (number,) = re.findall(rf"[0-9]+|{'|'.join(_COUNT_OF)}", words)
    return _COUNT_OF.get(number) or int(number)
