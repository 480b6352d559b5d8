import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from click import BadParameter
from click.testing import CliRunner

from scorpion_agents import Evaluation
from scorpion_agents._cli import main
from scorpion_agents._cli.options import Count
from scorpion_env import Game, Rules, Solution, __version__, solve
from scorpion_env._solver.tables import read_table

POSITION = Game.from_deal(37).to_text()


def run(*arguments, **keywords):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **keywords)


def figures(*arguments, **keywords):
    result = run(*arguments, "--json", **keywords)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_version():
    assert run("--version").stdout == f"scorpion-env {__version__}\n"


def test_the_manual_has_the_tables_that_the_code_gives():
    script = runpy.run_path(Path(__file__).parents[2] / "docs" / "generate_commands.py")
    page = script["PAGE"].read_text(encoding="utf-8")
    assert script["renewed"](page) == page, "run docs/generate_commands.py"
    assert script["renewed"](page.replace("`--draws", "`--samples")) == page


@pytest.mark.parametrize(
    ("command", "env", "flags"),
    [
        ("solve 2", "Wasp-v0", "--any-card-fills-gap"),
        ("solve 37", "ScorpionII-v0", "--face-down 3,3,3"),
        ("advise 37 --draws 5", "ScorpionMedium-v0", "--face-down 2,2,2,2"),
        ("census 1 50", "ScorpionEasy-v0", "--face-down 1,1,1,1"),
        ("ceiling --deals 2 --effort 0.001 --workers 1", "ScorpionII-v0", "--face-down 3,3,3"),
        ("evaluate greedy --deal 2 --workers 1", "Wasp-v0", "--any-card-fills-gap"),
    ],
)
def test_an_id_names_the_same_game_as_its_options(command, env, flags):
    def timeless(options):
        return re.sub(r"seconds\w*': [^,}]*", "", str(figures(*f"{command} {options}".split())))

    assert timeless(f"--env {env}") == timeless(flags) != timeless("")


def test_an_id_gives_a_position_only_its_rules():
    text = Game.from_deal(2).to_text()
    assert figures("solve", "-", "--env", "Wasp-v0", input=text)["winnable"]
    assert figures("solve", "-", "--env", "ScorpionEasy-v0", input=text)["position"] == text


@pytest.mark.parametrize("flags", [[], ["--any-card-fills-gap"], ["--deal-only-when-stuck"]])
def test_solve_prints_a_line_that_wins(flags):
    rules = Rules("--any-card-fills-gap" in flags, "--deal-only-when-stuck" in flags)
    deal = int(np.argmax(read_table(rules) == 1)) + 1
    answer, text = figures("solve", deal, *flags), run("solve", deal, *flags).stdout.splitlines()
    game = Game.from_deal(deal, rules)
    for action, words, line in zip(answer["actions"], answer["moves"], text[1:], strict=True):
        assert words == game.describe(action) == line.partition(". ")[2]
        game.play(action)
    assert game.won and answer["winnable"] is True
    assert text[0].endswith(f"can be won in {game.moves} moves.")


def test_solve_tells_lost_from_undecided():
    assert run("solve", 1).stdout == "Deal 1 (standard rules) cannot be won.\n"
    assert figures("solve", 1)["winnable"] is False
    assert "undecided after 1 position;" in run("solve", 37, "--max-nodes", 1).stdout
    assert figures("solve", 37, "--max-nodes", 1)["winnable"] is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_solve_reads_a_file_or_standard_input(encoding, tmp_path):
    data = POSITION.replace("\n", "\r\n").encode(encoding)
    (tmp_path / "position.txt").write_bytes(data)
    expected = figures("solve", 37) | {"deal": None}
    assert figures("solve", tmp_path / "position.txt") == expected
    assert figures("solve", "-", input=data) == expected


def test_solve_shows_a_position_as_it_was_read():
    rows = zip(*(line.split()[1:] for line in POSITION.splitlines()[1:]), strict=True)
    lines = [" ".join(row) for row in rows]
    result = run("solve", "-", input="\n".join(["Stock: 8S QD AC", *lines]))
    verdict, moves = run("solve", 37).stdout.replace("Deal 37", "The position").split("\n", 1)
    read = "It was read as follows, with 12 cards face down:"
    assert (result.stdout, result.stderr) == (f"{verdict}\n{read}\n\n{POSITION}\n{moves}", "")
    numbered = [f"{number}: {line}" for number, line in enumerate(lines, start=1)]
    doubtful = run("solve", "-", input="\n".join(["Stock: 8S QD AC", *numbered]))
    assert (doubtful.exit_code, doubtful.stdout) == (
        2,
        "",
    ) and "rows or its columns" in doubtful.stderr


