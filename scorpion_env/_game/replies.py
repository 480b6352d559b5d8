"""Finding the answer in a language model's reply, in time linear in the reply's length."""

import re

from .._support.checks import InputError

LONGEST_ANSWER = 10_000

_THINKING_TAG = re.compile(
    r"(?:<\|?|◁|\[(?=/?think\]))(?P<closes>/|end_(?:of_)?)?(?:start_|begin_of_|seed:)?"
    r"(?P<name>think|thought|reason|analysis|scratch|reflect|plan)(?:ing|s|_?pad|ion)?\|?[>\]▷]",
    re.IGNORECASE,
)
# Some models think in a channel, whose special tokens a decoder may have left out.
_CHANNEL_OPENS = re.compile(r"<\|channel\|?>(?:analysis|thought)|\Aanalysis(?=[A-Z])")
_CHANNEL_CLOSES = re.compile(r"<\|channel\|>final|<channel\|>|assistantfinal")
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>\s]{1,40}>(?:assistant)?|<(?:/?s|eos|pad|end_of_turn)>")

_LABEL = r"(?:my |the )?(?:(?:final|best|chosen|recommended|next)[ _]?)?(?:move|answer|action)"
# A JSON value is an aside, such as the moves that were weighed, unless its key may hold the answer.
_JSON_ASIDE = re.compile(
    rf"\"(?!arg|param|input|function|tool|response|content|{_LABEL}\")\w++\": ?"
    r"(?:\[[^\[\]]*+|\{[^{}]*+|\"(?:[^\"\\]|\\.)*+)"
)
_MARK = re.compile(
    rf"(?P<tag><(?:{_LABEL}|solution|output)>)|(?P<box>\\(?:boxed|fbox) ?\{{)"
    rf"|(?P<key>[\"']{_LABEL}[\"'] ?:|\({_LABEL} ?=)\s*+(?=[\"'\[])"
    rf"|(?P<heading>^(?:[^\w\n]|_)*+{_LABEL}(?:(?: is)?[*_ ]*+:)?[*_ \r]*+\n\s*+)"
    r"|(?P<label>^(?:[^\w\n]|_)*+|(?<!e\.g)[.!?。>][ *_`]*+|\": \"|\b(?:so|thus|therefore),? )"
    rf"(?:here(?:'s| is) )?{_LABEL}(?: is)?[*_ ]*+[:\uff1a]",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER_AFTER = {
    "tag": re.compile(r"(?s:.*?)(?=</)"),
    "box": re.compile(r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"),
    "key": re.compile(r"\"[^\"]*+\"|'[^']*+'|\[[^\]]*+\]"),
    "heading": re.compile(r"(?s:.*?)(?=\n[ \t\r]*+\n|</|\Z)"),  # the next paragraph
    "label": re.compile(r"\s*+.*?(?=\n|</|\Z)"),
}
_RETRACTION = re.compile(
    r"(?:^|[.!] )[^\w\n]{0,9}(?:(?:wait|no|actually|oops|sorry|correction|hmm+) ?[^\w\s]"
    r"|on second thought|scratch that)",
    re.IGNORECASE | re.MULTILINE,
)


def final_answer(reply: str) -> tuple[str, bool]:
    """Return the reply's last marked answer and True, or else all but its thinking and False."""
    if not isinstance(reply, str):
        raise InputError(f"a move must be text, not {type(reply).__name__}")
    text = _JSON_ASIDE.sub("", _SPECIAL_TOKEN.sub("\n", _drop_thinking(reply)))
    if marks := list(_MARK.finditer(text)):
        is_a_plan = len(marks) > 1 and "next" in marks[-1][0].lower()
        answer = _ANSWER_AFTER[str(marks[-1].lastgroup)].match(text, marks[-1].end())
        if not answer or is_a_plan or _RETRACTION.search(text, answer.end()):
            raise InputError("the last answer is unclosed, taken back or meant for a later turn")
        text = answer[0]
    if len(text) > LONGEST_ANSWER:
        raise InputError(f"a move has at most {LONGEST_ANSWER:,} characters, not {len(text):,}")
    return text, bool(marks)


def _drop_thinking(reply: str) -> str:
    text = _CHANNEL_CLOSES.sub("</think>", _CHANNEL_OPENS.sub("<think>", reply))
    kept, start, opened = [], 0, None
    for tag in _THINKING_TAG.finditer(text):
        name = tag["name"].lower()
        if not tag["closes"] and not opened:
            kept.append(text[start : tag.start()])
            opened = name
        elif tag["closes"] and opened in (name, None):
            if not opened:  # The chat template opened it, before the reply began.
                kept.clear()
            start, opened = tag.end(), None
    if opened:
        raise InputError("the thinking is never closed, so there is no answer")
    return "\n".join([*kept, text[start:]])
