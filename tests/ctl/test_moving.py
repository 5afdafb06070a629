# SPDX-License-Identifier: GPL-2.0
"""cxctl bind, unbind, restore and first-contact, beside the stock driver."""
import io
import re
import tarfile
from base64 import b64decode
from contextlib import contextmanager

import pytest

from cxvmlib import Card, Cluster, Node
from lib.cxctl import cells, in_guest

# Ethernet, InfiniBand, and one that the stock driver takes and ours refuses.
CARDS = ["cx5-eth", "cx5-ib", Card("cx5-ib", ["caps.max_wqe_sz_sq=128"])]
ETH, IB, BAD = (f"0000:0{number}:00.0" for number in (1, 2, 3))
REFUSAL = "general: max_wqe_sz_sq is 128, and 256 to 1024 is allowed"
DEVICES = "/sys/bus/pci/devices"
SAVED = "/etc/connectx/bindings"
STOCK, OURS = "mlx5_core", "connectx_core"

LOG_MEANWHILE = """until [ -e /tmp/eth/before.txt ]; do sleep 0.5; done
    for line; do echo "$line" >/dev/kmsg; done"""
# Each spelling of a MAC or a GUID, and what a report keeps of it.
IDENTITIES = dict.fromkeys([
    "00:02:C9:A1:B2:C3", "00-02-c9-a1-b2-c3", "0:2:c9:a1:b2:c3",
    "00.02.c9.a1.b2.c3", "0002.c9a1.b2c3", "0002c9-a1b2c3", "0002c9a1b2c3",
    "001122334455", "0x2c9a1b2c3", "2c9a1b2c3", "0002:c903:00a1:b2c3",
    "2:c903:a1:b2c3", "0002-C903-00A1-B2C3", "0X0002C90300A1B2C3",
    "0x2c90300a1b2c3", "0002c903:00a1b2c3", "783964378112707",
    "fe80::202:c9ff:fea1:b2c3", "FE80::2:C903:A1:B2C3", "ff02::1:ffa1:b2c3",
    "fe80:0000:0000:0000:0002:c903:00a1:b2c3",
    "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:a1:b2:c3",
    "00 02 c9 03 00 a1 b2 c3", "a1 b2 c3", "0002 c903 00a1 b2c3",
    "00000000 0002c903 00a1b2c3", "0x0002c903 0x00a1b2c3",
    "0x00, 0x02, 0xc9, 0xa1, 0xb2, 0xc3"], "(removed)") | {
    "enx0002c9a1b2c3.7": "enx(removed).7", "ibx0002c9a1b2c3": "ibx(removed)",
    "node_guid=0002c90300a1b2c3,": "node_guid=(removed),"}
CARDS_LINES = [
    f"{OURS} {ETH}: firmware 16.35.2000, syndrome 0x1234abcd, 2147483648",
    f"{OURS} {ETH} eth9: link up", "infiniband mlx5_0: a warning",
    f"pcieport 0000:00:01.0: AER: Corrected error received: {ETH}",
    "DMAR: Request device [01:00.0] reason 6",
    "cx_probe+0x1c/0x90 [connectx_core]"]
OTHERS_LINES = [
    "secret", f"{STOCK} {IB}: secret", "infiniband mlx5_1: secret",
    "DROP IN=eth0 OUT= secret", f"audit: secret, cxctl bind {ETH}",
    "nvme nvme0: secret", f"{STOCK} {IB}: secret of {ETH}",
    "DMAR: Request device [02:00.0] secret"]


@pytest.fixture(scope="module")
def cluster():
    with Cluster([Node(CARDS, driver="stock")]) as cluster:
        cluster.ctl = in_guest(cluster.guests[0])
        yield cluster


@pytest.fixture
def guest(cluster):
    """Every test leaves each card with the stock driver."""
    yield cluster.guests[0]
    assert owners(cluster.guests[0]) == 3 * [(STOCK, "(null)")]


@pytest.fixture
def ctl(cluster):
    return cluster.ctl


def owners(guest):
    """Each card's driver and override."""
    text = guest.run(f"cd {DEVICES}; for card in {ETH} {IB} {BAD}; do "
                     "echo $(grep -s DRIVER $card/uevent)"
                     ",$(<$card/driver_override); done").stdout
    return [tuple(line.removeprefix("DRIVER=").split(","))
            for line in text.splitlines()]


@contextmanager
def set_up(guest, command, undo):
    """$IF is the Ethernet card's interface."""
    name = f"IF=$(basename {DEVICES}/{ETH}/net/*); set -e; "
    guest.run(name + command)
    yield
    guest.run(name + undo)


def unpack(guest, archive):
    packed = b64decode(guest.run(["base64", archive]).stdout)
    with tarfile.open(fileobj=io.BytesIO(packed)) as files:
        return {member.name.partition("/")[2]:
                files.extractfile(member).read().decode()
                for member in files if member.isfile()}