def test_solve_keeps_the_rules_of_a_position():
    text = Game.from_deal(2).to_text() + "Rules: any card fills gap\n"
    expected = figures("solve", 2, "--any-card-fills-gap") | {"deal": None}
    assert expected["winnable"] and not figures("solve", 2)["winnable"]
    assert figures("solve", "-", input=text) == expected
    assert figures("solve", "-", "--any-card-fills-gap", input=text) == expected
    for flag in "--standard-rules", "--deal-only-when-stuck":
        result = run("solve", "-", flag, input=text)
        assert result.exit_code == 2 and "line 9: the position has its own rules" in result.stderr


@pytest.mark.parametrize(
    ("text", "deal"),
    [("#12345", 12345), ("# 37", 37), ("12345-67890-12345-67890", 12345678901234567890)],
)
def test_a_deal_can_be_given_as_pysolfc_shows_it(text, deal):
    assert figures("solve", text) == figures("solve", deal)
    census = figures("census", text, text)
    assert census["first"] == census["last"] == deal


@pytest.mark.parametrize("text", ["3,3,3", "3, 3, 3, 0", "(3,3,3)", "3 3 3"])
def test_solve_deals_the_face_down_cards_asked_for(text):
    position = figures("solve", 37, "--face-down", text)["position"]
    assert position == Game.from_deal(37, face_down=(3, 3, 3)).to_text() != POSITION


@pytest.mark.parametrize("budget", [[], ["--max-nodes", "1e9"]])
def test_solve_does_not_blame_the_budget_for_a_full_memory(budget, monkeypatch):
    full = Solution(None, [], 2_000_123)
    monkeypatch.setattr("scorpion_agents._cli.positions.solve", lambda game, max_nodes: full)
    ending = "undecided after 2,000,123 positions: the solver's memory is full.\n"
    assert run("solve", 37, *budget).stdout.endswith(ending)


def test_census_counts_what_solve_finds_whatever_the_shards():
    wins = sum(solve(Game.from_deal(deal)).winnable for deal in range(11, 311))
    for options in [], ["--shard-size", 7, "--workers", 1]:
        census = figures("census", 11, 310, *options)
        assert [census[key] for key in ("winnable", "unwinnable", "undecided")] == [
            wins,
            300 - wins,
            0,
        ]
        assert census["interval"][0] < census["share"] == wins / 300 < census["interval"][1]
    assert f"{wins / 300:.3%}" in run("census", 11, 310).stdout


def test_census_reaches_the_last_deal_number():
    deals = range(10**20 - 40, 10**20)
    wins = sum(solve(Game.from_deal(deal)).winnable for deal in deals)
    assert figures("census", deals[0], deals[-1])["winnable"] == wins


def test_census_never_counts_an_undecided_deal_as_lost():
    exact, hurried = (
        figures("census", 1, 300),
        figures("census", 1, 300, "--max-nodes", 1, "--check"),
    )
    assert hurried["undecided"] == len(hurried["undecided_deals"]) > 0
    assert hurried["unwinnable"] <= exact["unwinnable"]
    assert hurried["interval"][0] < exact["share"] < hurried["interval"][1]
    assert hurried["table"]["undecided_only_now"] == hurried["undecided"]
    assert hurried["table"]["contradicted"] == 0


def test_census_check_finds_a_wrong_entry_in_the_table(monkeypatch):
    assert "200 confirmed, 0 contradicted" in run("census", 21, 220, "--check").stdout
    table = read_table(Rules()).copy()
    table[37 - 1] = 0
    monkeypatch.setattr("scorpion_agents._cli.census.read_table", lambda rules: table)
    result = run("census", 21, 220, "--check")
    assert result.exit_code == 1
    assert "199 confirmed, 1 contradicted" in result.stdout and "at deal 37" in result.stderr


