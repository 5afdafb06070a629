# SPDX-License-Identifier: GPL-2.0
"""Each card is known for what it is, and its ports for what they are."""
import pytest

from cxvmlib import Card, Cluster, Node, card_names
from lib.compare.devinfo import devinfo

IB, ETHERNET = "InfiniBand", "Ethernet"
# Chip, hardware ID, and each port's link layer.
CARDS = {
    "cx1-ib": ("ConnectX", 0xa00190, [IB, IB]),
    "cx2-ib": ("ConnectX-2", 0xb00190, [IB]),
    "cx3-ib": ("ConnectX-3 A1", 0x0101f5, [IB, IB]),
    "cx3-vpi": ("ConnectX-3 A1", 0x0101f5, [IB, ETHERNET]),
    "cx3pro-eth": ("ConnectX-3 Pro", 0x1f7, [ETHERNET]),
    "cib-ib": ("Connect-IB", 0x1ff, [IB, IB]),
    "cx4-ib": ("ConnectX-4", 0x209, [IB]),
    "cx4lx-eth": ("ConnectX-4 Lx", 0x20b, [ETHERNET]),
    "cx5-ib": ("ConnectX-5", 0x20d, [IB]),
    "cx5-eth": ("ConnectX-5", 0x20d, [ETHERNET]),
    "cx5-vf": ("ConnectX-5 VF", 0x20d, [ETHERNET]),
    "cx6-ib": ("ConnectX-6", 0x20f, [IB]),
    "cx6-ib-vf": ("ConnectX-6 VF", 0x20f, [IB]),
    "cx6dx-eth": ("ConnectX-6 Dx", 0x212, [ETHERNET]),
    "cx7-ib": ("ConnectX-7", 0x218, [IB]),
    "cx7-ib-fw41": ("ConnectX-7", 0x218, [IB]),
    "cx8-ib": ("ConnectX-8", 0x21e, [IB]),
    "bf2-eth": ("BlueField-2 A1", 0x010214, [ETHERNET]),
    "bf3-ib": ("BlueField-3", 0x21c, [IB]),
    "bf4-eth": ("BlueField-4", 0x220, [ETHERNET]),
}
DEBUGFS = "/sys/kernel/debug/connectx/0000:01:00.0"


def table(guest, name):
    lines = guest.run(["cat", f"{DEBUGFS}/{name}"]).stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines)


@pytest.mark.parametrize("card", card_names())
def test_identity_and_ports(card):
    chip, hardware_id, links = CARDS[card]
    with Cluster([Node([card])]) as cluster:
        guest = cluster.guests[0]
        guest.raise_links()
        caps = table(guest, "caps")
        assert (caps["chip"], int(caps["hw_id"], 16)) == (chip, hardware_id)

        (device,) = devinfo(guest).values()
        assert int(device["phys_port_cnt"]) == len(links)
        for port, link in enumerate(links, 1):
            assert device[f"port {port} link_layer"] == link
            assert device[f"port {port} state"] == "PORT_ACTIVE (4)"
        guest.unload()


@pytest.mark.parametrize("card, page", [("cx3-ib", "query_dev_cap"),
                                        ("cx5-ib", "general")])
def test_debugfs_shows_what_firmware_said(card, page):
    settings = ["caps.local_ca_ack_delay=11", "caps.log_max_cq_sz=19"]
    with Cluster([Node([Card(card, settings)])]) as cluster:
        guest = cluster.guests[0]
        assert table(guest, "fields")[f"{page}.local_ca_ack_delay"] == "11"
        assert table(guest, "caps")["max_cq_entries"] == str(1 << 19)
        assert table(guest, "port1")["pkeys"] == "128"
        # Both families keep log_max_cq_sz at byte 0x19 of this page.
        assert table(guest, f"pages/{page}")["00000010"].split()[9] == "13"


@pytest.mark.parametrize("card", ["cx3-ib", "cx5-ib", "cx3pro-eth", "cx5-eth"])
def test_port_follows_its_link(card):
    with Cluster([Node([card])]) as cluster:
        guest = cluster.guests[0]
        guest.raise_links()
        watcher = guest.start("stdbuf -oL ibv_asyncwatch")
        watcher.wait_for_output("async event FD")
        for link, event, state in (("down", "PORT_ERR", "PORT_DOWN (1)"),
                                   ("up", "PORT_ACTIVE", "PORT_ACTIVE (4)")):
            seen = len(watcher.stdout)
            cluster.emulator.control(f"link 0 1 {link}")
            watcher.wait_for_output(f"IBV_EVENT_{event}")
            assert f"IBV_EVENT_{event}" in watcher.stdout[seen:]
            (device,) = devinfo(guest).values()
            assert device["port 1 state"] == state