def test_first_contact_tries_a_card_and_gives_it_back(guest, ctl):
    mac = guest.run(f"cat {DEVICES}/{ETH}/net/*/address").stdout.strip()
    guest.run("rdma dev set mlx5_0 name rocex0002c90300a1b2c3; "
              "sysctl kernel.printk_devkmsg=on")
    lines = [*(f"{STOCK} {ETH}: <{text}>" for text in [mac, *IDENTITIES]),
             *CARDS_LINES, *OTHERS_LINES]
    job = guest.start(["bash", "-c", LOG_MEANWHILE, "-", *lines])
    printed = ctl("first-contact", ETH, "--output=/tmp/eth")
    job.wait()
    assert "connectx" not in guest.run(
        "lsmod; ls /sys/kernel/debug/tracing/instances").stdout

    files = unpack(guest, "/tmp/eth.tar.gz")
    assert printed == files["summary.txt"] + (
        "Attach /tmp/eth.tar.gz to your report, whatever the verdict.\n")
    _, table, verdict = files["summary.txt"].split("\n\n")
    assert [(row["check"], row["result"]) for row in cells(table)] == [
        (step, "passed") for step in """load bind objects interrupt connect
            send rdma-write rdma-read atomic give-back""".split()]
    assert verdict == f"Verdict: passed. The card is with {STOCK}.\n"
    # ENABLE_HCA, CREATE_QP and DISABLE_HCA.
    assert re.search("opcode=0x104 .*opcode=0x500 .*opcode=0x105 ",
                     files["trace.txt"], re.DOTALL)
    assert "\n[pages]\ngeneral.size = " in files["card.card"]
    assert f"{OURS} {ETH}: ConnectX-5" in files["kernel.log"]
    assert re.findall("<(.*)>", files["kernel.log"]) == [
        "(removed)", *IDENTITIES.values()]
    assert {*CARDS_LINES} <= {*files["kernel.log"].splitlines()}
    assert "secret" not in files["kernel.log"]
    assert "rocex(removed)" in files["before.txt"]
    for name in ("caps.txt", "card.card", "summary.txt", "trace.txt"):
        assert "(removed)" not in files[name]
    assert guest.run("stat -c %a /tmp/eth /tmp/eth.tar.gz /tmp/eth/*"
                     ).stdout.split() == ["700", *8 * ["600"]]
    guest.run("rdma dev set rocex0002c90300a1b2c3 name mlx5_0")
    assert STOCK in files["before.txt"] and "max_cqe" in files["caps.txt"]
    assert mac not in "".join(files.values())

    assert "is there already" in ctl.refusal("first-contact", ETH,
                                             "-o", "/tmp/eth")


def test_first_contact_reports_a_refusal_that_can_be_replayed(guest, ctl,
                                                              tmp_path):
    result = ctl.json("first-contact", BAD, "-o", "/tmp/bad", status=1)
    assert (result["verdict"], result["driver"]) == ("failed", STOCK)
    assert [(row["check"], row["result"]) for row in result["checks"]] == [
        ("load", "passed"), ("bind", "failed"), ("give-back", "passed")]
    assert REFUSAL in result["checks"][1]["detail"]

    profile = tmp_path / "bad.card"
    profile.write_text(unpack(guest, result["report"])["card.card"])
    with Cluster([Node([profile])]) as replay:
        assert REFUSAL in replay.guests[0].dmesg()


def test_first_contact_gives_the_card_back_when_interrupted(cluster, guest):
    cluster.emulator.control("link 1 1 down")
    # As a terminal does, to the whole group.
    result = guest.run(
        f"set -m; cxctl first-contact {IB} --wait=3000 -o /tmp/ib & "
        "until pgrep -g $! -f 'cxctl check' >&2; do sleep 0.5; done; "
        "kill -INT -$!; wait $!", timeout=400, check=False)
    cluster.emulator.control("link 1 1 up")
    assert result.status == 1
    assert "check ended by a signal: Interrupt" in result.stdout


def test_bind_moves_one_card_and_unbind_returns_it(guest, ctl):
    # The driver would take a free card as it loads.
    guest.run(f"echo {ETH} >{DEVICES}/{ETH}/driver/unbind")
    assert cells(ctl("bind", "mlx5_1")) == [{
        "pci": IB, "previous_driver": STOCK, "driver": OURS,
        "rdma_device": "mlx5_1", "saved": "no"}]
    assert owners(guest) == [("", "(null)"), (OURS, OURS), (STOCK, "(null)")]
    guest.run(f"echo {ETH} >/sys/bus/pci/drivers_probe")

    assert ctl.json("bind", "mlx5_1")["previous_driver"] == OURS
    assert ctl.json("unbind", "02:00.0")["driver"] == STOCK
    assert ctl.json("unbind", IB)["previous_driver"] == STOCK


