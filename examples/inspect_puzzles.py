"""An Inspect task: a language model answers puzzles, each in one reply.

Run it with `inspect eval examples/inspect_puzzles.py --model PROVIDER/MODEL -T count=50`.
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    ci_wilson,
    metric,
    scorer,
)
from inspect_ai.solver import TaskState, generate

from scorpion_agents import make_puzzles, score_reply


@task
def scorpion_puzzles(
    kind: str = "move",
    count: int = 200,
    split: str = "test",
    difficulty: int | None = None,
    seed: int = 0,
) -> Task:
    """Answer the puzzles that `make_puzzles` makes from these arguments."""
    rows = make_puzzles(count, kind, split, seed, difficulty=difficulty, progress=False)
    samples = [Sample(row["prompt"], target=row["answer"], metadata=row) for row in rows]
    return Task(dataset=samples, solver=generate(), scorer=solved(), score_on_error=True)


@metric(scores="unreduced")  # Every epoch counts.
def unfinished() -> Metric:
    """The share of replies that an error or a limit on tokens cut short."""

    def compute(scores: list[SampleScore]) -> float:
        return sum(each.score.metadata["unfinished"] for each in scores) / len(scores)

    return compute


@scorer(metrics=[accuracy(), ci_wilson(), unfinished()])
def solved() -> Scorer:
    """Score the reply exactly. A puzzle that got no reply counts as not solved."""

    async def score(state: TaskState, target: Target) -> Score:
        output = state.output
        finished = bool(output.choices) and output.stop_reason == "stop"
        return Score(
            value=score_reply(output.completion, state.metadata),
            answer=output.completion[-200:],
            metadata={"unfinished": not finished},
        )

    return score
