import numpy as np
import pytest

from scorpion_agents import plot_curves, read_curves

T_FOR_THREE = 4.302653  # the 97.5% point of Student's t with two degrees of freedom


@pytest.fixture
def seeds(tmp_path):
    """Three seeds. The second was once stopped at step 15, and validated there."""
    (folder := tmp_path / "baseline").mkdir()
    rows = ["10,,1\n20,0.5,1", "10,,2\n15,0.9,7\n20,0.6,1", "10,,3\n20,0.7,1"]
    for seed, text in enumerate(rows):
        (folder / f"seed-{seed}.csv").write_text(f"steps,validation_win_rate,loss\n{text}\n")
    return folder


def test_seeds_give_their_mean_and_its_interval(seeds):
    mean, reach = read_curves(seeds), T_FOR_THREE / 3**0.5
    assert (mean["steps"].tolist(), mean["seeds"].tolist()) == ([10, 20], [3, 3])
    np.testing.assert_allclose(mean["validation_win_rate"], [np.nan, 0.6])
    np.testing.assert_allclose(mean["validation_win_rate_low"], [np.nan, 0.6 - reach / 10], 1e-5)
    np.testing.assert_allclose(mean["loss_high"], [2 + reach, 1], 1e-5)
    assert read_curves(seeds / "seed-1.csv")["loss"].tolist() == [2, 7, 1]


def test_a_chart_draws_that_mean_and_band(seeds):
    axes = plot_curves({"_mine": seeds}, seeds / "seed-0.csv", figures=("loss",)).axes[0]
    assert [line.get_ydata().tolist() for line in axes.lines] == [[2, 1], [1, 1]]
    (band,) = axes.collections
    assert band.get_paths()[0].vertices[:, 1].max() == read_curves(seeds)["loss_high"][0]
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == ["_mine (3 seeds)", "seed-0.csv"]


def test_a_shipped_baseline_is_read_by_its_name():
    curves = read_curves("mlp-100k")
    assert (curves["steps"][-1], curves["seeds"][-1]) == (102_400, 3)
    with pytest.raises(ValueError, match=r"base is not a run folder, nor a baseline \(dqn, "):
        read_curves("base")


@pytest.mark.parametrize("rounds", [1, 3])
def test_seeds_that_log_at_different_steps_are_brought_to_one_grid(tmp_path, rounds):
    for seed, size in enumerate([1001, 1000]):
        rows = [f"{size * n},{size * n}," for n in range(1, rounds + 1)]
        text = "\n".join(["steps,ramp,once_low", "0,,1", *rows])
        (tmp_path / f"seed-{seed}.csv").write_text(text)
    mean = read_curves(tmp_path)
    assert mean["steps"].tolist() == [0, 1000, 2000, 3000][: rounds + 1]
    np.testing.assert_equal(mean["ramp"], [np.nan, 1000.5, 2000, 3000][: rounds + 1])
    np.testing.assert_equal(mean["once_low"], [1] + [np.nan] * rounds)
    assert plot_curves(tmp_path, figures="once_low").axes[0].lines