def test_cards_keep_their_names_in_any_order(guest, ctl):
    def names(command, cards):
        return [ctl.json(command, card)["rdma_device"] for card in cards]

    assert names("bind", [ETH, IB]) == ["mlx5_0", "mlx5_1"]
    guest.run("rdma dev set mlx5_0 name storage; rmmod mlx5_ib")
    assert names("unbind", [IB, ETH]) == ["mlx5_1", "storage"]
    assert ctl.remarks == ""
    guest.run(f"rdma dev set $(ls {DEVICES}/{BAD}/infiniband) name mlx5_2; "
              "rdma dev set storage name mlx5_0")


def test_unbind_warns_if_no_rdma_device_comes(guest, ctl):
    name = ctl.json("bind", IB)["rdma_device"]
    with set_up(guest, "rmmod mlx5_ib; mkdir -p /run/modprobe.d; "
                "echo blacklist mlx5_ib >/run/modprobe.d/no.conf",
                "rm /run/modprobe.d/no.conf; modprobe mlx5_ib"):
        assert ctl.json("unbind", IB)["rdma_device"] is None
    assert f"{name} is gone, and {IB} has no RDMA device now" in ctl.remarks


def test_a_refused_card_is_given_back(guest, ctl):
    assert ctl.refusal("bind", "--persist", BAD) == (
        f"the driver refused {BAD}: cannot use the card's capabilities: "
        f"{REFUSAL}; it is back with {STOCK}")
    guest.run(f"test ! -e {SAVED} && test -e {DEVICES}/{BAD}/infiniband")


def test_force_moves_a_card_in_use(guest, ctl):
    address = "ip address add 198.51.100.1/24 dev $IF"
    with set_up(guest, address, ""):
        assert "has the address" in ctl.refusal("first-contact", ETH)
        assert ctl.json("bind", "--force", ETH)["driver"] == OURS
    with set_up(guest, address, ""):
        assert "has the address" in ctl.refusal("unbind", ETH)
        assert ctl.json("unbind", "--force", ETH)["driver"] == STOCK


def test_only_root_moves_cards(guest, ctl):
    assert "needs root" in ctl.refusal("bind", IB,
                                       under=["setpriv", "--reuid=65534"])


def test_saved_bindings_outlive_the_driver(guest, ctl):
    guest.raise_links()  # A link-local address is no use of the card.
    assert ctl.json("bind", "--persist", ETH)["saved"]
    written = guest.run(["cat", SAVED]).stdout
    assert written.endswith(f"\nformat 1\n{ETH} 15b3:1017\n")

    edits = f"{IB} 15b3:1021  # replaced\n{BAD}\n0000:09:00.0\n"
    guest.run(["sh", "-c", f'printf %s "$0" >>{SAVED}', edits])
    # As a reboot leaves it.
    guest.run(f"rmmod connectx_ib connectx_eth {OURS}; "
              f"echo >{DEVICES}/{ETH}/driver_override; "
              f"echo {ETH} >/sys/bus/pci/drivers_probe")
    assert [row["outcome"] for row in cells(ctl("restore", status=1))] == [
        "bound", "replaced", "failed", "absent"]
    assert [driver for driver, _ in owners(guest)] == [OURS, STOCK, STOCK]

    for address in (ETH, BAD, "9:0.0"):
        assert not ctl.json("unbind", address)["saved"]
    assert guest.run(["cat", SAVED]).stdout.endswith(
        f"\nformat 1\n{IB} 15b3:1021  # replaced\n")


def test_the_other_commands_serve_the_stock_driver(guest, ctl):
    device = ctl.json("list")["devices"][1]
    assert (device["driver"], device["hardware_id"], device["firmware"],
            device["ports"][0]["rate"]) == (
        STOCK, "0x20d", "16.23.1020", "100 Gb/s (4X EDR)")
    assert ctl.json("check", IB)["verdict"] == "passed"
    assert ctl.refusal("caps", IB).endswith(f"cxctl bind {IB}")
    assert "\nlog_max_pd = 24 @card\n" in ctl("clone", IB)
    assert "worked back from verbs" in ctl.remarks


def test_an_mlx4_card_goes_there_and_back():
    with Cluster([Node(["cx3-vpi"], driver="stock")]) as cluster:
        ctl = in_guest(cluster.guests[0])
        result = ctl.json("first-contact", ETH, "-o", "/tmp/report")
        assert (result["verdict"], result["driver"]) == ("passed", "mlx4_core")
        assert ctl.json("bind", ETH)["rdma_device"] == "mlx4_0"
        assert ctl.json("unbind", ETH)["driver"] == "mlx4_core"
