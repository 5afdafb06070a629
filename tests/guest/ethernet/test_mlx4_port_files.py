# SPDX-License-Identifier: GPL-2.0
"""mlx4_portN and mlx4_portN_mtu, and sensing a port that has no cable."""
import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest.function import DRIVER, Function
from lib.guest.shell import PATIENCE, Shell, until

CARDS = [Card("cx3-vpi", ["port2.plugged=no"]), "cx3pro-eth"]
OURS = pytest.mark.parametrize("cards", ["connectx"], indirect=True)


@pytest.fixture(scope="module", params=["connectx", "stock"])
def cards(request):
    node = Node(CARDS, request.param, install_driver=request.param != "stock")
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        yield [Function(cluster, slot, shell=shell) for slot in (0, 1)]
        cluster.guests[0].unload()


def read(card, name):
    return card.shell.read(f"{card.path}/{name}")


def write(card, name, text):
    """Returns the error's text, or nothing."""
    output = card.shell.attempt(f"echo {text} >{card.path}/{name}")[1]
    return output.strip().rpartition(": ")[2]


def await_layers(card, layers):
    until(lambda: card.shell.attempt(
        f"cat {card.path}/infiniband/*/ports/*/link_layer"
    )[1].split() == layers.split())


def await_mtu(card, mtu):
    until(lambda: f"max_mtu: {mtu} " in " ".join(card.shell.attempt(
        f"ibv_devinfo -i 1 -d $(ls {card.path}/infiniband)")[1].split()))


def recover(card):
    with card.recovering():
        card.shell(f"devlink health test pci/{card.address} reporter fw_fatal")


def test_the_type_is_read_and_written(cards):
    card = cards[0]
    assert read(card, "mlx4_port1") == "auto (ib)"
    assert read(card, "mlx4_port2") == "auto (eth)"
    assert not write(card, "mlx4_port1", "eth")
    assert read(card, "mlx4_port1") == "eth"
    await_layers(card, "Ethernet Ethernet")
    assert not write(card, "mlx4_port1", "auto")
    until(lambda: read(card, "mlx4_port1") == "auto (ib)")
    await_layers(card, "InfiniBand Ethernet")


def test_the_mtu_is_read_and_written(cards):
    card = cards[0]
    assert read(card, "mlx4_port1_mtu") == "4096"
    for mtu in "1024", "4096":
        assert not write(card, "mlx4_port1_mtu", mtu)
        assert read(card, "mlx4_port1_mtu") == mtu
        await_mtu(card, mtu)


def test_what_cannot_be_is_refused(cards):
    either, fixed = cards
    assert write(either, "mlx4_port1", "token-ring") == "Invalid argument"
    for mtu in "0", "1500", "8192", "-1", "big":
        assert write(either, "mlx4_port1_mtu", mtu) == "Invalid argument"
    assert write(fixed, "mlx4_port1_mtu", "2048") == "Invalid argument"
    for kind in "ib", "auto":
        assert write(fixed, "mlx4_port1", kind) == "Operation not supported"
    assert not write(fixed, "mlx4_port1", "eth")
    assert read(fixed, "mlx4_port1") == "eth"


def test_slow_sensing_is_no_load_and_holds_nobody_up(cards):
    card = cards[0]
    card.fault("delay=SENSE_PORT,ms=forever")
    until(lambda: card.status()["unanswered"])
    card.shell(f"devlink port show pci/{card.address}/1")
    until(lambda: "State:\tD" not in card.shell.attempt(
        "grep -hs State: /proc/[0-9]*/status")[1])
    assert card.status()["unanswered"]
    card.fault("clear")


@OURS
def test_a_refused_change_leaves_the_old_settings(cards):
    card = cards[0]
    resets = card.resets()
    assert not write(card, "mlx4_port2", "ib")
    for name, text in ("mlx4_port2", "eth"), ("mlx4_port1_mtu", "512"):
        before = read(card, name)
        card.fault("fail=SET_PORT,status=3,count=all")
        assert write(card, name, text) == "Invalid argument"
        card.fault("clear")
        assert read(card, name) == before
        await_layers(card, "InfiniBand InfiniBand")
    await_mtu(card, 4096)
    assert card.resets() == resets


@OURS
def test_choices_outlast_a_recovery_that_cuts_sensing_short(cards):
    card = cards[0]
    assert not write(card, "mlx4_port1_mtu", "2048")
    assert not write(card, "mlx4_port1", "ib")
    assert not write(card, "mlx4_port2", "auto")
    card.fault("delay=SENSE_PORT,ms=forever")
    until(lambda: card.status()["unanswered"])
    recover(card)
    assert read(card, "mlx4_port1") == "ib"
    await_mtu(card, 2048)


@OURS
def test_writers_do_not_block_recovery_or_removal(cards):
    card = cards[0]
    writers = [card.guest.start(
        f"cd {card.path}; while [ -e {name} ]; do for text in {texts}; do "
        f"echo $text >{name}; sleep 0.2; done; done 2>/dev/null; true")
        for name, texts in (("mlx4_port2", "ib auto eth"),
                            ("mlx4_port1_mtu", "1024 4096"))]
    card.shell(f"devlink health test pci/{card.address} reporter fw_fatal")
    until(lambda: card.health()["recoveries"] == "2")
    card.shell(f"echo {card.address} >{DRIVER}/unbind")
    for writer in writers:
        writer.wait(PATIENCE)
