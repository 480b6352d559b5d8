import re
import tracemalloc

import config_tables
import numpy as np
import pytest
import yaml

from scorpion_agents._storage.yaml_files import MAX_BYTES, flatten
from scorpion_agents._training.config import Config
from scorpion_agents._training.config_file import (
    find_config,
    load_config,
    parse_override,
    shipped_configs,
    write_config,
)
from scorpion_env._core import IDS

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
        CLEAN.replace("1000000", "01000000"),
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
        (CLEAN.replace("  games", "\tgames"), "line 5: not valid YAML: use spaces, and not a tab"),
        (CLEAN.replace("steps: ", "steps:\t"), "line 2: not valid YAML: use spaces, and not a tab"),
        (CLEAN.replace("steps", "stpes"), "line 2: unknown key 'stpes'; did you mean 'steps'?"),
        (CLEAN.replace("games", "gams"), "line 5: unknown key 'env.gams'; did you mean 'games'?"),
        (CLEAN + "epochs: 3", "line 6: unknown key 'epochs'; did you mean 'ppo.epochs'?"),
        (CLEAN + "ppo.epochs: 3", "write 'epochs' indented under its section"),
        (CLEAN + "  zzz: 3", "the keys here are id, any_card_fills_gap"),
        (CLEAN.replace("steps: ", "steps "), "':' (while scanning a simple key on line 2)"),
        (CLEAN.replace("1000000", "1,000,000"), "line 2: steps should be a number, written like"),
        (CLEAN.replace("1000000", "100.000"), "line 2: steps could be read two ways"),
        (CLEAN.replace("1000000", "2.5"), "line 2: steps should be a whole number"),
        (CLEAN.replace("1000000", "1e999999999"), "line 2: steps should be a finite number"),
        (CLEAN.replace("1000000", "true"), "line 2: steps should be a number"),
        (CLEAN.replace("1000000", "0"), "line 2: steps should be greater than or equal to 1"),
        (CLEAN.replace("1000000", ""), "line 2: steps should be a number; found nothing"),
        (CLEAN.replace("0.0003", "nan"), "line 3: learning_rate should be a finite number"),
        (CLEAN.replace("ppo", "a2c"), "line 1: algorithm should be "),
        (CLEAN + "network: mlp", "line 6: network is a section"),
        (CLEAN + "seeds: 3", "seeds should be a list such as [0, 1, 2]"),
        (CLEAN + "seeds: [1, 1]", "seeds names a seed twice"),
        (CLEAN + "device: gpu", "device should be auto, cpu, cuda or cuda:N"),
        (CLEAN + "dqn: {gamma: 1}", "the section 'dqn' does not apply to the algorithm ppo"),
        (CLEAN + "ppo: {batch_size: 100}", "ppo.batch_size 100 must divide"),
        (CLEAN + "  observation: grid", "network.kind graph needs env.observation cards"),
        (CLEAN + "---\nsteps: 1", "line 7: this is a second YAML document"),
        (CLEAN + "  id: Wasp", "line 6: env.id should be 'Scorpion-v0', 'Wasp-v0'"),
        (CLEAN + "  id: Wasp-v0\n  face_down: [1]", "Wasp-v0 has face_down (3, 3, 3, 3), not (1,)"),
        (CLEAN + "  on_illegal: first", "env.on_illegal first needs env.observation moves"),
        (CLEAN + "ppo: {muon: true}", "ppo.muon needs the algorithm native-ppo"),
        (CLEAN + "settings: 3", "line 6: settings is a section"),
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
        ("a: &a [*a]", "nested more than 8 deep"),
        ("a: " + "[" * 600, "nested more than 8 deep"),
        ("a: [" + "1," * 2100 + "]", "more than 2,000 values"),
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


@pytest.mark.parametrize("env_id", IDS)
def test_a_game_is_named_by_its_id_and_stored_by_its_rules(load, env_id):
    meant = load(CLEAN, {"env": IDS[env_id]}).resolved()
    other = CLEAN + "  deal_only_when_stuck: true\n  face_down: [1]"
    short = f"algorithm: ppo\nsteps: 1e6\nlearning_rate: 3e-4\nenv: {env_id}"
    assert load(CLEAN + f"  id: {env_id}").resolved() == meant
    assert load(short, {"env.games": 8}).resolved() == meant
    assert load(other, {"env.id": env_id}).resolved() == meant
    assert load(other, dict([parse_override(f"env={env_id}")])).resolved() == meant
    assert "id" not in meant["env"]


def test_a_shipped_config_has_a_twin_for_wasp():
    assert find_config("quickstart", "Wasp-v0").stem == "quickstart-wasp"
    assert find_config("quickstart", "ScorpionII-v0").stem == "quickstart"
    assert find_config("dqn", "Wasp-v0").stem == "dqn"


def test_an_algorithm_of_ones_own_keeps_the_sections_that_it_is_given(tmp_path):
    given = {"algorithm": "ppo", "steps": 1, "ppo": {"epochs": 7, "max_grad_norm": None}}
    write_config(tmp_path, load_config(given, {"dqn.gamma": 0.5}, own_algorithm=True))
    stored = load_config(tmp_path / "config.yaml")
    assert (stored.ppo.epochs, stored.ppo.max_grad_norm, stored.dqn.gamma) == (7, None, 0.5)
    assert "coach" not in stored.resolved()
    with pytest.raises(ValueError, match=r"ppo\.epochs should be greater"):
        load_config(given, {"ppo.epochs": 0}, own_algorithm=True)


def test_text_in_settings_is_stored_as_text(tmp_path):
    texts = [
        "",
        "007",
        "1e3",
        "1_0",
        "nan",
        "None",
        "On",
        ".inf",
        "1:30",
        "a: b",
        "${x}",
        " ",
        "\xa0",
    ]
    settings = {"texts": texts, "numbers": [1e-5, 1e22, -3, True, None]} | dict.fromkeys(texts, 1)
    write_config(tmp_path, load_config({"steps": 1, "settings": settings}, own_algorithm=True))
    assert repr(load_config(tmp_path / "config.yaml").settings) == repr(settings)
    assert parse_override("settings.layers=[8, 3e-4, '8', yes]")[1] == [8, 3e-4, "8", True]


def test_the_manual_is_current_and_has_every_key_and_every_shipped_config():
    page = config_tables.PAGE.read_text("utf-8")
    assert page == config_tables.current_page(), "run tests/config_tables.py"
    manual = page + config_tables.PAGE.with_name("training.md").read_text("utf-8")
    keys = [key for key, _ in flatten(Config(algorithm="ppo", steps=1).model_dump())]
    assert [name for name in [*keys, *shipped_configs()] if f"`{name}`" not in manual] == []
