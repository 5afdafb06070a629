# SPDX-License-Identifier: GPL-2.0
"""Habits of real mlx5 firmware. Stock copes with each, and so must ours."""
import json
import re
import tempfile
from contextlib import contextmanager

import pytest

from cxvmlib import Card, Cluster, Node
from lib.compare.devinfo import parse
from lib.guest.faults import load_unbound
from lib.guest.function import Function
from lib.guest.shell import PATIENCE, until

OURS, STOCK = "connectx_core", "mlx5_core"
LIGHT = ["firmware.init_pages=64", "firmware.runtime_pages=64",
         "caps.log_max_qp=14"]
CARDS = {
    "one plane": ["cx7-ib-fw41", "caps.log_max_ra_req_qp=5",
                  "caps.log_max_ra_res_qp=3", "firmware.init_pages=2000"],
    "planes": ["cx8-ib", "firmware.num_port_plane=4",
               "caps.general_2.multiplane=1"],
    "plain": ["cx5-ib"],
    "tables refused": ["cx5-ib", "firmware.whole_gid_table=refused",
                       "firmware.whole_pkey_table=refused"],
    "one GID": ["cx5-ib", "firmware.whole_gid_table=first"],
    "one P_Key": ["cx5-ib", "firmware.whole_pkey_table=first"],
    "no P_Key": ["cx5-ib", "firmware.whole_pkey_table=empty"],
    "ethernet": ["cx6dx-eth", "firmware.first_event_port=2",
                 "caps.terminate_scatter_list_mkey=1",
                 "caps.roce.sw_r_roce_src_udp_port=0/1",
                 "caps.roce.qp_ooo_transmit_default=0/1",
                 "caps.disable_local_lb_uc=1", "caps.disable_local_lb_mc=1",
                 "firmware.local_loopback=no"],
    "arm": ["bf2-eth", "firmware.embedded_cpu=yes"],
}
PMTU, PTYS = "ACCESS_REG,register=0x5003", "ACCESS_REG,register=0x5004"
SM_DISABLED = 1 << 10
TRACING = "/sys/kernel/tracing"

each_driver = pytest.mark.parametrize("driver", [STOCK, OURS],
                                      ids=["stock", "ours"])


class NamedCard(Function):
    def __init__(self, cluster, name):
        super().__init__(cluster, [*CARDS].index(name))

    def read(self, path):
        return self.guest.run(f"cat {self.path}/{path}").stdout.strip()

    def devinfo(self):
        text = self.guest.run(["ibv_devinfo", "-vd", self.device]).stdout
        return parse(text)[self.device]

    def raise_netdev(self):
        self.guest.run(f"ip link set $(ls {self.path}/net) up")
        self.await_carrier("1")

    def await_carrier(self, value):
        until(lambda: self.read("net/*/carrier") == value)

    @contextmanager
    def bound_to(self, driver, *faults):
        """No habit is a reason for a reset."""
        self.guest.dmesg(clear=True)
        for fault in faults:
            self.fault(fault)
        try:
            assert self.try_bind(driver).result == "ok", self.dmesg()
            yield self
        finally:
            self.try_unbind()
            self.fault("clear")
        assert not self.status()["function_resets"], self.dmesg()
        assert not self.status()["pages"]


@pytest.fixture(scope="module")
def fields():
    with tempfile.NamedTemporaryFile("r") as file:
        yield file


@pytest.fixture(scope="module")
def cluster(fields):
    cards = [Card(name, [setting for setting in LIGHT if setting.split("=")[0]
                         not in "".join(own)] + own)
             for name, *own in CARDS.values()]
    with Cluster([Node(cards, "none")], fields=fields.name) as cluster:
        load_unbound(cluster.guests[0], "mlx5_ib", "connectx_ib", "ib_umad")
        yield cluster


def bound(cluster, name, driver, *faults):
    return NamedCard(cluster, name).bound_to(driver, *faults)


def number(text):
    return int(text.replace(":", ""), 16)


