"""The TRL examples, on a tiny random model that is made here; and the puzzles in `datasets`."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from scorpion_agents import make_puzzles, score_reply

pytestmark = pytest.mark.ecosystem
EXAMPLES = Path(__file__).parents[2] / "examples"
END = "<|im_end|>"


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    pytest.importorskip("trl", reason="see docs/language-models.md")


def save_tiny_model(replies):
    """Each reply is one token. The output layer is set to say one at random, and then to stop."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM
    from trl.chat_template_utils import qwen3_chat_template

    pieces = ByteLevelBPETokenizer()
    text = (EXAMPLES.parent / "docs" / "language-models.md").read_text(encoding="utf-8")
    specials = ["<pad>", "<|im_start|>", END]
    pieces.train_from_iterator([text], 1_000, show_progress=False, special_tokens=specials)
    pieces.save("pieces.json")
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file="pieces.json", eos_token=END, pad_token="<pad>"
    )
    tokenizer.chat_template = qwen3_chat_template
    tokenizer.add_tokens(replies)
    said, end = tokenizer.convert_tokens_to_ids(replies), tokenizer.eos_token_id

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "head_dim": 8, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2}
    model = Qwen3ForCausalLM(Qwen3Config(vocab_size=len(tokenizer), **sizes, **heads))
    with torch.no_grad():
        embeddings, output = model.get_input_embeddings().weight, model.lm_head.weight
        embeddings[:, 0] = output[said, 0] = 5
        embeddings[said, 0] = output[end, 0] = -5
    model.save_pretrained("tiny")
    tokenizer.save_pretrained("tiny")
    return model


def run(example, arguments, monkeypatch, capsys):
    """Return the numbers in the example's last line, and the model that it saved."""
    from transformers import AutoModelForCausalLM

    monkeypatch.setattr(sys, "argv", [example, *f"--model tiny --out out {arguments}".split()])
    runpy.run_path(str(EXAMPLES / example), run_name="__main__")
    numbers = re.findall(r"-?\d+\.?\d*", capsys.readouterr().out.splitlines()[-1])
    return list(map(float, numbers)), AutoModelForCausalLM.from_pretrained("out")


@pytest.mark.parametrize("warm_start", [0, 4])
def test_grpo_gets_a_signal_from_puzzles(warm_start, monkeypatch, capsys):
    before = save_tiny_model([f"Move: K{suit}" for suit in "CDHS"])
    arguments = f"--warm-start {warm_start} --steps 4 --group 8 --held-out 2"
    (reward, differing, groups), after = run("trl_puzzles.py", arguments, monkeypatch, capsys)
    assert 0 < reward < 0.6 and differing > 0 and groups == 4
    assert not after.lm_head.weight.equal(before.lm_head.weight)


def test_grpo_plays_whole_games_by_the_tool(monkeypatch, capsys):
    calls = [json.dumps({"name": "play", "arguments": {"move": move}}) for move in ("deal", "hm")]
    before = save_tiny_model([f"<tool_call>\n{call}\n</tool_call>" for call in calls])
    arguments = "--steps 1 --group 4 --max-tokens 500"
    (reward, calls), after = run("trl_games.py", arguments, monkeypatch, capsys)
    assert -0.15 <= reward < 0 and calls >= 2  # Only a first deal is legal, and refusals cost.
    assert not after.lm_head.weight.equal(before.lm_head.weight)


def test_a_file_of_puzzles_loads_with_datasets(tmp_path):
    from datasets import Dataset

    rows = [*make_puzzles(3, "line", "fresh"), *make_puzzles(3, "move", "fresh")]
    Path("puzzles.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    loaded = Dataset.from_json("puzzles.jsonl", cache_dir=str(tmp_path))
    assert loaded.to_list() == rows
    assert all(score_reply(row["answer"], row) == 1 for row in loaded)
