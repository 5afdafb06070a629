# SPDX-License-Identifier: GPL-2.0
"""What real mlx4 firmware and hosts may do: refuse, overflow, miss a reset,
grant no MSI-X, or have long cache lines."""
import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest import verbs
from lib.guest.function import Function
from lib.guest.shell import Shell, until

BOTH = pytest.mark.parametrize("driver", ["connectx", "stock"])
# Linux aligns to two lines of 64 bytes on a Pentium 4.
LONG_CACHE_LINES = ["family=15"]


def functions_of(cluster, programs):
    shell = Shell(cluster.guests[0])
    return [Function(cluster, slot, programs, shell)
            for slot in range(len(cluster.guests[0].node.cards))]


def fail_and_recover(card):
    card.shell.attempt(
        f"devlink health test pci/{card.address} reporter fw_fatal")


@BOTH
def test_refusals_at_bring_up_are_survived(programs, driver):
    """The first MAD_IFC reads port 1's capability mask. In the order of each
    driver, a later one reads its SL to VL table."""
    faults = ["fail=MAD_IFC,card=0",
              f"fail=MAD_IFC,nth={dict(connectx=3, stock=5)[driver]},card=1",
              "fail=INIT_PORT,card=2"]
    with Cluster([verbs.node(driver, ["cx3-ib"] * 3)],
                 faults=faults) as cluster:
        for card in functions_of(cluster, programs):
            [name] = until(lambda: card.children("infiniband"))
            assert cluster.emulator.fired("fail", card.slot) == 1
            until(lambda: "ACTIVE" in card.shell.read(
                f"{card.path}/infiniband/*/ports/2/state"))
            assert card.shell(f"ls {card.path}/infiniband_mad/umad*/port")
            if driver == "connectx":
                card.move_data()
        if driver == "connectx":
            log = cluster.guests[0].console()
            assert "its capability mask" in log and "its SL to VL table" in log


@BOTH
@pytest.mark.parametrize("cpu, settings", [
    pytest.param([], ["pci.msix_vectors=0"], id="intx"),
    pytest.param(LONG_CACHE_LINES, [], id="long-cache-lines")])
def test_queues_work_on_other_hosts(programs, tmp_path, driver, cpu, settings):
    cards = [Card("cx3-ib", settings),
             Card("cx3pro-eth", ["caps.num_ports=2", *settings])]
    fields = tmp_path / "fields"
    with Cluster([verbs.node(driver, cards, cpu_options=cpu)],
                 fields=fields) as cluster:
        [guest] = cluster.guests
        infiniband, ethernet = functions_of(cluster, programs)
        infiniband.await_port()
        verbs.run_alone(programs, verbs.ends(guest)["cx3-ib"], ["cq", "event"])
        # Both kinds of the kernel's CQ, each for more than one turn of a ring.
        guest.run("for i in $(seq 3); do ibtracert 1 2; done")
        first, second = until(lambda: ethernet.children("net")[1:]
                              and ethernet.children("net"))
        guest.run(f"""ip netns add far; ip link set {second} netns far
            ip address add 198.51.100.1/24 dev {first}; ip link set {first} up
            ip -n far address add 198.51.100.2/24 dev {second}
            ip -n far link set {second} up
            until ping -c1 -W1 198.51.100.2; do :; done""")
        assert " 0% packet loss" in guest.run(
            "ping -qA -c 1500 198.51.100.2").stdout
        assert bool(infiniband.children("msi_irqs")) == (not settings)
        assert "interrupts are being lost" not in guest.console()
        guest.unload()
    assert ('"init_hca.log_cqe_stride":2'
            in fields.read_text().replace(" ", "")) == bool(cpu)


@pytest.fixture(scope="module")
def cards(programs):
    # The resets at probe work, and then the two of the first recovery do not.
    node = Node(["cx3-ib", Card("cx3-ib", ["firmware.lost_resets=6"])],
                iommu=True)
    with Cluster([node]) as cluster:
        yield functions_of(cluster, programs)
        cluster.guests[0].unload()


@pytest.mark.parametrize("fault", ["fail=WRITE_MCG,nth=2",
                                   "fail=MGID_HASH,nth=2"])
def test_leaving_a_group_survives_a_refusal(programs, cards, fault):
    card = cards[0]
    card.await_port()
    resets = card.resets()
    card.fault(fault)
    card.guest.run([programs / "verbs-tour", "ud-multicast",
                    *card.children("infiniband")])
    card.fault("clear")
    assert card.resets() == resets and not card.status()["objects"]["mcg"]


@pytest.mark.parametrize("event", [0x00, 0x09], ids=["completion", "control"])
def test_an_overflowed_event_queue_is_noticed(cards, event):
    card = cards[0]
    with card.recovering():
        card.fault(f"overflow={event}")
    assert "has overflowed" in card.failures()[0]
    card.move_data()


def test_a_chip_that_ignored_its_reset_gets_no_dma(cards):
    """The emulator objects if it does, as it holds pages that are unmapped."""
    card = cards[1]
    resets = card.resets()
    with card.recovering():
        fail_and_recover(card)
    assert sum("ignored the reset" in line for line in card.log()) == 2
    assert card.resets() == resets + 1
    card.move_data()


def test_removal_waits_for_slow_commands(programs):
    node = Node([Card("cx3-vpi", ["port2.plugged=no"])])
    with Cluster([node]) as cluster:
        [card] = functions_of(cluster, programs)
        for command in "SENSE_PORT", "CLOSE_HCA":
            resets = card.resets()
            card.fault(f"delay={command},ms=8000")
            until(lambda: command == "CLOSE_HCA"
                  or card.status()["unanswered"])
            card.unbind()
            assert not card.failures() and card.resets() == resets
            assert card.bind()


@BOTH
def test_shutdown_closes_firmware_in_order(programs, driver):
    """A reset would take the link from a BMC, and from Wake-on-LAN."""
    cards = ["cx3-ib", Card("cx3pro-eth", ["port1.bmc=yes"])]
    with Cluster([verbs.node(driver, cards)]) as cluster:
        [guest] = cluster.guests
        functions = functions_of(cluster, programs)
        guest.raise_links()
        functions[0].start_user()
        resets = [function.resets() for function in functions]
        guest.start("busybox halt -f")
        until(lambda: "System halted" in guest.console())
        for function, before in zip(functions, resets):
            card = function.status()
            assert function.resets() == before
            assert card["command_counts"]["CLOSE_HCA"] == 1
            assert not card["pages"] and not card["bus_master"]