def sent(cluster, fields, command):
    """The fields of each such command since the last call."""
    cluster.emulator.control("status")
    return [record["fields"] for record in map(json.loads, fields.readlines())
            if record["name"] == command]


@each_driver
@pytest.mark.parametrize("name, has_qp0", [("one plane", True),
                                           ("planes", False)])
def test_only_real_planes_take_qp0_away(cluster, driver, name, has_qp0):
    with bound(cluster, name, driver) as card:
        mask = int(card.read("infiniband/*/ports/1/cap_mask"), 16)
        assert bool(mask & SM_DISABLED) != has_qp0
        answer = card.guest.run(
            f"smpquery -C {card.device} -t 20000 -D nodeinfo 0,1", check=False)
        assert ("Switch" in answer.stdout) == has_qp0, answer


@each_driver
def test_limits_on_reads(cluster, driver):
    with bound(cluster, "one plane", driver) as card:
        said = card.devinfo()
        assert (said["max_qp_rd_atom"], said["max_qp_init_rd_atom"]) == (
            "32", "8")


@pytest.mark.parametrize("name, driver", [
    ("tables refused", STOCK), ("tables refused", OURS), ("one GID", OURS),
    ("one P_Key", OURS), ("no P_Key", OURS), ("one plane", OURS)])
def test_tables_are_right_whatever_comes_whole(cluster, name, driver):
    with bound(cluster, name, driver) as card:
        port = "infiniband/*/ports/1"
        guid = number(card.read("infiniband/*/node_guid")) + 1
        assert number(card.read(f"{port}/gids/0")) == 0xfe80 << 112 | guid
        assert card.read(f"{port}/pkeys/0") == "0xffff"
        manager = card.guest.start(
            "cd $(mktemp -d); echo 'Default=0x7fff: ALL=full; "
            "a=0x11: ALL=full; b=0x12: ALL=full;' >partitions; "
            "OSM_CACHE_DIR=. OSM_TMP_DIR=. exec opensm --once --timeout 5000 "
            f"-g {guid:#x} -f $PWD/log -P partitions")
        manager.wait(PATIENCE)
        until(lambda: sorted(card.read(f"{port}/pkeys/[0-3]").split()) == [
            "0x0000", "0x8011", "0x8012", "0xffff"])


@pytest.mark.parametrize("table, offset", [
    ("GID", 28), ("GID", 32), ("PKEY", 16), ("PKEY", 20)])
def test_implausible_table_is_read_by_index(cluster, table, offset):
    with bound(cluster, "plain", OURS, f"corrupt=QUERY_HCA_VPORT_{table},"
               f"offset={offset},value=0x1234") as card:
        guid = number(card.read("infiniband/*/node_guid")) + 1
        port = "infiniband/*/ports/1"
        assert number(card.read(f"{port}/gids/0")) == 0xfe80 << 112 | guid
        assert "1234" not in card.read(f"{port}/gids/1")
        assert card.read(f"{port}/pkeys/[01]").split() == ["0xffff", "0x0000"]
        assert card.fired("corrupt")


@each_driver
def test_syndrome_with_a_still_counter_is_only_logged(cluster, driver):
    with bound(cluster, "one plane", driver, "syndrome=8",
               "freeze-counter,cure=none") as card:
        card.wait_for_log("synd.* 0x8")
        card.wait_for_log("miss count" if driver == STOCK else "stood still")
        assert card.pingpong().result == "ok"
        card.fault("delay=TEARDOWN_HCA,ms=7000")
    assert card.fired("delay")
    assert driver == STOCK or card.dmesg().count("syndrome 0x8") == 1


@each_driver
def test_slow_teardown_is_waited_for(cluster, driver):
    with bound(cluster, "one plane", driver,
               "delay=TEARDOWN_HCA,ms=9000") as card:
        # Each reply then has room for no more than a batch.
        card.fault("corrupt=MANAGE_PAGES,op_mod=2,offset=6160,count=all")
    assert card.fired("delay") and card.fired("corrupt") > 2000 // 768
    assert "held only" not in card.dmesg()


