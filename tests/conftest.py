import os

import pytest

# The tests run side by side, one process a core, so more threads would only be in the way.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def pytest_configure(config):
    if config.getoption("--no-skips"):
        config.pluginmanager.register(NoSkips())


class NoSkips:
    """Where every library should be installed, a skip would hide that one is not."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        return self._fail_if_skipped((yield))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        return self._fail_if_skipped((yield))

    def _fail_if_skipped(self, report):
        if report.skipped:
            report.outcome, report.longrepr = "failed", str(report.longrepr)
        return report
