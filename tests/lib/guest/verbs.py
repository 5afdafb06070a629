# SPDX-License-Identifier: GPL-2.0
"""Runs the cases of guest/programs/verbs-test, and judges its lines."""
from pathlib import Path
from typing import NamedTuple

import pytest

from cxvmlib import Node

CARDS = ("cx3-ib", "cx5-ib", "cx7-ib")
DRIVERS = ("stock", "connectx")

# Settings that make a card's tables small enough to fill.
SHRUNK = {
    "mlx4": ["caps.log_max_qp=10", "caps.log_max_cq=8", "caps.log_max_srq=7",
             "caps.log_max_mpt=9", "caps.log_max_pd=6",
             "caps.log_max_cq_sz=12", "caps.uar_sz=1"],
    "mlx5": ["caps.log_max_qp=7", "caps.log_max_cq=7", "caps.log_max_srq=6",
             "caps.log_max_mkey=8", "caps.log_max_pd=6",
             "caps.log_max_cq_sz=12", "caps.uar_sz=0"],
}

# The only cases that may be skipped, by family and driver.
LACKING = {
    ("mlx4", "any"): {"memory/dmabuf", "qp/thread-domains", "qp/own-buffers",
                      "vendor/uar-index", "vendor/uar-fixed", "null/region",
                      "cq/ignore-overrun"},
    ("mlx5", "any"): {"qp/drain"},
}


class End(NamedTuple):
    """An InfiniBand port. Whatever takes one also takes a roce.Port."""
    guest: object
    device: str
    port: int = 1

    @property
    def family(self):
        return self.device.partition("_")[0]


def node(driver, cards=CARDS, **options):
    return Node(cards, driver, install_driver=driver != "stock", **options)


def ends(guest):
    """Returns {card name: End}, for the driver now loaded."""
    paths = guest.run("echo /sys/bus/pci/devices/*/infiniband/*").stdout
    return {card.name: End(guest, Path(path).name) for card, path in
            zip(guest.node.resolved_cards(), paths.split(), strict=True)}


def judge(result, *ends):
    """Fails unless every case passed, or is known to be beyond a device."""
    lacking = set().union(*(
        LACKING.get((end.family, driver), ())
        for end in ends for driver in (end.guest.node.driver, "any")))
    lines = result.stdout.splitlines()
    wrong = []
    for line in lines:
        outcome, name = line.partition(":")[0].split()
        if outcome != ("skip" if name in lacking else "pass"):
            wrong.append(line)
    if wrong or result.status or not lines:
        pytest.fail("\n".join([*wrong, result.stderr]), pytrace=False)


def start(programs, end, *arguments):
    return end.guest.start([programs / "verbs-test", "--device", end.device,
                            "--port", end.port, *arguments])


def run_alone(programs, end, cases, timeout=300):
    judge(start(programs, end, *cases).wait(timeout, check=False), end)


def start_between(programs, requester, responder, cases, options=()):
    """Returns the requester's job; the responder's ends with it. Both sides
    get the options."""
    address = responder.guest.address
    listener = start(programs, responder, *options, "--listen", address)
    listener.wait_for_output("waiting")
    return start(programs, requester, *options, "--connect", address, *cases)


def run_between(programs, requester, responder, cases, timeout=300,
                options=()):
    job = start_between(programs, requester, responder, cases, options)
    judge(job.wait(timeout, check=False), requester, responder)


def pinned_pages(guest):
    text = guest.run("echo >/proc/sys/vm/stat_refresh; "
                     "grep foll_pin /proc/vmstat")
    counts = dict(line.split() for line in text.stdout.splitlines())
    return (int(counts["nr_foll_pin_acquired"])
            - int(counts["nr_foll_pin_released"]))
