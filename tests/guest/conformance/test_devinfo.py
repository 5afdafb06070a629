# SPDX-License-Identifier: GPL-2.0
"""ibv_devinfo -v on every card: ours against stock, and against real cards."""
import configparser
import functools
import re
from pathlib import Path

import pytest

from cxvmlib import Cluster, Node, card_names
from lib.compare import reasons, recordings
from lib.compare.devinfo import devinfo, differences
from lib.guest import roce

DATA = Path(__file__).with_name("devinfo")
CARDS = [*(name for name in card_names() if "-ib" in name), *roce.CARDS]
# An outside module taints the kernel; mlx4_en logs its set-up as warnings.
ROUTINE = re.compile(
    r"taint|^mlx4_en: .*: (Using \d+ [RT]X rings|Initializing port)$")
SYSFS = ("cd /sys/class/infiniband/* && "
         "grep . board_id hca_type hw_rev fw_ver node_desc node_type "
         "ports/*/rate ports/*/cap_mask ports/*/pkeys/0")


def family(card):
    return "mlx4" if card.startswith(("cx1", "cx2", "cx3")) else "mlx5"


def complaints(guest):
    """What the kernel has logged as a warning, or worse, since last asked."""
    return guest.run("dmesg -tc --level=warn+").stdout


def ask(node, card, driver):
    """Loads a driver, asks it about the card, and unloads it."""
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        guest.run("dmesg -C")
        guest.load(driver)
        if card in roce.CARDS:
            roce.bring_up(guest)
        ((name, fields),) = devinfo(guest).items()
        fields["hca_id"] = name
        for line in guest.run(SYSFS).stdout.splitlines():
            file, _, value = line.partition(":")
            fields[f"sysfs {file}"] = value
        guest.unload()
        said = [line for line in complaints(guest).splitlines()
                if not ROUTINE.search(line)]
        return fields, said


@functools.cache
def report(card, driver):
    node = Node([card], "none", install_driver=driver != "stock")
    if driver == "stock":
        return recordings.stock(f"devinfo-{card}", [node],
                                lambda: ask(node, card, driver))
    return ask(node, card, driver)


def found_between(theirs, label):
    """`theirs` gives the other report on each card."""
    found = {}
    for card, other in theirs.items():
        ours, _ = report(card, "connectx")
        for field, values in differences(ours, other).items():
            # Both ports of a card share their reasons.
            name = field.split(" ", 2)[2] if field[:5] == "port " else field
            line = f"{family(card)} {name}: ours={values[0]} " \
                   f"{label}={values[1]}"
            found.setdefault(" ".join(line.split()), []).append(card)
    return found


@pytest.mark.parametrize("driver", ["stock", "connectx"])
@pytest.mark.parametrize("card", CARDS)
def test_loads_reports_and_unloads_quietly(card, driver):
    fields, said = report(card, driver)
    assert said == []
    assert fields["hca_id"] == f"{family(card)}_0"
    assert fields["port 1 state"] == "PORT_ACTIVE (4)"


def test_agrees_with_stock():
    stock = {}
    for card in CARDS:
        only_ours = dict.fromkeys(report(card, "connectx")[0])
        stock[card] = only_ours | report(card, "stock")[0]
    reasons.check(DATA / "stock.txt", found_between(stock, "stock"))


def test_agrees_with_real_cards():
    real = configparser.ConfigParser()
    real.read_string((DATA / "real_cards.ini").read_text())
    reasons.check(DATA / "real.txt", found_between(
        {card: dict(real[card]) for card in real.sections()}, "real"))


@pytest.mark.parametrize("distro", ["debian12", "debian13"])
def test_two_families_in_one_guest(distro):
    with Cluster([Node(["cx3-ib", "cx5-ib"], distro=distro)]) as cluster:
        guest = cluster.guests[0]
        devices = devinfo(guest)
        assert {name: (fields["vendor_part_id"], fields["port 1 state"])
                for name, fields in devices.items()} == {
            "mlx4_0": ("4099", "PORT_ACTIVE (4)"),
            "mlx5_0": ("4119", "PORT_ACTIVE (4)")}
        for device in devices:
            server = guest.start(f"ibv_rc_pingpong -d {device} -e -n 20")
            guest.wait_listening(18515)
            guest.run(f"ibv_rc_pingpong -d {device} -e -n 20 localhost")
            server.wait()
        guest.unload()
