from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_pictures_and_runs_at_a_small_size(
    path, tmp_path, monkeypatch
):
    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    assert stored > 0
    assert not any(output.output_type == "error" for output in outputs(notebook))

    monkeypatch.setenv("SCORPION_NOTEBOOK_SMALL", "1")
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()

    assert pictures(notebook) == stored
