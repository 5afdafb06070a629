# SPDX-License-Identifier: GPL-2.0
"""Leak checks, for a guest on the debug kernel."""
KMEMLEAK = "/sys/kernel/debug/kmemleak"


def leaks(guest):
    """Returns kmemleak's report."""
    # It reports only blocks that are five seconds old and that two scans in a
    # row found unchanged.
    return guest.run(f"echo scan >{KMEMLEAK} && sleep 5 && "
                     f"echo scan >{KMEMLEAK} && cat {KMEMLEAK}",
                     timeout=600).stdout


def assert_no_leak(guest):
    report = leaks(guest)
    assert not report, report
