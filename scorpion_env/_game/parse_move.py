"""Moves in words: their grammar, and the legal action that fits, with no look at a hidden card.

The marked answers in a language model's reply are found in time linear in the reply's length.
"""

import json
import re
from collections.abc import Sequence

from .._support.checks import InputError
from .cards import DEAL, FIRST_KING, PARENT, RANKS, SUITS, card_name, gap_move
from .describe_moves import describe, why_illegal, why_no_gap, why_stuck
from .piles import Piles
from .position_text import conceal
from .rules import Rules
from .typed_table import plain

_ADVICE = 'end with one line such as "Move: 9H onto TH" or "Move: KS to column 3"'
_NUMBERS = "one|two|three|four|five|six|seven|eight|nine|ten"
_ORDINALS = "first|second|third|fourth|fifth|sixth|seventh"
_RANK_WORDS = _NUMBERS.replace("one", "ace") + "|jack|queen|king"
_NAMES = _NUMBERS, _ORDINALS, _RANK_WORDS, "|".join(RANKS.lower()), "1|2|3|4|5|6|7|8|9|10"
_PLACE_OF = {word: n for names in _NAMES for n, word in enumerate(names.split("|"))}  # from 0
_SPELLINGS = {"[♣♧]": " clubs ", "[♦♢]": " diamonds ", "[♥♡❤]": " hearts ", "[♠♤]": " spades "} | {
    r"\\(club|diamond|heart|spade)(?:suit)?": r" \1s ",
    r"\b[Aa][sh]\b(?! (?:on|to|onto) )": "since",  # These words are no Aces.
    r"(?im)^[^\w\n]*+(?:\d+[.)] |(?:move|step) \d+:)|^ *+- |```\w*$|\\(?:text)?color\{\w+\}": " ",
    r"(?<=\w )\+(?= \w)": "plus",
    r"(?i)\bfill (the gap.{0,12}?) with ((?:the )?\w+(?: of \w+)?)": r"move \2 to \1",
    r"[→⇒➡⟶➔➜]|--?>|=>|(?<=\w)>|(?<=\d)-(?=\d)|\\(?:to|(?:long)?rightarrow)": " to ",
    r"[❌❎✗✘✖🚫⛔👎]|~~|\be\.g\.": " wrong ",
    r"\\(?:text[a-z]{0,2}|math[a-z]{2}|[,;!])|\B'|'\B|[^\w\n.,;:!?()'<=/–—-]|_": " ",  # markup
    r":\s*+": ": ",
}

