# SPDX-License-Identifier: GPL-2.0
"""Living beside the stock drivers, with udev running."""
import re

import pytest

from cxvmlib import Cluster, Node
from lib.compare.devinfo import devinfo
from lib.guest.shell import until

FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"
DEVICES = "/sys/bus/pci/devices"
COLD_PLUG = ("/usr/lib/systemd/systemd-udevd --daemon && "
             "udevadm trigger --action=add --subsystem-match=pci "
             "--attr-match=vendor=0x15b3 && udevadm settle")


def drivers(guest):
    guest.run("udevadm settle", timeout=300)
    return [guest.run(["readlink", f"{DEVICES}/{card}/driver"],
                      check=False).stdout.strip().rpartition("/")[2]
            for card in (FIRST, SECOND)]


def active_devices(guest):
    return sum(device["port 1 state"] == "PORT_ACTIVE (4)"
               for device in devinfo(guest).values())


@pytest.mark.parametrize("card, stock", [("cx3-ib", "mlx4_core"),
                                         ("cx5-ib", "mlx5_core")])
def test_one_card_on_each_driver(card, stock):
    with Cluster([Node([card, card], driver="none")]) as cluster:
        guest = cluster.guests[0]
        guest.run(COLD_PLUG, timeout=300)
        assert drivers(guest) == [stock, stock]
        assert "connectx" not in guest.run("lsmod").stdout

        guest.run("modprobe connectx_ib")
        assert drivers(guest) == [stock, stock]
        for address in (FIRST, SECOND):
            assert re.search(f"{address}.*{stock}.*driver_override",
                             guest.dmesg())

        # Once loaded, it takes not even a card that has lost its driver.
        guest.run(f"echo {SECOND} >{DEVICES}/{SECOND}/driver/unbind")
        guest.run(f"echo {SECOND} >/sys/bus/pci/drivers/connectx_core/bind",
                  check=False)
        assert drivers(guest) == [stock, ""]

        guest.run(f"echo connectx_core >{DEVICES}/{SECOND}/driver_override && "
                  f"echo {SECOND} >/sys/bus/pci/drivers_probe")
        assert drivers(guest) == [stock, "connectx_core"]
        assert active_devices(guest) == 2

        guest.run("rmmod connectx_ib connectx_eth connectx_core")
        assert active_devices(guest) == 1

        guest.run(f"echo >{DEVICES}/{SECOND}/driver_override && "
                  f"echo {SECOND} >/sys/bus/pci/drivers_probe")
        assert drivers(guest) == [stock, stock]
        assert active_devices(guest) == 2


def test_cards_start_side_by_side_and_loading_can_be_killed():
    node = Node(["cx3-ib", "cx3-ib"], driver="none")
    with Cluster([node], faults=["delay=RUN_FW,ms=forever"]) as cluster:
        guest, emulator = cluster.guests[0], cluster.emulator
        loading = guest.start("exec modprobe connectx_core")
        until(lambda: all(card["unanswered"] for card in
                          emulator.control("status")["cards"]))
        loading.kill()
        loading.wait(check=False)

        emulator.fault("clear")
        guest.load("connectx")
        until(lambda: guest.run("cat /sys/kernel/debug/connectx/*/state"
                                ).stdout.split() == ["up", "up"])
        assert "has failed" not in guest.dmesg()
        assert len(devinfo(guest)) == 2
