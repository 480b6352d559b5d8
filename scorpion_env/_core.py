"""All that `scorpion_agents` takes from this package beyond its public names.

These are the numbering of cards, the searches that its agents and analyses call, the tools for its
compiled layers, and the checks and file handling that both packages must do alike. None of it is
promised to users.
"""

from ._envs.text_view import TextOptions, game_text
from ._game.card_graph import CARD_NODE, card_graphs
from ._game.card_rows import CARD_ROW
from ._game.cards import CARDS, COLUMNS, DEAL, PARENT, STOCK_SIZE, gap_move
from ._game.deals import check_deal
from ._game.describe_moves import why_illegal, why_no_gap, why_stuck
from ._game.determinization import game_from_table
from ._game.observation import OBSERVATIONS
from ._game.parse_move import line_of_moves
from ._game.piles import Piles
from ._game.position_text import mask, rules_in_words
from ._game.rules import IDS, STANDARD_FACE_DOWN, STEP_LIMIT, check_face_down, check_rules, game_of
from ._positions.positions import check_openings, layouts_of, openings_of
from ._render import picture
from ._search.ceiling.tree import deal_bounds
from ._search.planner import Planner
from ._search.values import compare_move, value_moves
from ._search.wasp.planner import WaspPlanner
from ._search.wasp.self_play import VALUE_SHAPE, position_bags, self_play
from ._solver.tables import (
    SPLITS,
    census_verdicts,
    check_decidable,
    read_table,
    table_size,
    write_table,
)
from ._support.checks import InputError, SetupError, flag, one_of, whole_number
from ._support.files import shipped, write_atomically
from ._support.intrinsics import data_pointer, scratch
from ._support.jit import kernel
from ._support.recycler import Recycler
from ._support.threads import core_count, interrupted_by, run_in_chunks
