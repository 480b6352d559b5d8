import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import yaml

from scorpion_agents._training.config import Config
from scorpion_agents._training.config_file import (
    find_config,
    flatten,
    load_config,
    parse_override,
    shipped_configs,
)
from scorpion_agents._training.yaml_text import MAX_BYTES

CLEAN = "algorithm: ppo\nsteps: 1000000\nlearning_rate: 0.0003\nenv:\n  games: 8\n"


@pytest.fixture
def load(tmp_path):
    def load(content, overrides=None):
        path = tmp_path / "config.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(path, overrides)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.0003", "3e-4"),
        CLEAN.replace("0.0003", "3.0E-04"),
        CLEAN.replace("0.0003", "'3e-4'"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1.0e+6"),
        CLEAN.replace("games: 8", "games: 08"),
        CLEAN.replace("ppo", "PPO"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("# Zoë's run\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace("  ", "\N{NO-BREAK SPACE}" * 2),
        f"---\n{CLEAN}ppo:\n  # epochs: 4\n---\n",
    ],
)
def test_a_config_reads_the_same_however_it_is_written(load, content):
    config = load(content)
    assert (config.steps, config.learning_rate, config.env.games) == (1_000_000, 0.0003, 8)
    assert config.resolved() == load(CLEAN).resolved()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "steps: 5", "line 6: 'steps' is given twice, first on line 2"),
        (CLEAN + "  games: 5", "line 6: 'env.games' is given twice, first on line 5"),
        (CLEAN.replace("  games", "\tgames"), "line 5: YAML does not allow a tab"),
        (CLEAN.replace("steps: ", "steps:\t"), "line 2: YAML does not allow a tab"),
        (CLEAN.replace("steps", "stpes"), "line 2: unknown key 'stpes'; did you mean 'steps'?"),
        (CLEAN.replace("games", "gams"), "line 5: unknown key 'env.gams'; did you mean 'games'?"),
        (CLEAN + "epochs: 3", "line 6: unknown key 'epochs'; did you mean 'ppo.epochs'?"),
        (CLEAN + "ppo.epochs: 3", "write 'epochs' indented under its section"),
        (CLEAN + "  zzz: 3", "the keys here are games, any_card_fills_gap"),
        (CLEAN.replace("steps: ", "steps "), "line 2: expected 'key: value'"),
        (CLEAN.replace("1000000", "1,000,000"), "line 2: steps should be a number, written like"),
        (CLEAN.replace("1000000", "100.000"), "line 2: steps could be read two ways"),
        (CLEAN.replace("1000000", "2.5"), "line 2: steps should be a whole number"),
        (CLEAN.replace("1000000", "1e999999999"), "line 2: steps should be a finite number"),
        (CLEAN.replace("1000000", "true"), "line 2: steps should be a number"),
        (CLEAN.replace("1000000", "0"), "line 2: steps should be greater than or equal to 1"),
        (CLEAN.replace("1000000", ""), "line 2: steps should be a number; found nothing"),
        (CLEAN.replace("0.0003", "nan"), "line 3: learning_rate should be a finite number"),
        (CLEAN.replace("ppo", "a2c"), "line 1: algorithm should be 'ppo', 'dqn'"),
        (CLEAN + "network: mlp", "line 6: network is a section"),
        (CLEAN + "seeds: 3", "seeds should be a list such as [0, 1, 2]"),
        (CLEAN + "seeds: [1, 1]", "seeds names a seed twice"),
        (CLEAN + "device: gpu", "device should be auto, cpu, cuda or cuda:N"),
        (CLEAN + "dqn: {gamma: 1}", "the section 'dqn' does not apply to the algorithm ppo"),
        (CLEAN + "ppo: {batch_size: 100}", "ppo.batch_size 100 must divide"),
        (CLEAN + "  observation: grid", "network.kind graph needs env.observation cards"),
        (CLEAN + "---\nsteps: 1", "line 6: a second YAML document"),
        ("steps: 1", "the key 'algorithm' is missing"),
        ("", "a config is lines of 'key: value'"),
        (b"\x00\x01\x02", "not a text file"),
    ],
)
def test_a_fault_is_named(load, content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        load(content)


def test_no_tag_is_executed(load, tmp_path):
    with pytest.raises(ValueError, match="line 6: YAML tags are not allowed"):
        load(CLEAN + f"seed: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    assert not (tmp_path / "made").exists()


def alias_bomb():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    return "\n".join(["a0: &a0 [x]", *levels])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (alias_bomb(), "more than 2,000 values"),
        ("a: &a [*a]", "no finished anchor"),
        ("a: " + "[" * 30_000, "nested more than 8 deep"),
        ("a: [" + "1," * 30_000, "more than 2,000 values"),
        (CLEAN + "#" * 100 * MAX_BYTES, "at most 64 KiB"),
    ],
    ids=["bomb", "cycle", "deep", "long", "large"],
)
def test_input_past_the_limits_is_refused_in_little_memory(tmp_path, content, message):
    path = tmp_path / "config.yaml"
    path.write_text(content)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            load_config(path)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_an_ordinary_alias_works(load):
    config = load(CLEAN + "checkpoint_every: &often 2e3\nvalidation: {every: *often}")
    assert config.validation.every == config.checkpoint_every == 2000


