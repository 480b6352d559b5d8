import errno
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from unittest.mock import Mock

import pytest

import scorpion_env
from scorpion_env._support.files import write_atomically


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, error):
    path = tmp_path / "results.json"
    write_atomically(path, "old")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=error))
    with pytest.raises(type(error)):
        write_atomically(path, "new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.results\.json"):
        write_atomically(tmp_path / "absent" / "results.json", "new")


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (1_000, "old")])
def test_a_write_waits_a_while_for_a_reader_as_on_windows(tmp_path, monkeypatch, refusals, content):
    path, pauses, replace = tmp_path / "curve.csv", [], os.replace
    path.write_text("old")

    def replace_unless_open(source, target):
        if len(pauses) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied", os.fspath(source))
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    monkeypatch.setattr(time, "sleep", pauses.append)
    if content == "new":
        write_atomically(path, "new")
    else:
        with pytest.raises(PermissionError, match=r"curve\.csv"):
            write_atomically(path, "new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == content


def test_a_zipped_install_is_named_as_the_cause(tmp_path):
    package, archive = Path(scorpion_env.__file__).parent, tmp_path / "site.zip"
    with zipfile.ZipFile(archive, "w") as files:
        for path in (*package.rglob("*.py"), *package.rglob("*.verdicts")):
            files.write(path, path.relative_to(package.parent))
    command = [sys.executable, "-c", "import scorpion_env; scorpion_env.winnable_deals('test')"]
    variables = os.environ | {"PYTHONPATH": str(archive)}
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert f"imported from the zip archive {archive}" in done.stderr.splitlines()[-1]