# The patterns below read words and signs in lower case, each followed by one space.
_RANK, _SUIT = f"(?:{_RANK_WORDS}|10|[{RANKS.lower()}])", "(?:club|diamond|heart|spade)s?"
_CARD = (
    rf"(?:the )?(?:(?!a {_SUIT}(?<!s) ){_RANK}(?: of | - | )?(?:{_SUIT}|[cdhs])|{_SUIT} {_RANK}"
    rf"|[jqk]|ace|jack|queen|king|(?<=the )(?:{_RANK_WORDS})) "
)
_NUMBER, _COUNT = "(?:the )?[0-9]{1,2} ", f"(?:[0-9]{{1,2}}|{_NUMBERS}) "
_PILE, _ASIDE = r"(?:col(?:umn| \.)?|pile|stack)", "(?:[(),] )*"
_COLUMN = rf"(?:the )?(?:{_PILE} ?{_COUNT}|(?:{_ORDINALS}|[1-7][snrt][tdh]) {_PILE} )"
_GAP = rf"(?:the |an? )?(?:(?:empty|open) (?:{_PILE} (?!{_COUNT}))?|(?:gap|space|slot|spot) )+"
_AT = f"{_ASIDE}(?:from |in |at |on )?(?:the (?:end|bottom) of )?"
_TO = "(?:(?:should|goes|go|moves?|stack|over) )*(?:(?:on ?|in)?to|on top of) (?:the end of )?"
_RIDERS = (
    rf"(?:{_ASIDE}(?:(?:along |together )?(?:with|plus|carrying|and(?! {_CARD})) (?:{_CARD}"
    rf"|{_COUNT}|(?:all|its|the|everything|riders?|cards?|riding|along|and|on top(?! of (?!it))"
    rf"|(?:on|of|above|below|after) it) |, (?={_CARD}))++|{_COUNT}riders? ))?"
)
_MOVE = re.compile(
    r"(?<![^ ])(?:(?P<deal>(?:(?:deal|dealing|draw) (?:(?:out|the|last|remaining|3|three|cards?"
    r"|from|stock|talon|deck) )*|(?:the )?stock )(?:pile )?(?:(?:on)?to columns 1 .{1,9} 3 )?)"
    rf"|(?={_CARD}|(?:{_NUMBER}|{_COLUMN}){_TO})(?P<card>{_CARD}|{_NUMBER})?{_RIDERS}"
    rf"(?:(?(card){_AT})(?P<origin>{_COLUMN})(?:(?<!on column \d )|(?={_TO})))?{_RIDERS}"
    rf"(?:(?:{_ASIDE}(?P<onto>{_TO})|{_ASIDE}(?:goes )?on |in (?={_GAP})|- )?"
    rf"(?P<goal>{_CARD}|{_GAP}|{_COLUMN}|{_NUMBER})"
    rf"(?:{_AT}(?<!from )(?P<target>{_GAP}|{_COLUMN}|(?<=gap |. [(] ){_NUMBER})(?!to (?:col|\d)))?"
    rf"(?:{_AT}(?P<first>{_COLUMN}|{_NUMBER}(?=to))(?:to (?P<second>{_COLUMN}|{_NUMBER}))?)?)?"
    rf"{_RIDERS})"
)
_REASON = (  # a clause that says what a move is good for
    r"\b(?:because|since|which|before|without|(?:to |and |that )?(?:free|uncover|expos|reveal|open"
    r"|turn(?!s out)|flip|clear|empt[iy]|keep|sav[ei]|leav|preserv|releas|connect|build|extend"
    r"|complet|lift|unblock|creat|allow|enabl|lets|set\w* up|giv[ei]|help|fill))"
    r"(?:(?! (?:but|yet|or|so|though|while|whereas|then|i|we)\b)[^\n,.;:!?])*+"
)
_RETRACTION = (
    r"\b(?:(?<!can )wait |hold on|actually|oops|sorry|correction|hmm+|reconsider|again|never mind"
    r"|second thought|disregard|instead(?! of)|my mind|no(?:pe)? [,.!])|[\n.!] (?:but|however|or) "
)
_FAULT = (
    r"\b(?:reject|alternativ|example|avoid (?!\w+ing)|wrong|illegal|invalid|mistake|blunder|bad"
    r"|wors[et]|los(?:es?|ing) |prefer|(?:is|be) better(?! than)|too \w|blocks|buries|not good)"
)
_HEDGE = r"\b(?:but|or|not|never|if|unless|maybe|perhaps|suppose)\b|n't|\?"
_SUPPORT = rf"{_REASON}|\b(?:{_CARD}|{_SUIT}|column|card|gap|best|good|safe|strong|solid|win|only"
_SUPPORT += "|most|nice|work|well|should do|reasonable|hope|confident|please|thank|see |i?s my )"
_CHOOSING = (
    "(?:mov|plac|choos|us|tak|mak|slid)(?:e|ing)|(?:play|pick|select|shift|transfer|send|stack|join"
    "|lay|drop|bring|put|set|go|opt|try)t?(?:ing)?|recommend|suggest|decided|answer|action|choice"
    "|option|decision|selection|vote|recommendation|suggestion|best|i'll|i'd|will|let's|time"
)
_PLAIN = (  # the only words that may stand in one clause with the move that is meant
    rf"(?:(?:{_CHOOSING}|i|i'm|i've|we|we'll|you|let|me|it|it's|here|here's|my|our|the|a|is|am|be"
    "|would|should|have|think|believe|say|guess|want|like|ahead|start|begin|open|lead|by|do|with|to"
    "|on|at|from|for|of|in|and|this|that|way|position|point|turn|looks|seems|appears|clearly|simply"
    "|definitely|probably|just|only|legal|now|first|next|final|good|right|correct|optimal|ideal|top"
    "|natural|obvious|logical|sensible|safest|simplest|cleanest|strongest|win|winning|most"
    "|promising|gives|offers|chance|chosen|selected|recommended|suggested|proposed|response"
    f"|conclusion|please|ok|okay|therefore|{_SUIT}|[:=]) )*+"
)
_ENDING = rf"{_PLAIN}(?:$|[\n.,;!()–—-]|see |(?<=to )\w+ (?:in|out|the)|(?!\w\w\w+s ){_REASON})"

