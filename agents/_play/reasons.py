"""Why a card that `Game` gives no move has none, as the page says it."""

from scorpion_env._core import UNSEEN, Layout, describe_moves

from .sight import Sight, name


def why_not(sight: Sight, card: int) -> str:
    """What a face-up card waits for, and where that is."""
    return describe_moves.why_stuck(_layout(sight), sight.rules, card, name).sentence


def why_no_deal(sight: Sight) -> str:
    """Why the stock cannot be dealt."""
    return describe_moves.why_no_deal(_layout(sight)).sentence


def _layout(sight: Sight) -> Layout:
    piles = zip(sight.face_down, sight.faces, strict=True)
    columns = tuple((UNSEEN,) * down + faces for down, faces in piles)
    return Layout(columns, sight.face_down, (UNSEEN,) * sight.stock_size)
