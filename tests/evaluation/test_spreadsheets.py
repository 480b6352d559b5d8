"""What goes to a spreadsheet stays text, and what one has rounded is refused."""

import csv

import pytest
from click.testing import CliRunner

from scorpion_agents import evaluate
from scorpion_agents._cli import main
from scorpion_agents._storage.run_folder import read_curve
from scorpion_agents._support.numbers import read_deal
from scorpion_agents._support.text_files import write_csv
from scorpion_agents._training.config_file import load_config

FORMULAS = ["=1+1", "@home", "+1", "-1", "\t=1+1", " =1+1", "'=1+1"]


def cells(path, delimiter=","):
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_names_in_saved_results_are_never_formulas(tmp_path):
    names = [*FORMULAS, "a=b", "'plain", "a\r=1+1", "a;=1+1"]
    result = evaluate(dict.fromkeys(names, "random"), deals=[37], solver=False, progress=False)
    result.save(path := tmp_path / "rows.csv")
    assert [row[0] for row in cells(path)[1:]] == [f"'{name}" for name in FORMULAS] + names[-4:]
    assert not [cell for row in cells(path, ";") for cell in row if cell.startswith("=")]
    assert [row["agent"] for row in result.rows()] == names


def test_names_of_metrics_are_never_formulas_and_are_read_back(tmp_path):
    write_csv(path := tmp_path / "curve.csv", [{"steps": 1} | dict.fromkeys(FORMULAS, -0.5)])
    assert cells(path) == [["steps", *(f"'{name}" for name in FORMULAS)], ["1", *["-0.5"] * 7]]
    assert list(read_curve(path)) == ["steps", *FORMULAS]


@pytest.mark.parametrize(
    "text", ["1.23457E+11", "1,23457E+11", "1.23457e11", "1E+11", "1.2e+07", "5.4062942905732E+17"]
)
def test_a_rounded_deal_number_is_refused_by_its_cause(text, tmp_path):
    (file := tmp_path / "deals.txt").write_text(f"120001\n{text}\n")
    with pytest.raises(ValueError, match=r"at line 2: .* looks rounded, as by a spreadsheet"):
        load_config({"algorithm": "ppo", "steps": 1, "env": {"deals": str(file)}})
    for command in ["solve", text], ["evaluate", "greedy", "--deal", text], ["census", "1", text]:
        done = CliRunner().invoke(main, command)
        assert done.exit_code == 2 and "looks rounded" in done.stderr


@pytest.mark.parametrize(
    ("text", "deal"),
    [("1e6", 10**6), ("2.5E6", 2_500_000), ("1e+06", 10**6), ("1.20001E+05", 120_001)],
)
def test_shorthand_and_numbers_with_all_their_digits_are_read(text, deal):
    assert read_deal(text) == deal


def test_long_deal_numbers_cut_to_fifteen_digits_are_refused(tmp_path):
    def read(*lines):
        (file := tmp_path / "deals.txt").write_text("\n".join(lines))
        return load_config({"algorithm": "ppo", "steps": 1, "env": {"deals": str(file)}}).env.deals

    with pytest.raises(ValueError, match="2180411562519180000 looks rounded to 15 digits"):
        read("540629429057320000", "2180411562519180000")
    assert read("540629429057320361", "2180411562519180000")[1] == 2180411562519180000
    assert read("#2180411562519180000", str(10**19)) == (2180411562519180000, 10**19)