LONGEST_ANSWER = 10_000

# Some models think in a channel, whose special tokens a decoder may have left out.
_THINKING = re.compile(
    r"(?i:(?:<\|?|◁|\[(?=/?think\]))(?P<end>/|end_(?:of_)?)?(?:start_|begin_of_|seed:)?"
    r"(?P<name>think|thought|reason|analysis|scratch|reflect|plan)(?:ing|s|_?pad|ion)?\|?[>\]▷])"
    r"|<\|channel\|?>(?:analysis|thought)|\Aanalysis(?=[A-Z])"
    r"|(?P<channel_end><\|channel\|>final|<channel\|>|assistantfinal)"
)
_ANSWER_TAG = re.compile(r"(?i)<(?:final_)?(?:answer|move|action|solution|output)>(?!</)|\\boxed")
_OTHER_TAG = re.compile(r"<[|\uff5c][^<>\s]{1,40}>(?:assistant)?|<(?:/\w+|s|eos|pad|end_of_turn)>")
_MARK = (  # A label that begins a sentence, and not an item of a list.
    r"(?im)(?:^(?! *+[-*+•] )|(?<!e\.g)(?<!^\d)[.!?。]|\b(?:so|thus|therefore|conclusion)\b)"
    r"(?:[^\w\n]|_){0,12}(?:(?:my|the|here(?:'s| is)|final|best|optimal|correct|winning|chosen"
    r"|selected|recommended|revised)[ _]?){0,4}(?:%s)(?: is)?[*_ ]*+(?:[:\uff1a]|(?=\r?$))"
)


def parse_move(piles: Piles, rules: Rules, legal: Sequence[int], reply: str) -> int:
    """Return the action among `legal` that `reply` means. An error never repeats the reply."""
    (words, earlier), seen = _answers(reply, "move|answer|action"), conceal(piles)
    if not (move := _stated_move(words)):
        advice = _ADVICE if _MOVE.search(words) else "name a card, such as 9H, or say 'deal'"
        raise InputError(f"no move was found: {advice}")
    _check_undisputed(before := words[: move.start()], after := words[move.end() :])
    column_of = {card: index for index, column in enumerate(seen.columns) for card in column}

    def fitting(move: re.Match[str]) -> list[int]:
        return [action for action in legal if _fits(move, action, column_of)]

    if not (meant := fitting(move)):
        raise InputError(_why_none(move, seen, rules, legal) if legal else "the game is over")
    if len(meant) > 1:
        raise InputError(f"that could mean {_offer(seen, meant)}")
    # A card that cannot move now may be mentioned, and in a reason anything but a whole legal move.
    rest = f"{before}. {after}"
    plainly = re.sub(rf"{_REASON}|\b(?:\w+ ){{1,4}}(?:later|available|becomes) ", ". ", rest)
    others = [m for m in _MOVE.finditer(plainly) if m["onto"] or fitting(m)]
    others += [m for m in _MOVE.finditer(rest) if m["onto"] and fitting(m)]
    if any(meant[0] not in fitting(other) for other in (*others, *earlier)):
        raise InputError(f"the reply names more than one move: {_ADVICE}")
    return meant[0]


