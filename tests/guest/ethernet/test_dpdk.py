# SPDX-License-Identifier: GPL-2.0
"""dpdk-testpmd sends back each frame that it gets."""
import re

import pytest

from cxvmlib import Cluster
from lib.guest import roce, verbs
from lib.guest.shell import PATIENCE

CARD = "cx6dx-eth"
FRAMES, BURST = 2000, 50
TESTPMD = ("dpdk-testpmd --no-huge -m 200 --no-telemetry -l 0-1 --iova-mode=va"
           " -a 0000:01:00.0,rxq_cqe_comp_en=0 -- --forward-mode=macswap"
           " --total-num-mbufs=4096 --rxq=2 --txq=2")
# Bursts are shorter than testpmd's rings, and each has come back before the
# next goes. Prints how many frames came back whole.
SENDER = f"""
import socket, sys
link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
link.bind((sys.argv[1], 0x88b5))
link.settimeout(30)
own, peer = link.getsockname()[4], bytes.fromhex(sys.argv[2].replace(":", ""))
whole = 0
for first in range(0, {FRAMES}, {BURST}):
    bodies = [b"\\x88\\xb5" + n.to_bytes(2) * (23 + n % 700)
              for n in range(first, first + {BURST})]
    for body in bodies:
        link.send(peer + own + body)
    whole += sum(link.recv(2000) == own + peer + body for body in bodies)
print(whole)
"""


@pytest.mark.parametrize("driver", verbs.DRIVERS)
def test_every_frame_is_forwarded(driver):
    nodes = [verbs.node(driver, [CARD], cpus=2,
                        packages=["dpdk-dev", "librte-net-mlx5-25"]),
             verbs.node("stock", [CARD])]
    with Cluster(nodes) as cluster:
        near, far = (roce.bring_up(guest)[CARD] for guest in cluster.guests)
        testpmd = near.guest.start(TESTPMD, tty=True)
        testpmd.wait_for_output("Press enter to exit", PATIENCE)
        mac = re.search(r"Port 0: (\S+:\S+)", testpmd.stdout)[1]
        whole = far.guest.run(["python3", "-c", SENDER, far.netdev, mac],
                              PATIENCE).stdout
        testpmd.write(b"\n")
        report = testpmd.wait(PATIENCE).stdout
    assert int(whole) == FRAMES
    assert {*re.findall(r"[RT]X-dropped: (\d+)", report)} == {"0"}