@each_driver
def test_infiniband_without_pmtu(cluster, driver):
    with bound(cluster, "one plane", driver, f"fail={PMTU},count=all") as card:
        assert "ACTIVE" in card.read("infiniband/*/ports/1/state")
        assert driver == STOCK or card.pingpong().result == "ok"
        assert card.fired("fail")


@each_driver
@pytest.mark.parametrize("refused", [
    f"{PMTU},op_mod=1", PTYS, "QUERY_SPECIAL_CONTEXTS"])
def test_netdev_outlives_a_refusal(cluster, driver, refused):
    with bound(cluster, "ethernet", driver,
               f"fail={refused},status=3,count=all") as card:
        card.raise_netdev()
        card.guest.run(f"ip link set $(ls {card.path}/net) mtu 9000")
        assert card.fired("fail")
        assert driver == STOCK or card.device


@each_driver
def test_rdma_device_outlives_an_unknown_link_state(cluster, driver):
    with bound(cluster, "ethernet", driver,
               "fail=QUERY_VPORT_STATE,status=3,count=all") as card:
        card.guest.run(f"ip link set $(ls {card.path}/net) up")
        assert "DOWN" in card.read("infiniband/*/ports/1/state")
        assert card.fired("fail")


@each_driver
def test_ethernet_events(cluster, driver):
    """Those of the link name port 2, which this function does not have."""
    with bound(cluster, "ethernet", driver) as card:
        card.raise_netdev()
        for state, carrier in ("down", "0"), ("up", "1"):
            card.emulator.control(f"link {card.slot} 1 {state}")
            card.await_carrier(carrier)
        card.fault("event=0x16,port=1,subtype=2")
        card.wait_for_log("module 1. [cC]able unplugged")
        card.fault("event=0x16,port=1,subtype=3,number=7")
        card.wait_for_log("module 1. [cC]able error.*shorted")
        card.fault("event=0x17,number=1")
        card.wait_for_log("igh temperature .* sensors .*1")


@each_driver
def test_capabilities_that_are_set(cluster, fields, driver):
    sent(cluster, fields, "")
    with bound(cluster, "ethernet", driver) as card:
        general, *_, roce = sent(cluster, fields, "SET_HCA_CAP")
        assert roce["roce.qp_ooo_transmit_default"] == 1
        # Stock takes part in live updates, and turns loopback on by demand.
        assert general.get("general.pci_sync_for_fw_update_event", 0) == (
            driver == STOCK)
        assert card.status()["local_loopback"] == (driver == OURS)


@each_driver
def test_pcie_atomics_are_asked_for(cluster, driver):
    """QEMU's root ports complete none, so only the request can be seen."""
    run = cluster.guests[0].run
    run(f"mountpoint {TRACING} || mount -t tracefs none {TRACING}; "
        f"cd {TRACING}; echo >trace; "
        "echo 'p:atomics pci_enable_atomic_ops_to_root size=$arg2:u32' "
        ">kprobe_events; echo 1 >events/kprobes/enable")
    with bound(cluster, "plain", driver):
        trace = run(f"cd {TRACING}; cat trace; echo 0 >events/kprobes/enable; "
                    "echo >kprobe_events").stdout
    assert re.findall(r"size=(\d+)", trace) == ["128", "256", "512"]


def test_stock_serves_the_host_from_the_arm_side(cluster):
    with bound(cluster, "arm", STOCK) as card:
        assert card.status()["host_enabled"]


def test_arm_side_is_refused_unless_there_is_no_host(cluster):
    card = NamedCard(cluster, "arm")
    commands = card.status()["commands"]
    assert card.try_bind(OURS).result == "error"
    assert re.search("Arm side.*use mlx5_core.*no host\n", card.dmesg())
    assert card.status()["commands"] == commands

    card.guest.run(f"echo 1 >/sys/module/{OURS}/parameters/"
                   "bluefield_without_host")
    with card.bound_to(OURS):
        card.raise_netdev()