def line_of_moves(reply: str) -> list[str]:
    """Return the moves that a reply with a whole line states, each in words."""
    words, earlier = _answers(reply, "answer", "moves|line|solution|sequence")
    pieces = re.split(r"(?:[.\n] th(?:is|at) [^\n.]*|[,;.\n] |\b(?:and )?then )(?:and )?", words)
    moves, rival = list(filter(_stated_move, pieces)), any(m.string not in words for m in earlier)
    if not moves or rival or re.search(_RETRACTION, words.rpartition(moves[-1])[2]):
        raise InputError("the reply does not stand by one line")
    return [move.upper() for move in moves]  # In lower case, two of the Aces are words.


def _answers(reply: str, *labels: str) -> tuple[str, list[re.Match[str]]]:
    """Return the words from the last mark on, and the move of each earlier mark that stands."""
    *before, answer = _split_at_marks(reply, *labels)
    words, last = _in_words(answer), _in_words("".join(before[-1:])[-LONGEST_ANSWER:])
    if heading := re.search(r"(?:^|[\n.!?] )(?:[\w']+ ){1,4}: $", last):  # such as "Rejected:"
        _check_undisputed(heading[0], "")
    replaced = re.search(_RETRACTION, last) and "\n" not in words
    lines = {part.strip().partition("\n")[0][:200] for part in before[1:] if not replaced}
    return words, [move for line in lines if (move := _MOVE.search(_in_words(line)))]


def _in_words(text: str) -> str:
    text = plain(text).replace("。", ".").replace("’", "'")
    for spelling, meaning in _SPELLINGS.items():
        text = re.sub(spelling, meaning, text)
    return "".join(f"{word} " for word in re.findall(r"[\w']+|\S|\n", text.strip().lower()))


def _stated_move(words: str) -> re.Match[str] | None:
    """Return the first move that a plain clause states; one that is written in full goes first."""
    for move in sorted(_MOVE.finditer(words), key=lambda move: not move["onto"]):
        before, end = words[: move.start()], re.match(_ENDING, words[move.end() :])
        lead = re.split(r"[\n.,;!?()–—-] |\bso ", before[-200:])[-1]
        if end and re.fullmatch(_PLAIN, lead) and not (move["card"] and lead.endswith("to ")):
            comes_first = move["goal"] and not re.search(r"\w \w+ \w+ [\n.!?]", before)
            if comes_first or not before or re.search(rf"\b(?:{_CHOOSING}) ", lead + end[0]):
                return move
    return None


def _check_undisputed(before: str, after: str) -> None:
    """Refuse a move that is hedged or faulted, or that is spoken of again with no word for it."""
    own, *later = re.split(r"[\n.!]", re.sub(r"(?:other \w+s|let me know) [^\n.!]*", "", after))
    remarks = [each for each in later if re.search(r"\b(?:that|this|it)\b", each)]
    remarks += re.findall(r"\w.*", re.sub(f"^{_PLAIN}", "", own))
    sentence = re.sub(_REASON, "", re.split(r"[\n.!?]", before)[-1] + own)
    doubts = (_HEDGE, sentence), (_FAULT, before + own + ".".join(later)), (_RETRACTION, after)
    if any(re.search(*each) for each in doubts) or not all(re.search(_SUPPORT, r) for r in remarks):
        raise InputError(f"the answer is in doubt or taken back: {_ADVICE}")


def _cards_in(words: str | None) -> list[int]:
    if not (words and re.fullmatch(_CARD, words)):
        return []
    rank, *_ = re.findall(rf"\b{_RANK}(?=(?:{_SUIT}|[cdhs])? )", words)
    suit = re.search(rf"{_SUIT}|[cdhs] ", words)
    suits = suit[0][0].upper() if suit else SUITS
    return [len(SUITS) * _PLACE_OF[rank] + SUITS.index(each) for each in suits]


