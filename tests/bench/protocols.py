# SPDX-License-Identifier: GPL-2.0
"""The row about the kernel's protocols between two guests, on InfiniBand."""
import json
import time
from collections.abc import Iterator
from itertools import count

from lib.guest import nvme
from lib.guest.workloads import until

from .ends import connected, ip
from .ethernet import tcp_figures
from .figures import Figure, times
from .rig import Rig
from .session import Session, interleave

AS_STOCK = times(">=", 1)
CONNECTIONS = 100
DISK_MIB, SECONDS = 64, 2
_cm_ports = count(7471)


def _connection_rate(ends: list[Rig], side: int) -> float:
    options = f"{ip(side, 1)} -c {CONNECTIONS} -C 0 -p {next(_cm_ports)}"
    server = ends[1].guest.start(f"exec ucmatose -b {options}")
    ends[1].guest.run(until("rdma resource show cm_id | grep -q LISTEN"))
    began = time.monotonic()
    ends[0].guest.run(f"ucmatose -s {options}")
    seconds = time.monotonic() - began
    server.wait()
    return CONNECTIONS / seconds


def _disk_rate(ends: list[Rig], side: int, block: str) -> float:
    host, target = (end.guest for end in ends)
    target.run(nvme.EXPORT.format(mib=DISK_MIB, address=ip(side, 1)))
    host.run("modprobe nvme-rdma && echo -n transport=rdma,queue_size=32,"
             f"traddr={ip(side, 1)},nqn={nvme.NAME} >/dev/nvme-fabrics && "
             + until(f"[ -b {nvme.DISK} ]"))
    [job] = json.loads(host.run(
        f"fio --name=rate --filename={nvme.DISK} --direct=1 --rw=randrw "
        f"--ioengine=libaio --iodepth=16 --bs={block} --ramp_time=1 "
        f"--time_based --runtime={SECONDS} --output-format=json"
    ).stdout)["jobs"]
    host.run(f"echo 1 >{nvme.CONTROLLER}/delete_controller && "
             + until(f"[ ! -e {nvme.CONTROLLER} ]"))
    target.run(nvme.WITHDRAW)
    return float(job["read"]["iops"] + job["write"]["iops"])


def protocols(session: Session) -> Iterator[Figure]:
    with connected(session, session.card) as ends:
        yield from tcp_figures(session, ends, "ipoib", "TCP over IPoIB", 1)
        for block in "4k", "1m":
            yield Figure(f"nvme.{block}", f"NVMe, blocks of {block}",
                         "a second", interleave(
                             session.rounds,
                             lambda side: _disk_rate(ends, side, block)),
                         AS_STOCK)
        rates = interleave(session.rounds + 1,
                           lambda side: _connection_rate(ends, side))
        yield Figure("cm.rate", "Connections through rdma_cm", "a second",
                     rates[1:], AS_STOCK)
