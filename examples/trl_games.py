"""Train a language model on whole games with TRL's GRPO, which gives it the tool `play`.

The model must be one that calls tools. TRL marks its interface for environments as experimental.
"""

import argparse
from statistics import mean

import gymnasium as gym
import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from scorpion_env.wrappers import TextGame

INSTRUCTION = "Make every move by calling the tool `play`, until the game ends.\n\n"


class Scorpion:
    """One game. TRL offers the model each public method but `reset` and `get_reward` as a tool."""

    def __init__(self) -> None:
        env = gym.make("Scorpion-v0", reward="progress")
        self._env = TextGame(env, legal_moves="shuffled", refusal_penalty=0.05, max_refusals=3)
        self._reward, self._ended = 0.0, False

    def reset(self, seed: int, **_: object) -> str:
        """Start a winnable training deal. A group's games have one seed, and so the same deal."""
        self._reward, self._ended = 0.0, False
        return self._env.reset(seed=seed)[0]

    def play(self, move: str) -> str:
        """Make a move in the game of Scorpion.

        Args:
            move: One legal move, such as "9H onto TH", "KS to column 3" for a gap, or "deal".

        Returns:
            The table and the legal moves after it.
        """
        if self._ended:
            return "The game is over."
        text, reward, terminated, truncated, _ = self._env.step(str(move))
        self._reward += float(reward)
        self._ended = terminated or truncated
        return text

    def get_reward(self) -> float:
        return self._reward


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="Qwen/Qwen3-0.6B")
    parser.add_argument("--out", default="runs/games", help="the folder for the trained model")
    parser.add_argument("--steps", type=int, default=100, help="GRPO steps, each on one deal")
    parser.add_argument("--group", type=int, default=4, help="games on each deal")
    parser.add_argument("--max-tokens", type=int, default=20_000, help="of a whole game")
    args = parser.parse_args()

    prompt = [{"role": "user", "content": INSTRUCTION}]  # TRL adds the text of `reset` to it.
    config = GRPOConfig(
        output_dir=args.out,
        max_steps=args.steps,
        num_generations=args.group,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=args.group,
        max_completion_length=args.max_tokens,
        chat_template_kwargs={"enable_thinking": False},
        bf16=torch.cuda.is_available(),
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    deals = Dataset.from_list([{"prompt": prompt, "seed": seed} for seed in range(args.steps)])
    trainer = GRPOTrainer(
        args.model, args=config, train_dataset=deals, environment_factory=Scorpion
    )
    trainer.train()
    trainer.save_model()

    steps = [entry for entry in trainer.state.log_history if "reward" in entry]
    reward, calls = (
        mean(step[key] for step in steps) for key in ("reward", "tools/call_frequency")
    )
    print(f"Mean reward {reward:.2f}, with {calls:.1f} calls of the tool in a game.")


if __name__ == "__main__":
    main()
