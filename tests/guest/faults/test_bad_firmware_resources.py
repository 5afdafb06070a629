# SPDX-License-Identifier: GPL-2.0
"""Cards that are short of vectors, BARs, capabilities or usable ports."""
import re
from itertools import product

import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest.debug import assert_no_leak
from lib.guest.function import Function
from lib.guest.shell import Shell

CARDS_PER_GUEST = 16
NONE, IB, ETH, EITHER = range(4)
PORT_KINDS = {NONE: "none", IB: "ib", ETH: "eth", EITHER: "either"}
# Each capability, and the feature that goes with it.
OPTIONAL = {
    "cx3-ib": {"uc": "uc", "xrc": "xrc", "srq": "srq", "atomic": "atomic",
               "apm": "path_migration", "pkv": "pkey_violations",
               "qkv": "qkey_violations", "ud_multicast": "multicast",
               "memory_windows": "mem_window", "bf": "blueflame",
               "ipoib_checksum": "ipoib_csum",
               "port_management_event": "port_events"},
    "cx5-ib": {"uc": "uc", "xrc": "xrc", "atomic": "atomic",
               "apm": "path_migration", "pkv": "pkey_violations",
               "qkv": "qkey_violations", "max_qp_mcg": "multicast",
               "imaicl": "mem_window", "bf": "blueflame",
               "block_lb_mc": "block_loopback", "cq_resize": "cq_resize",
               "cq_moderation": "cq_moderation"}}


def refused(pattern):
    def check(function, _):
        assert not function.bind()
        (line,) = function.log()
        assert re.search(pattern, line)
    return check


def vectors_fire(expected):
    def check(function, programs):
        assert function.bind()
        assert len(function.children("msi_irqs")) == expected
        function.await_port()
        (name,) = function.children("infiniband")
        function.guest.run([programs / "verbs-test", "--device", name,
                            "cq/vectors"])
    return check


def does_without(feature):
    def check(function, _):
        assert function.bind() and function.children("infiniband")
        caps = function.shell.read(f"{function.debugfs}/caps")
        features = re.search("features:(.*)", caps)[1].split()
        assert "rc" in features and feature not in features
    return check


def stays_at_issi_0(function, programs):
    assert function.bind()
    assert "refused QUERY_ISSI" in function.log()[0]
    function.await_port()
    (name,) = function.children("infiniband")
    function.guest.run([programs / "verbs-test", "--device", name, "srq"])


def ports_are(kinds):
    def check(function, _):
        assert function.bind() == any(kinds)
        for number, kind in enumerate(kinds, 1):
            if kind:
                assert function.shell.read(
                    f"{function.path}/infiniband/*/ports/{number}/link_layer"
                ) == ("Ethernet" if kind == ETH else "InfiniBand")
            elif any(kinds):
                assert re.search(f"port {number} is unused.*mstconfig",
                                 "\n".join(function.log()))
        assert len(function.children("net")) == kinds.count(ETH)
        if not any(kinds):
            assert re.search("none of its 2 ports.*mstconfig",
                             function.log()[0])
    return check


def port_settings(kinds):
    return [setting for number, kind in enumerate(kinds, 1) for setting in (
        f"port{number}.supported_types={kind}",
        f"port{number}.suggested_type={int(kind == ETH)}",
        f"port{number}.link_layer={'eth' if kind == ETH else 'ib'}")]


def case(card, settings, check, name=None):
    return f"{card}-{name or settings[0]}", Card(card, settings), check


def port_case(kinds):
    return case("cx3-vpi", port_settings(kinds), ports_are(kinds),
                "+".join(map(PORT_KINDS.get, kinds)))


QUICK_PORTS = [(NONE, IB), (ETH, NONE)]
# The guest has two CPUs, so it wants a vector for each and one more.
QUICK = [
    *(case(card, [f"pci.msix_vectors={vectors}"],
           vectors_fire(min(vectors, 3)) if vectors or card == "cx3-ib" else
           refused("no MSI-X vector is available"))
      for card in OPTIONAL for vectors in (0, 1, 2, 64)),
    case("cx3-ib", ["caps.func.max_eq=30"], vectors_fire(2)),
    case("cx5-ib", ["caps.log_max_eq=2"], vectors_fire(2)),
    case("cx3-ib", ["pci.bar2_size=512K"],
         refused("BAR 2 has 524288 bytes and 1048576 are needed")),
    case("cx5-ib", ["pci.bar0_size=16K"],
         refused("BAR 0 has 16384 bytes and 65536 are needed")),
    # More than the whole window that QEMU has for 64-bit BARs.
    case("cx5-ib", ["pci.bar0_size=64G"],
         refused("BAR 0 .* has no memory assigned.*pci=realloc")),
    case("cx5-ib", ["firmware.boot_pages=2000000000"],
         refused("num_pages is 2000000000, allowed up to")),
    *map(port_case, QUICK_PORTS)]
LONG = [
    *(case(card, [f"caps.{capability}=0"], does_without(feature))
      for card, features in OPTIONAL.items()
      for capability, feature in features.items()),
    *(port_case(kinds) for kinds in product(PORT_KINDS, repeat=2)
      if kinds not in QUICK_PORTS),
    case("cx5-ib", ["firmware.issi_mask=0"], stays_at_issi_0)]
GUESTS = [QUICK, *(LONG[at:at + CARDS_PER_GUEST]
                   for at in range(0, len(LONG), CARDS_PER_GUEST))]


@pytest.fixture(scope="module")
def functions(request, programs):
    """A guest has one card for each case. All have 16, to share a snapshot."""
    guest, debug = request.param
    cards = [card for _, card, _ in GUESTS[guest]]
    cards += ["cx5-ib"] * (CARDS_PER_GUEST - len(cards))
    node = Node(cards, driver="none", debug_kernel=debug, cpus=2)
    with Cluster([node]) as cluster:
        shell = Shell(cluster.guests[0])
        found = [Function(cluster, slot, programs, shell)
                 for slot in range(CARDS_PER_GUEST)]
        for function in found:
            shell(f"echo none >{function.path}/driver_override")
        shell.guest.load("connectx")
        yield found
        shell.guest.unload()
        if debug:
            assert_no_leak(shell.guest)


@pytest.mark.parametrize("functions, slot, check", [
    pytest.param((guest, debug), slot, check, id=name + "-debug" * debug)
    for debug in (False, True) for guest, cases in enumerate(GUESTS)
    for slot, (name, _, check) in enumerate(cases)], indirect=["functions"],
    scope="module")
def test_card(functions, slot, check, programs):
    function = functions[slot]
    function.forget_log()
    check(function, programs)
    # The debug kernel has no memory for 16 cards at once.
    if function.bound():
        function.unbind()
