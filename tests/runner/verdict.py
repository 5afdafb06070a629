# SPDX-License-Identifier: GPL-2.0
"""A test passes only if it ran; the closing line counts each test once."""
import pytest

COLLECTED = pytest.StashKey[int]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a check that did not run: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    """Prints what tests gave to record_property("figure", text)."""
    for report in terminalreporter.stats.get("passed", []):
        for name, text in report.user_properties:
            if name == "figure":
                terminalreporter.line(text)


def pytest_sessionfinish(session):
    session.config.stash[COLLECTED] = session.testscollected


def pytest_unconfigure(config):
    if (COLLECTED not in config.stash or config.getoption("collectonly")
            or hasattr(config, "workerinput")):
        return
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors = (
        {report.nodeid for report in stats.get(outcome, [])}
        for outcome in ("passed", "failed", "error"))
    failed |= errors
    passed -= failed
    not_run = max(config.stash[COLLECTED] - len(passed | failed), 0)
    if not_run:
        print(f"{not_run} did not run, and count as failed")
    print(f"{len(passed)} passed, {len(failed) + not_run} failed")