def test_overrides_replace_single_settings(load):
    texts = ["steps=2e3", "env.any_card_fills_gap=yes", "seeds=[1, 2]", "ppo={epochs: 7}"]
    config = load(CLEAN, dict(map(parse_override, texts)))
    assert (config.steps, config.seeds, config.ppo.epochs) == (2000, [1, 2], 7)
    assert config.env.any_card_fills_gap
    assert config.env.games == 8


def test_bad_overrides_are_named(load):
    with pytest.raises(ValueError, match="--set takes KEY=VALUE"):
        parse_override("steps")
    with pytest.raises(ValueError, match=r"unknown key 'ppo\.epoch'; did you mean 'epochs'"):
        load(CLEAN, {"ppo.epoch": 1})
    with pytest.raises(ValueError, match=r"^overrides: steps should be a number; found True"):
        load(CLEAN, {"steps": True})
    with pytest.raises(ValueError, match=r"^overrides: unknown key 'envs'"):
        load(CLEAN, {"envs.games": 1})
    with pytest.raises(ValueError, match=r"yaml with its overrides: ppo.batch_size 100 must"):
        load(CLEAN, {"ppo.batch_size": 100})
    with pytest.raises(ValueError, match=r"yaml: line 6: unknown key 'env.gams'"):
        load(CLEAN + "  gams: 1", {"env.games": 1})


def test_a_dictionary_reads_as_a_file_does_and_is_left_alone(load):
    settings = {"algorithm": "ppo", "steps": np.int64(10**6), "env": {"games": 4}}
    config = load_config(settings | {"learning_rate": 3e-4}, {"env.games": 8})
    assert config == load(CLEAN)
    assert settings["env"] == {"games": 4}
    assert load_config(settings, {"seeds": range(3), "env.games": 8}).seeds == [0, 1, 2]
    with pytest.raises(ValueError, match=r"^config: unknown key 'ppo.epoch'"):
        load_config(settings | {"ppo.epoch": 1})


def test_an_unknown_config_gets_the_nearest_name():
    with pytest.raises(ValueError, match="did you mean 'quickstart'"):
        find_config("quickstrat")


@pytest.mark.parametrize("name", shipped_configs())
def test_a_shipped_config_reads_back_from_its_resolved_form(load, name):
    resolved = load_config(find_config(name)).resolved()
    assert load(yaml.safe_dump(resolved)).resolved() == resolved


def test_the_manual_has_every_key_and_every_shipped_config():
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join((docs / page).read_text("utf-8") for page in ("training.md", "configs.md"))
    keys = [key for key, _ in flatten(Config(algorithm="ppo", steps=1).model_dump())]
    assert [name for name in [*keys, *shipped_configs()] if f"`{name}`" not in manual] == []