def _fits(move: re.Match[str], action: int, column_of: dict[int, int]) -> bool:
    if move["deal"] or action == DEAL:
        return bool(move["deal"]) and action == DEAL
    parent = action + PARENT if action < DEAL else None
    mover, target = gap_move(action) if parent is None else (action, column_of[parent])

    def part_fits(part: str, words: str) -> bool:
        at_source = part in ("card", "origin", "first")
        card, column = (mover, column_of[mover]) if at_source else (parent, target)
        number = re.search(rf"[0-9]+|{_NUMBERS}|{_ORDINALS}", words)
        if (cards := _cards_in(words)) or not number:  # a card, or a gap
            return card in cards if cards else card is None
        could_be_rank = part in ("card", "goal") and re.fullmatch(_NUMBER, words)
        rank = card // len(SUITS) if could_be_rank and card is not None else column
        return _PLACE_OF.get(number[0]) in (column, rank)

    return all(part_fits(p, move[p]) for p in _MOVE.groupindex if move[p] and p != "onto")


def _why_none(move: re.Match[str], seen: Piles, rules: Rules, legal: Sequence[int]) -> str:
    cards, goals = _cards_in(move["card"]), _cards_in(move["goal"])
    if len(cards) != 1:
        return why_illegal(seen, rules, DEAL) if move["deal"] else "no legal move fits that"
    (card,) = cards
    if goals and card + PARENT not in goals:
        goal = "to a gap" if card >= FIRST_KING else f"onto {card_name(card + PARENT)}"
        return f"{card_name(card)} cannot go onto that card, only {goal}"
    if goals and card not in legal:
        return why_illegal(seen, rules, card)
    if re.search("gap|empty", move[0]) and card < FIRST_KING and not rules.any_card_fills_gap:
        return why_no_gap(seen, rules, card)
    if own := [a for a in legal if a != DEAL and card == (a if a < DEAL else gap_move(a)[0])]:
        return f"that does not fit the table, where {card_name(card)} has {_offer(seen, own)}"
    return why_stuck(seen, rules, card)


def _offer(seen: Piles, actions: Sequence[int], most: int = 4) -> str:
    offers = [f"'{describe(seen, action)}'" for action in actions[:most]]
    return " or ".join(offers + [f"{len(actions) - most} more"] * (len(actions) > most))


def _split_at_marks(reply: str, *labels: str) -> list[str]:
    """Split all but the thinking at `Final answer:`, or else at the first of `labels` it uses."""
    if not isinstance(reply, str):
        raise InputError(f"a move must be text, not {type(reply).__name__}")
    text = _OTHER_TAG.sub("\n", _ANSWER_TAG.sub(":\nAnswer: ", _without_thinking(reply)))
    text = _with_json_read(text, _MARK % "|".join(labels))
    splits = (re.split(_MARK % label, text) for label in ("final[ _]?answer", *labels))
    parts = next((parts for parts in splits if len(parts) > 1), [text])
    if (size := len(parts[-1])) > LONGEST_ANSWER:
        raise InputError(f"a move has at most {LONGEST_ANSWER:,} characters, not {size:,}")
    return parts


def _without_thinking(reply: str) -> str:
    kept, start, opened = [], 0, None
    for tag in _THINKING.finditer(reply):
        name, closes = (tag["name"] or "channel").lower(), tag["end"] or tag["channel_end"]
        if not closes and not opened:
            kept.append(reply[start : tag.start()])
            opened = name
        elif closes and opened in (name, None):
            if not opened:  # The chat template opened it, before the reply began.
                kept.clear()
            start, opened = tag.end(), None
    if opened:
        raise InputError("the thinking is never closed, so there is no answer")
    return "\n".join([*kept, reply[start:]])


def _with_json_read(text: str, mark: str) -> str:
    """Replace the first JSON object by a marked line for each answer at its top level."""
    before, *rest = re.split(r"(?=\{\s*+\")", text, maxsplit=1)
    try:
        pairs, end = json.JSONDecoder(object_pairs_hook=tuple).raw_decode("".join(rest))
    except (ValueError, RecursionError):
        return text
    texts = [(f"{key}:", value) for key, value in pairs if isinstance(value, str | list)]
    answers = [f"{label} {value}" for label, value in texts if re.fullmatch(mark, label)]
    return "\n".join([before, *(answers or ["Answer:"]), rest[0][end:]])
