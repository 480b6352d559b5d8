"""`scorpion evaluate`."""

from typing import Any

import click

from .._evaluation.evaluate import evaluate as evaluate_agents
from .._evaluation.results import Evaluation
from ._jobs import deals_option, given, job_options, play_options
from ._options import Deal, game_options
from ._output import prints_and_saves


@click.command()
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@deals_option(2_000)
@click.option(
    "--deal",
    "listed",
    type=Deal(),
    multiple=True,
    help="Play this deal instead, winnable or not; repeat it for more.",
)
@game_options
@play_options
@job_options
@prints_and_saves
def evaluate(agents: tuple[str, ...], listed: tuple[int, ...], **options: Any) -> Evaluation:
    """Compare agents with the solver on the same winnable deals.

    AGENT is random, stock-last, greedy, network, search, a shipped baseline, a run folder or a
    folder of seeds. Its options follow a colon, as in search:effort=2 or runs/mlp:weights=final.
    The game is by default the one that the runs were trained on.
    """
    if listed and (options["deals"] is not None or options["split"]):
        raise click.UsageError("--deal names the games, so it takes neither --deals nor --split")
    options["deals"] = listed or options["deals"]
    return evaluate_agents(*agents, **given(options))