def test_census_builds_a_table_with_the_shipped_verdicts(tmp_path, monkeypatch):
    rules, built = Rules(deal_only_when_stuck=True), tmp_path / "built.verdicts"
    shipped = read_table(rules)
    for module in "scorpion_env._solver.tables", "scorpion_agents._cli.census":
        monkeypatch.setattr(f"{module}.table_size", lambda rules: 800)
    monkeypatch.setattr("scorpion_env._solver.tables.table_path", lambda rules: built)
    figures("census", 1, 800, "--deal-only-when-stuck", "--shard-size", 70, "--write-table", built)
    assert read_table.__wrapped__(rules).tolist() == shipped[:800].tolist()


def test_evaluate_prints_and_saves_the_same_results(tmp_path):
    out, plot = tmp_path / "new" / "results.json", tmp_path / "rates.svg"
    arguments = "evaluate", "random", "greedy", "--deals", 20, "--split", "validation"
    assert figures(*arguments, "--out", out, "--plot", plot) == json.loads(out.read_text())
    assert "<svg" in plot.read_text()
    assert run(*arguments, "--out", out).stdout == f"{Evaluation.load(out)}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solve 0", "the deal number must be from 1 to"),
        ("solve -37", "a deal number cannot be negative"),
        ("solve 37 --jsn", "No such option"),
        ("solve 1e20", "the deal number must be from 1 to"),
        ("solve absent.txt", "'absent.txt' is neither a deal number nor a file"),
        ("solve .", "cannot read '.'"),
        ("solve doubled.txt", "doubled.txt: line 8: 4H is already on line 1"),
        ("solve huge.txt", "at most 65,536 characters"),
        ("solve 37 --max-nodes=-1", "max_nodes must be"),
        ("solve 12-34", "'12-34' is neither a deal number nor a file"),
        ("solve 37 --face-down 3,,3", "'3,,3': should be a number"),
        ("solve 37 --face-down 333", "face_down"),
        ("solve doubled.txt --face-down 3", "--face-down is for a deal number"),
        ("solve 37 --standard-rules --any-card-fills-gap", "cannot be given with another flag"),
        ("solve 37 --env Wasp-v0 --standard-rules", "Wasp-v0 is played under"),
        ("census 1 9 --env ScorpionEasy-v0 --face-down 3", "ScorpionEasy-v0 has face_down"),
        ("evaluate greedy --env Wasp", "'Wasp' is not one of"),
        ("ceiling --env Wasp-v0", "there is no ceiling"),
        ("census 9 3", "the last deal, 3, is before the first, 9"),
        ("census 0 3", "the deal number must be"),
        ("census 1 1.000", "a deal is a whole number such as 37, not '1.000'"),
        ("census 1 3e6 --check", "ends at deal 2,000,000"),
        ("census 1 9 --write-table t", "holds deals 1 to 2,000,000"),
        ("census 1 9 --shard-size 0", "the shard size must be"),
        ("census 1 9 --shards huge.txt", "is a file"),
        ("evaluate gredy", "did you mean 'greedy'"),
        ("evaluate greedy --deals 20000", "the test split has 12,480 winnable deals"),
        ("evaluate greedy --plot rates.doc", "must end in one of .png"),
        ("evaluate greedy --out .", "is a folder"),
        ("evaluate greedy --out huge.txt/results.json", "huge.txt"),
        ("evaluate .", "run folder"),
        ("solves", "No such command"),
    ],
)
def test_bad_input_gets_status_2_and_one_message(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "doubled.txt").write_text(POSITION.replace("8S", "4H"))
    (tmp_path / "huge.txt").write_text("x" * 300_000)
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout, result.stderr.count("Error:")) == (2, "", 1)
    assert message in result.stderr
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("matplotlib", "plot", "evaluate greedy --plot rates.png"),
        ("ray", "ray", "census 1 9 --ray auto"),
    ],
)
def test_a_missing_extra_is_named_before_any_work(module, extra, arguments, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"pip install 'scorpion-env[{extra}]'" in result.stderr


@pytest.mark.parametrize("text", ["2500000", "2_500_000", "2,500,000", "2.5e6", "25E5", " 2500000"])
def test_counts_are_read_as_people_write_them(text):
    assert Count()(text) == 2_500_000


@pytest.mark.parametrize(
    "text", ["", "1.5", "2.500", "2,5", "1.25e1", "1e999999999", "nan", "9" * 99]
)
def test_doubtful_counts_are_not_guessed(text):
    with pytest.raises(BadParameter):
        Count()(text)
