import errno

import pytest

from scorpion_env._support.files import atomic_path, write_atomically


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, error):
    path = tmp_path / "results.json"
    write_atomically(path, "old")
    with pytest.raises(type(error)), atomic_path(path) as temporary:
        temporary.write_text("ne")
        raise error
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.results\.json"):
        write_atomically(tmp_path / "absent" / "results.json", "new")
