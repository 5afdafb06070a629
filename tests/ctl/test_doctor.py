# SPDX-License-Identifier: GPL-2.0
"""Each of cxctl doctor's findings, caused in a guest and then cured."""
from contextlib import contextmanager

import pytest

from cxvmlib import Card, Cluster, Node
from lib.cxctl import cells, in_guest

# Few doorbell pages, so that few programs can take them all.
CARDS = [Card("cx3-ib", ["caps.num_ports=1", "caps.uar_sz=0"]),
         Card("cx5-eth", ["caps.uar_sz=0"])]
IB, ETH = "0000:01:00.0", "0000:02:00.0"
DEVICES = "/sys/bus/pci/devices"
INTERFACE = f"$(basename {DEVICES}/{ETH}/net/*)"
HEALTHY = "Nothing was found that would keep RDMA from working.\n"
# Opens both devices until they will not, and waits.
HOG = """
import ctypes, sys
verbs = ctypes.CDLL("libibverbs.so.1")
verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
devices = verbs.ibv_get_device_list(None)
for number in range(2):
    while verbs.ibv_open_device(ctypes.c_void_p(devices[number])):
        pass
open("/tmp/full", "w").close()
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def cluster():
    with Cluster([Node(CARDS)]) as cluster:
        cluster.ctl = in_guest(cluster.guests[0])
        connect(cluster.guests[0])
        yield cluster


@pytest.fixture
def guest(cluster):
    """Every test leaves it healthy."""
    yield cluster.guests[0]
    await_health(cluster.guests[0])


@pytest.fixture
def ctl(cluster):
    return cluster.ctl


def await_health(guest):
    assert guest.run("until cxctl doctor >/tmp/said; do sleep 0.5; done; "
                     "cat /tmp/said").stdout == HEALTHY


def connect(guest):
    guest.raise_links()
    guest.run(f"ip address replace 198.51.100.1/24 dev {INTERFACE}")


def findings(ctl, *words, **how):
    """{(finding, card): "problem -> advice"}"""
    return {(row["finding"], row["pci"]): f"{row['problem']} -> "
            + row["advice"] for row in
            ctl.json("doctor", *words, status=1, **how)["findings"]}


def only(found, name, *cards):
    """The text of the last, if `found` is just `name` for each card."""
    assert [*found] == [(name, card) for card in cards or [None]], found
    return [*found.values()][-1]


@contextmanager
def changed(guest, command, undo):
    guest.run(command)
    try:
        yield
    finally:
        guest.run(undo)


def test_locked_memory(guest, ctl):
    limited = ["prlimit", "--memlock=65536"]
    assert "only 64 KiB -> put" in only(findings(ctl, under=limited),
                                        "locked-memory")
    problem, advice = cells(ctl("doctor", under=limited, status=1))
    assert problem["finding"] == "locked-memory"
    assert advice["problem"].startswith('-> put "* - memlock unlimited"')


def test_no_driver(guest, ctl):
    with changed(guest, f"echo {ETH} >{DEVICES}/{ETH}/driver/unbind",
                 f"cxctl bind {ETH}"):
        assert f"-> cxctl bind {ETH}," in only(findings(ctl), "no-driver", ETH)
        assert ctl("doctor", IB) == HEALTHY
    connect(guest)


def test_no_driver_after_a_refusal(cluster, guest, ctl):
    guest.run(f"echo {ETH} >{DEVICES}/{ETH}/driver/unbind")
    cluster.emulator.fault("refuse=INIT_HCA,card=1")
    assert "it has no driver, as before" in ctl.refusal("bind", ETH)
    assert "connectx refused it: cannot " in only(findings(ctl), "no-driver",
                                                  ETH)
    ctl("bind", ETH)
    connect(guest)


def test_bind_waits_for_slow_firmware(cluster, guest, ctl):
    guest.run(f"echo {ETH} >{DEVICES}/{ETH}/driver/unbind")
    cluster.emulator.fault("initializing=forever,card=1")
    assert ctl.refusal("bind", ETH, "--wait=1").endswith(
        "; it has no driver, as before")

    bind = guest.start(f"cxctl bind --json --wait=600 {ETH}")
    guest.run(f"until [ -e {DEVICES}/{ETH}/driver ]; do sleep 0.5; done")
    found = findings(ctl)
    waited = bind.status is None
    cluster.emulator.fault("clear=initializing")
    assert '"rdma_device": "mlx5_0"' in bind.wait().stdout and waited
    assert 'state is "starting"' in only(found, "unhealthy-firmware", ETH)
    connect(guest)


def test_no_rdma_device(guest, ctl):
    with changed(guest, "rmmod connectx_ib", "modprobe connectx_ib"):
        assert "-> modprobe connectx_ib" in only(findings(ctl),
                                                 "no-rdma-device", IB, ETH)


def test_no_access(guest, ctl):
    with changed(guest, "chmod o= /dev/infiniband/*",
                 "chmod o=rw /dev/infiniband/*"):
        assert "Permission denied -> install rdma-core" in only(findings(
            ctl, under=["setpriv", "--reuid=65534", "--regid=65534",
                        "--clear-groups"]), "no-access", IB, ETH)


def test_no_provider(guest, ctl):
    driver = "/etc/libibverbs.d/mlx5.driver"
    with changed(guest, f"mv {driver} /tmp", f"mv /tmp/mlx5.driver {driver}"):
        assert "-> install ibverbs-providers" in only(findings(ctl),
                                                      "no-provider", ETH)


def test_doorbell_pages(guest, ctl):
    hog = guest.start(["prlimit", "--nofile=4096", "python3", "-c", HOG])
    guest.run("until [ -e /tmp/full ]; do sleep 0.5; done", timeout=400)
    found = findings(ctl)
    hog.end_input()
    hog.wait()
    assert "rdma resource show ctx" in only(found, "doorbell-pages", IB, ETH)


def test_port_down(cluster, guest, ctl):
    cluster.emulator.control("link 0 1 down")
    guest.run(f"ip link set {INTERFACE} down")
    found = findings(ctl)
    result = ctl.json("check", IB, "--wait=0", status=1)
    cluster.emulator.control("link 0 1 up")
    connect(guest)

    assert "-> ip link set " in only(found, "port-down", IB, ETH)
    assert "-> check the cable" in found["port-down", IB]
    assert [row["result"] for row in result["checks"]] + [
        result["verdict"]] == ["passed", "passed", "skipped", "incomplete"]


def test_no_gid(guest, ctl):
    guest.run(f"ip -4 address flush dev {INTERFACE}; "
              "while cxctl doctor; do sleep 0.5; done")
    assert "-> ip address add" in only(findings(ctl), "no-gid", ETH)
    connect(guest)


def test_health_unknown(guest, ctl):
    with changed(guest, "mv /usr/sbin/devlink /tmp",
                 "mv /tmp/devlink /usr/sbin"):
        assert "-> install iproute2" in only(findings(ctl), "health-unknown")


def test_check_names_the_step_that_fails(cluster, guest, ctl):
    assert ctl.json("check", ETH)["verdict"] == "passed"
    cluster.emulator.fault("fail=INIT2RTR_QP,count=all,card=1")
    result = ctl.json("check", ETH, status=1)
    cluster.emulator.fault("clear=fail")
    assert (result["verdict"], result["checks"][-1]["check"]) == ("failed",
                                                                  "connect")
    assert result["checks"][-1]["detail"].startswith("ibv_modify_qp to RTR: ")


def test_unhealthy_firmware(cluster, guest, ctl):
    reporter = f"pci/{ETH} reporter fw_fatal"
    guest.run(f"devlink health set {reporter} auto_recover false")
    cluster.emulator.fault("fatal,card=1")
    guest.run(f"until devlink health show {reporter} | grep 'state error'; "
              "do sleep 0.5; done")
    problem, advice = only(findings(ctl), "unhealthy-firmware",
                           ETH).split(" -> ")
    assert "syndrome" in problem
    guest.run(advice.partition(";")[0])
    guest.run(f"until [ -e {DEVICES}/{ETH}/infiniband ]; do sleep 0.5; done")
    connect(guest)


def der(tag, *parts):
    body = b"".join(parts)
    size = len(body).to_bytes(1) if len(body) < 128 else bytes(
        [0x81, len(body)])
    return bytes([tag]) + size + body


def signature(signer):
    """What ends a signed module, but of a key that no kernel has."""
    def named(number, *parts):
        return der(0x30, der(6, bytes.fromhex(number)), *parts)

    one, sha256 = der(2, b"\1"), named("608648016503040201")
    issuer = der(0x30, der(0x31, named("550403", der(12, signer))))
    info = der(0x30, one, der(0x30, issuer, one), sha256,
               named("2a864886f70d010101", der(5)), der(4, bytes(32)))
    message = named("2a864886f70d010702", der(0xa0, der(
        0x30, one, der(0x31, sha256), named("2a864886f70d010701"),
        der(0x31, info))))
    return (message + bytes([0, 0, 2, 0, 0, 0, 0, 0])
            + len(message).to_bytes(4) + b"~Module signature appended~\n")


def test_no_subnet_manager_and_secure_boot():
    """Neither can be undone, so they have a guest of their own."""
    with Cluster([Node(["cx5-ib"])], wait_for_sm=True) as cluster:
        guest = cluster.guests[0]
        ctl = in_guest(guest)
        guest.run("until grep INIT /sys/class/infiniband/*/ports/1/state; "
                  "do sleep 0.5; done")
        assert "-> start opensm" in only(findings(ctl), "no-subnet-manager",
                                         IB)

        # Secure Boot turns on lockdown, or sig_enforce as below, or both.
        guest.unload()
        guest.run("mount -t securityfs none /sys/kernel/security && "
                  "echo integrity >/sys/kernel/security/lockdown")
        assert "the driver does not load" in ctl.refusal("bind", IB)
        assert "are not signed -> " in findings(ctl)["secure-boot", None]

        escaped = "".join(f"\\x{byte:02x}" for byte in signature(b"My key"))
        guest.run(f"printf '{escaped}' >>$(modinfo -n connectx_core); "
                  "echo 1 >/sys/module/module/parameters/sig_enforce")
        assert "the driver does not load" in ctl.refusal("bind", IB)
        assert "unavailable key" in guest.dmesg()
        assert '"My key" is not enrolled -> ' in findings(ctl)[
            "secure-boot", None]
