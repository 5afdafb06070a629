# SPDX-License-Identifier: GPL-2.0
"""After the same user action, both drivers have told the card the same.

A field that the emulator ignores may matter to silicon, so each difference
stands, with both values and its reason, in a file in compare/.
"""
import json
import os
import random
import re
import tempfile
import time
from pathlib import Path

import pytest

from cxvmlib import Cluster, Node
from cxvmlib.cache import BUILD
from lib import contexts, reasons, roce
from lib.modules import build_modules

CARDS = {"mlx4": ["cx3-ib"], "mlx5": ["cx5-ib", "cx7-ib"],
         "mlx4-roce": ["cx3pro-eth"], "mlx5-roce": ["cx6dx-eth"]}
# On Ethernet, what holds an address or a path. The netdevs are not compared:
# stock's have many queues and steering tables for offloads, and ours few.
ROCE_RECORDS = re.compile(
    r"(\w+_QP/(kernel-)?)?(rc|uc|ud|xrc|qp1)\b|.*(roce|gid)", re.IGNORECASE)
REASONS = Path(__file__).with_name("compare")
PLANTED_FIELDS = 200
CARD_CANNOT = 77
KERNEL_TOUR = "tests/guest/kernel_tour"
# Each asks the switch, so that the special QPs have to send.
MAD_STEPS = {"qp0-directed": "smpquery -t 20000 -D nodeinfo 0,1",
             "qp0-routed": "smpquery -t 20000 nodeinfo 256",
             "qp1": "perfquery -t 20000 256 1"}


def user_steps(guest, programs):
    tour = programs / "verbs-tour"
    return {step: [tour, step]
            for step in guest.run([tour, "--list"]).stdout.split()}


def kernel_steps():
    names = re.findall(r'\{ "([a-z-]+)", IB_QPT_',
                       Path(KERNEL_TOUR, "kernel_tour.c").read_text())
    assert names
    return {f"kernel-{name}": f"modprobe kernel_tour step={name} && "
            "rmmod kernel_tour" for name in names}


def steps(guest, card, driver, programs):
    """Yields each step's name and its command, or None once it is done."""
    yield "bring-up", ["cxvm-driver", driver]
    if card in roce.CARDS:
        roce.bring_up(guest)
        yield "addresses", None
        yield from user_steps(guest, programs).items()
    else:
        yield from (user_steps(guest, programs) | kernel_steps()
                    | MAD_STEPS).items()
    yield "teardown", ["cxvm-driver", "none"]


def is_compared(card, step, line):
    name = json.loads(line)["name"]
    # The RDMA core also asks the subnet administrator things through QP1, at
    # times of its own choosing.
    if name.startswith("qp1/") and step != "qp1":
        return False
    return card not in roce.CARDS or ROCE_RECORDS.match(name)


def record(card, driver, programs):
    """Returns {step: lines of `--fields`} for one driver on one card."""
    node = Node([card], "none", extra_modules=build_modules(KERNEL_TOUR))
    with tempfile.NamedTemporaryFile("r") as lines, \
            Cluster([node], fields=lines.name) as cluster:
        guest = cluster.guests[0]
        recorded = {}
        for step, command in steps(guest, card, driver, programs):
            if command:
                result = guest.run(command, timeout=300, check=False)
                assert result.status in (0, CARD_CANNOT), (step, result)
            wait_until_quiet(cluster, Path(lines.name))
            recorded[step] = [line for line in lines.readlines()
                              if is_compared(card, step, line)]
        return recorded


def wait_until_quiet(cluster, file):
    """Stock mlx5 fills its key cache in the background."""
    size = None
    while cluster.emulator.control("status") and size != file.stat().st_size:
        size = file.stat().st_size
        time.sleep(0.1)


def recording(card, driver, programs):
    """While writing reasons, REUSE_RECORDINGS=stock or all saves guests."""
    file = BUILD / f"compare/{card}-{driver}.json"
    if os.environ.get("REUSE_RECORDINGS") not in (driver, "all"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(record(card, driver, programs), indent=0))
    return {step: contexts.parse(lines)
            for step, lines in json.loads(file.read_text()).items()}


@pytest.fixture(scope="module", params=CARDS)
def family(request):
    return request.param


@pytest.fixture(scope="module")
def recordings(family, programs):
    """Returns {"card step": (our records, stock's)}."""
    pairs = {}
    for card in CARDS[family]:
        ours, stock = (recording(card, driver, programs)
                       for driver in ("connectx", "stock"))
        pairs |= {f"{card} {step}": (ours[step], stock[step]) for step in ours}
    return pairs


def test_each_difference_has_a_reason(family, recordings, record_property):
    found = {}
    for place, (ours, stock) in recordings.items():
        for difference in contexts.differences(ours, stock):
            found.setdefault(difference, []).append(place)
    reasons.check(REASONS / f"{family}.txt", found)
    record_property("figure", f"comparison, {family}: {len(recordings)} steps,"
                    f" {len(found)} differences, each with its reason")


def test_planted_wrong_field_fails(family, recordings):
    explained = reasons.read(REASONS / f"{family}.txt")
    targets = sorted(
        (place, name, sorted(fields), field)
        for place, (ours, stock) in recordings.items()
        for name in ours.keys() & stock.keys() for fields in ours[name]
        for field, _ in fields)
    for place, name, fields, field in random.Random(1).sample(
            targets, PLANTED_FIELDS):
        ours, stock = recordings[place]
        wrong = frozenset({**dict(fields), field: "0xbad"}.items())
        planted = ours | {name: ours[name] - {frozenset(fields)} | {wrong}}
        assert any(f"{name} {field} ours=0xbad" in difference for difference in
                   contexts.differences(planted, stock) - explained)
