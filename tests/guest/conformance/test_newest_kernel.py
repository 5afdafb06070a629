# SPDX-License-Identifier: GPL-2.0
"""The newest kernel logs nothing that the driver uses as deprecated."""
import re

from cxvmlib import Cluster, Node
from lib.guest import roce, verbs

CARDS = ["cx3pro-eth", "cx6dx-eth"]
OUTDATED = re.compile(r"deprecat|obsolete|WQ_PERCPU|WQ_UNBOUND", re.I)


def test_nothing_is_logged_as_deprecated(programs):
    with Cluster([Node(CARDS, "none", distro="testing")]) as cluster:
        guest = cluster.guests[0]
        guest.dmesg(clear=True)
        guest.load("connectx")
        # Such a warning comes at first use, so each work item must run.
        for port in roce.bring_up(guest).values():
            verbs.run_alone(programs, port, ["memory/key-reuse", "cq/arming"])
        guest.run("devlink health test pci/0000:02:00.0 reporter fw_fatal")
        guest.unload()
        log = guest.dmesg()
    assert "connectx_core" in log
    assert [line for line in log.splitlines() if OUTDATED.search(line)] == []
