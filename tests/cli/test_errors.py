"""What stops a command becomes one message, unless it is a bug."""

import warnings

import click
import pytest
from click.testing import CliRunner

from scorpion_agents._cli import _Commands
from scorpion_agents._support.stopping import Terminated
from scorpion_env._support.checks import InputError, SetupError


def run(work, **settings):
    class OneCommand(_Commands):
        def get_command(self, ctx, cmd_name):
            return click.Command(cmd_name, callback=work)

    return CliRunner(**settings).invoke(OneCommand(), ["work"])


def raising(error):
    def work():
        raise error

    return run(work)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("no such deal"), 2, "Error: no such deal\n"),
        (SetupError("a table is missing"), 1, "Error: a table is missing\n"),
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
        (Terminated("Saved at step 5."), 143, "Saved at step 5.\n"),
    ],
)
def test_what_is_no_bug_gets_one_line_and_its_status(error, status, message):
    result = raising(error)
    assert (result.exit_code, result.stderr) == (status, message)


@pytest.mark.parametrize("error", [ValueError("shapes differ"), RuntimeError("shapes differ")])
def test_a_bug_is_not_blamed_on_the_user(error):
    result = raising(error)
    assert (result.exception, result.stderr) == (error, "")


def test_torch_running_out_of_memory_is_named():
    import torch

    result = run(lambda: torch.empty(2**60, dtype=torch.uint8))
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: torch is out of memory")
    on_a_gpu = torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    assert raising(on_a_gpu).stderr == result.stderr


def test_a_warning_is_one_line():
    result = run(lambda: warnings.warn("split is ignored", stacklevel=1))
    assert (result.exit_code, result.stderr) == (0, "Warning: split is ignored\n")


def test_a_name_that_the_output_cannot_hold_is_escaped():
    result = run(lambda: click.echo("9♥"), charset="cp1252")
    assert (result.exit_code, result.stdout) == (0, "9\\u2665\n")
