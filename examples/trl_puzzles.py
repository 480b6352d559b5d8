"""Train a language model on puzzles with TRL: a supervised warm start, and then GRPO.

GRPO learns only from groups of replies whose rewards differ. A small model that has not been shown
what an answer looks like seldom earns any, so the warm start comes first.
"""

import argparse
from statistics import mean

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from scorpion_agents import make_puzzles, score_reply


def solved(completions: list, puzzle: list[dict], **_: object) -> list[float]:
    """The reward. TRL passes each column of the data set as a list, under its name."""
    return [score_reply(reply, row) for reply, row in zip(completions, puzzle, strict=True)]


def as_chats(rows: list[dict]) -> Dataset:
    return Dataset.from_list(
        [
            {
                "prompt": [{"role": "user", "content": row["prompt"]}],
                "completion": [{"role": "assistant", "content": row["answer"]}],
                "puzzle": row,
            }
            for row in rows
        ]
    )


def held_out_score(model: torch.nn.Module, tokenizer: object, rows: list[dict], limit: int) -> str:
    """Score the model's likeliest reply to each of `rows`."""
    model.eval()
    score = 0.0
    for row in rows:
        chat = [{"role": "user", "content": row["prompt"]}]
        prompt = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        (tokens,) = model.generate(**prompt, max_new_tokens=limit, do_sample=False)
        reply = tokenizer.decode(tokens[prompt["input_ids"].shape[1] :], skip_special_tokens=True)
        score += score_reply(reply, row)
    return f"{score:.0f} of {len(rows)} validation puzzles solved"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--out", default="runs/puzzles", help="the folder for the trained model")
    parser.add_argument("--kind", default="move", choices=["move", "line"])
    parser.add_argument("--difficulty", type=int, default=1)
    parser.add_argument("--warm-start", type=int, default=256, help="supervised puzzles")
    parser.add_argument("--steps", type=int, default=100, help="GRPO steps, each on one puzzle")
    parser.add_argument("--held-out", type=int, default=100, help="validation puzzles to score")
    parser.add_argument("--group", type=int, default=8, help="replies to each puzzle")
    parser.add_argument("--max-tokens", type=int, default=24, help="the longest reply")
    args = parser.parse_args()

    rows = make_puzzles(args.warm_start + args.steps, args.kind, difficulty=args.difficulty)
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    shared = {
        "output_dir": args.out,
        "bf16": torch.cuda.is_available(),
        "activation_checkpointing": False,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }
    if args.warm_start:
        config = SFTConfig(
            **shared, learning_rate=1e-4, per_device_train_batch_size=2, num_train_epochs=1
        )
        chats = as_chats(rows[: args.warm_start]).remove_columns("puzzle")
        SFTTrainer(model, config, train_dataset=chats, processing_class=tokenizer).train()

    config = GRPOConfig(
        **shared,
        learning_rate=5e-6,
        max_steps=args.steps,
        num_generations=args.group,
        per_device_train_batch_size=args.group,
        max_completion_length=args.max_tokens,
    )
    chats = as_chats(rows[args.warm_start :]).remove_columns("completion")
    trainer = GRPOTrainer(model, solved, config, train_dataset=chats, processing_class=tokenizer)
    held_out = make_puzzles(args.held_out, args.kind, "validation", difficulty=args.difficulty)
    before = held_out_score(model, tokenizer, held_out, args.max_tokens)
    trainer.train()
    trainer.save_model()
    print(f"Before GRPO: {before}.")
    print(f"After GRPO: {held_out_score(model, tokenizer, held_out, args.max_tokens)}.")

    steps = [entry for entry in trainer.state.log_history if "reward" in entry]
    reward, alike = (
        mean(step[key] for step in steps) for key in ("reward", "frac_reward_zero_std")
    )
    print(f"Mean reward {reward:.2f}. Rewards differed in {1 - alike:.0%} of {len(steps)} groups.")


if __name__ == "__main__":
    main()
