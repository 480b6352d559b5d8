"""All that `scorpion_agents` takes from this package beyond its public names.

That is the kernels and constants that its own compiled code calls, and the checks and file handling
that both packages must do alike. None of it is promised to users.
"""

from ._envs.batch_input import check_actions
from ._envs.register import STEP_LIMIT
from ._envs.text_view import TextOptions, game_text
from ._game.card_graph import CARD_NODE, card_graphs
from ._game.card_rows import CARD_ROW
from ._game.cards import (
    ALL_CARDS,
    CARDS,
    CLUBS,
    COLUMNS,
    DEAL,
    FIRST_KING,
    FIRST_TWO,
    KINGS,
    PARENT,
    STOCK_SIZE,
    SUITS,
    card_name,
    gap_move,
)
from ._game.concealed_text import mask
from ._game.deals import (
    STANDARD_FACE_DOWN,
    FaceDown,
    check_deal,
    check_face_down,
    deal,
    face_down_places,
)
from ._game.determinization import (
    game_from_table,
    read_observation,
    redraw_hidden,
    swap_hidden,
)
from ._game.moves import (
    FLOOR,
    MOST_MOVES,
    STATE,
    State,
    States,
    copy_states,
    distinct_gaps,
    gap_action,
    gap_fillers,
    gaps,
    is_legal,
    is_over,
    is_won,
    list_actions,
    play,
)
from ._game.observation import OBSERVATIONS, Observation
from ._game.piles import Layout
from ._game.position_text import LONGEST_TEXT
from ._game.replies import final_answer
from ._game.rules import action_count, check_rules, new_states
from ._game.typed_lines import UNSEEN
from ._game.typed_rules import rules_in_words
from ._positions import positions_of, states_of
from ._render import picture
from ._search.ceiling import BoundSettings, deal_bound
from ._search.comparison import compare_move
from ._search.planner import Planner
from ._search.values import value_moves
from ._search.wasp.planner import WaspPlanner
from ._search.wasp.self_play import VALUE_SHAPE, position_bags, self_play
from ._solver import LOST, UNDECIDED, WON, Verdicts, verdicts_after_actions, verdicts_of_states
from ._solver.batch import solve_states
from ._solver.best_first import NODE, Nodes, digest, is_new, same_position, write_line
from ._solver.census import census_verdicts, table_nodes
from ._solver.deadlock import CHILDREN, knot, moves_left
from ._solver.tables import SPLITS, read_table, table_size, write_table
from ._solver.useful_moves import useful_actions
from ._solver.winnable import check_decidable, first_winnable, winnable_share
from ._solver.workspace import QUICK_NODES, Workspace, new_workspace, quick_workspace, search
from ._support.checks import InputError, SetupError, flag, one_of, whole_number
from ._support.files import atomic_path, checksum, shipped, write_atomically
from ._support.intrinsics import count, intrinsic, lowest, scratch, wide
from ._support.jit import kernel
from ._support.random import draw_below, mix
from ._support.recycler import Recycler
from ._support.threads import StopFlag, core_count, interrupted_by, new_stop_flag, run_in_chunks
