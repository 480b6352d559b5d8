"""Print what habits and the shipped agents score on puzzles, with 95% Wilson intervals."""

import argparse
import re

import numpy as np

from scorpion_agents import evaluate, load_agent, make_puzzles, score_reply
from scorpion_env import Game, Positions

AGENTS = ("random", "stock-last", "greedy", "network", "search")


def move_scores(rows: list[dict]) -> dict[str, list[float]]:
    games = [Game.from_text(row["position"]) for row in rows]
    positions = Positions.from_games(games)
    listed = [re.findall(r"(?m)^- (.*)", row["prompt"].split("Legal moves:")[1]) for row in rows]
    replies = {
        "first listed": [moves[0] for moves in listed],
        "last listed": [moves[-1] for moves in listed],
        "lowest action": [game.describe(game.legal_actions()[0]) for game in games],
    }
    for name in AGENTS:
        actions = load_agent(name).act(positions.observe(), positions.masks())
        replies[name] = list(map(Game.describe, games, actions))
    return {name: list(map(score_reply, said, rows)) for name, said in replies.items()}


def line_scores(rows: list[dict]) -> dict[str, list[float]]:
    """Each plays on to the end. Unlike a model it gets the legal moves, and no hidden card."""
    games = [Game.from_text(row["position"]) for row in rows]
    players = {"lowest action": lambda _, mask: mask.argmax()} | {name: name for name in AGENTS}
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
