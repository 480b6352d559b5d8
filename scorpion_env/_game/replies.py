"""Finding the marked answers in a language model's reply, in time linear in the reply's length."""

import json
import re

from .._support.checks import InputError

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


def split_at_marks(reply: str, *labels: str) -> list[str]:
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
