"""Print what blind guesses and the shipped agents score on puzzles, with 95% Wilson intervals."""

import argparse
import re

import numpy as np

from scorpion_agents import evaluate, load_agent, make_puzzles, score_reply
from scorpion_env import Game, Positions

RANKS = "A23456789TJQK"
AGENTS = ("random", "stock-last", "greedy", "network", "search")


def listed_moves(row: dict) -> list[str]:
    return re.findall(r"(?m)^- (.*)", row["prompt"].split("Legal moves:")[1])


def list_features(row: dict) -> np.ndarray:
    """Describe each move by the list alone, and by how it compares with the other moves."""
    pattern = r"(.)(.)(?: with (\d+))?.*column (\d) to (\d)"
    moves = [re.match(pattern, move).groups("0") for move in listed_moves(row)]
    numbers = [[RANKS.index(r), "CDHS".index(s), *map(int, rest)] for r, s, *rest in moves]
    rank, suit, riders, source, target = np.array(numbers).T
    features = [np.log1p(riders), riders == 0, source <= 4, target <= 4, rank == 12]
    for values in rank, suit, riders, source, target, np.arange(len(moves)):
        features += [values / 6, values == values.min(), values == values.max()]
    same_column = source[:, None] == source
    for related in same_column & (riders[:, None] < riders), source[:, None] == target:
        features += [related.any(axis=0), related.any(axis=1)]
    features = np.array(features, float).T
    features = np.hstack([features, features * (rank[:, None] < 12)])  # again, for joins alone
    return features - features.mean(axis=0)


def guess_from_lists(rows: list[dict], examples: list[dict]) -> list[str]:
    """Answer each puzzle by a ridge regression on the lists of the examples of its level."""
    weights = {}
    for level in {row["difficulty"] for row in rows}:
        alike = [row for row in examples if row["difficulty"] == level] or examples
        x = np.vstack([list_features(row) for row in alike])
        y = [score_reply(move, row) for row in alike for move in listed_moves(row)]
        weights[level] = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
    best = [(list_features(row) @ weights[row["difficulty"]]).argmax() for row in rows]
    return [listed_moves(row)[index] for row, index in zip(rows, best, strict=True)]


def move_scores(rows: list[dict]) -> dict[str, list[float]]:
    games = [Game.from_text(row["position"]) for row in rows]
    positions = Positions.from_games(games)
    replies = {
        "first listed": [listed_moves(row)[0] for row in rows],
        "fitted to the lists": guess_from_lists(rows, make_puzzles(len(rows), "move", "train")),
    }
    for name in AGENTS:
        actions = load_agent(name).act(positions.observe(), positions.masks())
        replies[name] = list(map(Game.describe, games, actions))
    return {name: list(map(score_reply, said, rows)) for name, said in replies.items()}


def line_scores(rows: list[dict]) -> dict[str, list[float]]:
    """Each plays on to the end. Unlike a model it gets the legal moves, and no hidden card."""
    games = [Game.from_text(row["position"]) for row in rows]
    players = {name: name for name in AGENTS}
    result = evaluate(players, deals=games, solver=False, workers=1, progress=False)
    return {name: result[name].won for name in players}


def summary(scores: list[float], z: float = 1.96) -> str:
    n, mean = len(scores), np.mean(scores)
    half = z * np.sqrt(mean * (1 - mean) / n + (z / 2 / n) ** 2)
    low, high = (mean + z**2 / 2 / n + np.array([-half, half])) / (1 + z**2 / n)
    return f"{mean:.2f} ({abs(low):.2f}–{high:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["move", "line"])
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--split", default="test")
    args = parser.parse_args()

    rows = make_puzzles(args.count, args.kind, args.split)
    scores = move_scores(rows) if args.kind == "move" else line_scores(rows)
    levels = np.array([row["difficulty"] for row in rows])
    columns = {"All": levels > 0} | {f"Level {n}": levels == n for n in np.unique(levels)}
    print("| Player |", *(f"{title} ({mask.sum()}) |" for title, mask in columns.items()))
    print("| --- " * (1 + len(columns)) + "|")
    for name, each in scores.items():
        print(f"| {name} |", *(f"{summary(np.array(each)[mask])} |" for mask in columns.values()))


if __name__ == "__main__":
    main()
