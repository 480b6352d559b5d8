"""The line with which a position names its rules: `Rules: any card fills gap`."""

import re
from dataclasses import asdict

from .._support.checks import InputError
from .rules import Rules

_LINE = re.compile(r"\W*+rules\b[\s\"]*+(?P<colon>[:=])?(?P<words>.*)", re.IGNORECASE)
_NAMES = re.compile("anycardfillsgap|dealonlywhenstuck|standard|scorpion|wasp|rules|and")


def rules_in_words(rules: Rules) -> str:
    """Name the rules, as in `standard rules` or `any card fills gap`."""
    options = [name.replace("_", " ") for name, chosen in asdict(rules).items() if chosen]
    return ", ".join(options) or "standard rules"


def write_rules(rules: Rules) -> str:
    return f"Rules: {rules_in_words(rules).removesuffix(' rules')}\n"


def read_rules(number: int, text: str) -> Rules | None:
    """Return the rules that line `number` names, if that is what it does."""
    match = _LINE.match(text)
    if match is None:
        return None
    letters = re.sub(r"[\W_]", "", match["words"].lower())
    names = set(_NAMES.findall(letters))
    rules = Rules(bool(names & {"anycardfillsgap", "wasp"}), "dealonlywhenstuck" in names)
    if names and not _NAMES.sub("", letters) and not ("standard" in names and rules != Rules()):
        return rules
    if match["colon"]:
        raise InputError(
            f"line {number}: the rules are 'standard', or one or both of 'any card fills gap' "
            "and 'deal only when stuck'"
        )
    return None
