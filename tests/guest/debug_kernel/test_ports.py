# SPDX-License-Identifier: GPL-2.0
"""Every tool shows a link as the card has it, and makes none up."""
import re

import pytest

from cxvmlib import Card
from lib.compare import devinfo
from lib.guest import roce

from .rig import slots_of

LANE_GBPS = dict(SDR=2.5, DDR=5, QDR=10, FDR10=10, FDR=14, EDR=25, HDR=50,
                 NDR=100, XDR=200)
PORT_EVENT = 9
PORT_DOWN, PORT_UP = 1, 4


def port_files(card, port):
    """Fails if any file cannot be read."""
    text = card.guest.run(
        f"cd {card.path}/infiniband/*/ports/{port} && grep -r . --exclude-dir"
        "={gids,pkeys,gid_attrs} * gids/0 pkeys/0").stdout
    return dict(line.split(":", 1) for line in text.splitlines())


def ibstat(card, port):
    text = card.guest.run(["ibstat", card.end.device, port]).stdout
    return dict(re.findall(r"^\s*(.+): (.+)$", text, re.MULTILINE))


def verbs_view(card):
    text = card.guest.run(["ibv_devinfo", "-v", "-d", card.end.device]).stdout
    return devinfo.parse(text)[card.end.device]


def rate(card, port):
    return card.guest.run(f"cat {card.path}/infiniband/*/ports/{port}/rate",
                          check=False).stdout.strip()


def assert_link(card, view, port, speed, lanes):
    gbps = LANE_GBPS[speed] * lanes
    assert rate(card, port) == f"{gbps:g} Gb/sec ({lanes}X {speed})"
    assert int(float(ibstat(card, port)["Rate"].split()[0])) == int(gbps)
    assert view[f"port {port} active_width"].startswith(f"{lanes}X")
    shown = view[f"port {port} active_speed"].split()[0]
    assert float(shown) == LANE_GBPS[speed]


def assert_no_name_for_link(card, view, port):
    ethernet = view[f"port {port} link_layer"] == "Ethernet"
    assert rate(card, port).endswith("(4X QDR)" if ethernet else "X SDR)")
    assert ibstat(card, port)["State"] == "Active"
    assert (f"{card.address}: port {port} is up in a link mode that this "
            "driver cannot name") in card.guest.dmesg()


def test_a_link_that_is_down(card):
    assert port_files(card, 2)["state"] == "1: DOWN"
    assert ibstat(card, 2)["State"] == "Down"


def test_fdr10_is_asked_about_once(slots):
    card = slots[0]
    assert_link(card, verbs_view(card), 1, "FDR10", 4)
    before = card.status()["commands"]
    assert rate(card, 1).endswith("FDR10)")
    assert card.status()["commands"] == before + 1


def test_events_for_ports_that_are_not_there(card):
    job = card.guest.start(["stdbuf", "-oL", "ibv_asyncwatch", "-d",
                            card.end.device])
    job.wait_for_output("async event FD")
    for port in (0, 3, 255):
        card.fault(f"event={PORT_EVENT},subtype={PORT_DOWN},port={port}")
    card.fault(f"event={PORT_EVENT},subtype={PORT_UP},port=1")
    job.wait_for_output("port 1")
    job.kill()
    events = re.findall(r"event_type (\w+)", job.wait(check=False).stdout)
    assert events == ["IBV_EVENT_PORT_ACTIVE"]


INFINIBAND = {
    "mlx4": [("cx3-ib", [("SDR", 1), ("DDR", 8)]), ("cx3-ib", [("QDR", 12)]),
             ("cx3-ib", [("unknown", 4)])],
    "mlx5": [("cx8-ib", [("SDR", 1), ("DDR", 8), ("QDR", 12), ("FDR10", 4),
                         ("FDR", 4), ("EDR", 4), ("HDR", 2), ("NDR", 4)]),
             ("cx8-ib", [("XDR", 4)]), ("cx8-ib", [("unknown", 4)])],
}


@pytest.mark.parametrize("rows", INFINIBAND.values(), ids=INFINIBAND)
def test_every_infiniband_link(programs, rows):
    cards = [Card(name, [f"caps.num_ports={len(links)}", *(
        setting for port, (speed, lanes) in enumerate(links, 1) for setting in
        (f"port{port}.speed={speed}", f"port{port}.width={lanes}x"))])
        for name, links in rows]
    with slots_of(programs, cards) as slots:
        for card, (_, links) in zip(slots, rows):
            view = verbs_view(card)
            for port, (speed, lanes) in enumerate(links, 1):
                if speed == "unknown":
                    assert_no_name_for_link(card, view, port)
                else:
                    assert_link(card, view, port, speed, lanes)


# Gb/s, and the lanes by which the verbs express that.
ETHERNET = [
    ("cx3pro-eth", 10, "QDR", 1), ("cx3pro-eth", 40, "QDR", 4),
    ("cx3pro-eth", 56, "FDR", 4), ("cx3pro-eth", 33, None, 0),
    ("cx4lx-eth", 10, "QDR", 1), ("cx4lx-eth", 25, "EDR", 1),
    ("cx4lx-eth", 40, "QDR", 4), ("cx4lx-eth", 50, "EDR", 2),
    ("cx4lx-eth", 100, "EDR", 4), ("cx4lx-eth", 33, None, 0),
    ("cx6dx-eth", 25, "EDR", 1), ("cx6dx-eth", 50, "EDR", 2),
    ("cx6dx-eth", 100, "HDR", 2), ("cx6dx-eth", 200, "HDR", 4),
    ("cx6dx-eth", 400, "NDR", 4), ("cx6dx-eth", 800, "NDR", 8),
]


@pytest.mark.parametrize("first", range(0, len(ETHERNET), 4))
def test_every_ethernet_link(programs, first):
    links = ETHERNET[first:first + 4]
    cards = [Card(name, [f"port.ethernet_speed={1000 * gbps}"])
             for name, gbps, _, _ in links]
    with slots_of(programs, cards) as slots:
        slots[0].guest.raise_links()
        for card, (_, _, speed, lanes) in zip(slots, links):
            roce.wait_for_state(card.end, "ACTIVE")
            if speed:
                assert_link(card, verbs_view(card), 1, speed, lanes)
            else:
                assert_no_name_for_link(card, verbs_view(card), 1)
