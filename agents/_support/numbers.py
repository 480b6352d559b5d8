"""Numbers as people write them: one grammar for configs, the command line and the browser game.

A message says what the value should be, to follow the name of whatever was being read.
"""

import re
import reprlib
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from numbers import Real

from scorpion_env._core import InputError

_GROUPED = re.compile(r"[-+]?[0-9]{1,3}([,_ \xa0\u202f][0-9]{3})+")
_POINT_OR_THOUSANDS = re.compile(r"[-+]?\d{1,3}\.\d{3}")
_LONG_DEAL = re.compile(r"[0-9](-?[0-9]){19}")
_LARGEST_COUNT = 10**40
_SCIENTIFIC = re.compile(r"[0-9]+([.,][0-9]+)?[eE]\+?[0-9]{1,3}")
_TYPED_SHORTHAND = re.compile(r"[0-9]+e\+?[0-9]+|[0-9]+(\.[0-9]{1,2})?[eE][0-9]+")  # 1e6, 2.5e6
_SPREADSHEET_DIGITS = 15
_KEEP_DIGITS = "write all its digits, and keep deals in a spreadsheet as text"


class RoundedDealError(InputError):
    """A deal number has lost digits, so it would name another deal."""


def read_number(value: object) -> float:
    """Read a number, or text such as `0.5`, `3e-4` or `1_000_000`."""
    return float(_decimal(value))


def read_whole(value: object, most: int = 10**18) -> int:
    """Read a whole number. `1.000` is refused, since it could mean a thousand."""
    number = _decimal(value, most)
    if number != number.to_integral_value():
        raise InputError("should be a whole number")
    if isinstance(value, str) and _POINT_OR_THOUSANDS.fullmatch(value.strip()):
        raise InputError("could be read two ways; group thousands as in 1_000")
    return int(number)


def read_count(text: str) -> int:
    """Read a whole number that stands alone, so that commas or spaces only group thousands."""
    text = text.strip()
    grouped = _GROUPED.fullmatch(text)
    return read_whole(re.sub(r"[,\s]", "", text) if grouped else text, _LARGEST_COUNT)


def read_deal(text: str) -> int:
    """Read a deal number as a count, or as PySolFC shows it: after `#`, or with dashes."""
    digits = text.strip().removeprefix("#").strip()
    if _SCIENTIFIC.fullmatch(digits) and not _TYPED_SHORTHAND.fullmatch(digits):
        mantissa, _, exponent = digits.lower().partition("e")
        if int(exponent) > len(mantissa.replace(",", ".").partition(".")[2]):
            raise RoundedDealError(f"{digits} looks rounded, as by a spreadsheet; {_KEEP_DIGITS}")
    try:
        return read_count(digits.replace("-", "") if _LONG_DEAL.fullmatch(digits) else digits)
    except InputError:
        raise InputError(f"a deal is a whole number such as 37, not {reprlib.repr(text)}") from None


def check_not_rounded(lines: Iterable[str]) -> None:
    """Refuse a list whose long deal numbers all end in zeros where a spreadsheet drops digits."""
    plain = (line.strip().replace(",", "") for line in lines)
    long = [text for text in plain if text.isdecimal() and len(text.rstrip("0")) > 10]
    dropped = "".join(text[_SPREADSHEET_DIGITS:] for text in long)
    if len(dropped) >= 4 and not dropped.strip("0"):
        raise RoundedDealError(
            f"{max(long, key=len)} looks rounded to {_SPREADSHEET_DIGITS} digits, as by a "
            f"spreadsheet; {_KEEP_DIGITS}, or put # before it if it is exact"
        )


def _decimal(value: object, most: int = 10**18) -> Decimal:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise InputError("should be a number")
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise InputError("should be a number, written like 0.5, 3e-4 or 1_000_000") from None
    if not number.is_finite() or number.copy_abs() > most:
        raise InputError("should be a finite number of ordinary size")
    return number
