"""The text of a file that a user saved."""

from scorpion_env._core import InputError


def decode_text(data: bytes) -> str:
    """Read UTF-8, UTF-16 with its mark, or Windows' code page 1252."""
    from ftfy import guess_bytes  # Slow to import, and most commands read no file.

    try:
        return guess_bytes(data)[0].removeprefix("\N{BYTE ORDER MARK}")
    except UnicodeDecodeError as error:
        raise InputError(f"the text starts as UTF-16 but is damaged: {error.reason}") from None
