# SPDX-License-Identifier: GPL-2.0
"""How a virtual function depends on its physical one, and what each may do."""
import pytest

from lib.bare import mlx5_eswitch as eswitch
from lib.bare.driver import BareDriver
from lib.bare.mlx5 import (INITIALIZING, MEMORY, PAGE_EVENT, QUEUE_LOW,
                           Function, Request, addresses)
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.standalone import CONFIG, card, refusal

SRIOV = 0x180
CONTROL, TOTAL_VFS, NUM_VFS = SRIOV + 8, SRIOV + 0xe, SRIOV + 0x10
VF_ENABLE, VF_MEMORY = 1, 8
VPORT_EVENT, RELEASE_ALL = 0x0d, 0x4000 << 16
BOOT_PAGES, INIT_PAGES = 6, 8
BAD_PARAMETER, BAD_STATE, BAD_RESOURCE, NO_RESOURCES = 3, 4, 5, 0xf
DEAD, NIC_DISABLED = 0xffffffff, 1
FIRST = eswitch.vport(1)


class Virtual(Function):
    """It touches no register until it is told to."""

    def __init__(self, emulator, number):
        BareDriver.__init__(self, emulator, MEMORY, number)
        self.queue = self.allocate()

    @property
    def initializing(self):
        return bool(self.read(INITIALIZING) >> 31)


class Host:
    """A running physical function with two virtual ones, and its events."""

    def __init__(self, function, *settings, name="cx5-ib"):
        self.pf = function(*settings, name=name, vfs=2).boot().initialise()
        self.uar = self.pf.create("ALLOC_UAR")
        self.eq, self._events = self.pf.create_eq(self.uar, PAGE_EVENT,
                                                  VPORT_EVENT)
        self.vf, self._seen = Virtual(self.pf.emulator, 1), 0

    def events(self):
        """The new ones, each as its type, its function and its count."""
        new = []
        while (event := self.pf.event(self._events, self._seen))[0]:
            new.append(event)
            self._seen += 1
        return new

    def set_vf_enable(self, count, control=VF_ENABLE | VF_MEMORY):
        self.pf.card.set_config(NUM_VFS, count, 2)
        self.pf.card.set_config(CONTROL, control, 2)

    def supply(self, count):
        assert self.events() == [(PAGE_EVENT, 1, count)]
        self.pf.give_pages(count, function_id=1)

    def enable(self):
        self.set_vf_enable(1)
        self.pf.run("ENABLE_HCA", function_id=1)
        self.supply(BOOT_PAGES)
        self.vf.give_queue()
        self.vf.run("ENABLE_HCA")
        return self

    def start(self):
        request = Request(self.enable().vf, "INIT_HCA").ring()
        assert request.waiting
        self.supply(INIT_PAGES)
        assert request.output["status"] == 0
        return self

    def stop(self):
        self.pf.run("DESTROY_EQ", eq_number=self.eq)
        self.pf.run("DEALLOC_UAR", uar=self.uar)
        self.pf.run("TEARDOWN_HCA")


@pytest.fixture
def host(function):
    return Host(function)


@pytest.fixture
def switch(function):
    return Host(function, name="cx6dx-eth")


@pytest.mark.parametrize("words, count, reason", [
    (card("cx3-ib", "caps.num_sys_eqs=0"), 1, "without caps.num_sys_eqs"),
    (card("cx3-ib"), 8, "do not fit in PCI functions 1 to 7"),
    (card("cx5-vf"), 1, "this card has no virtual functions"),
    (card("cx5-ib"), 9, "9 virtual functions, but its pci.total_vfs is 8"),
    (card("cx5-ib", "pci.total_vfs=99"), 65, "the limit is 64"),
    (card("cx5-ib", "pci.vf_offset=255"), 2, "do not fit"),
    (card("cx4-ib"), 1, "InfiniBand without caps.ib_virt"),
    (card("cx5-eth", "caps.eswitch_manager=0"), 1, "caps.eswitch_manager"),
    (card("cx5-eth", "firmware.embedded_cpu=yes"), 1, "Arm side"),
    ([*card("cx5-ib"), "--socket=a", *card("cx5-ib"), "--second-function"], 1,
     "a chip with two functions")])
def test_impossible_counts_and_cards(cxemu, tmp_path, words, count, reason):
    sockets = [f"--vf-socket={tmp_path}/{number}" for number in range(count)]
    assert reason in refusal(cxemu, *words, "--socket=b", *sockets)


def test_a_virtual_function_may_give_no_pages(host):
    host.enable().vf.give_pages(0)
    assert host.pf.violations() == []


def test_only_qemus_copy_hides_the_capability(host, function):
    def identities(connection):
        return connection.read(CONFIG, 0, 4096)[SRIOV], connection.config(
            SRIOV, 2), connection.config(TOTAL_VFS, 2)

    assert identities(host.pf.card) == (0x0b, 0x10, 2)
    assert identities(function().card) == (0x10, 0x10, 8)
    assert host.vf.card.config(0) == DEAD


def test_it_is_dead_until_both_enables(host):
    for count, control in (1, 0), (1, VF_ENABLE), (0, VF_ENABLE | VF_MEMORY):
        host.set_vf_enable(count, control)
        assert host.vf.read(0) == DEAD
    host.set_vf_enable(1)
    assert host.vf.read(0) != DEAD and host.vf.initializing
    host.pf.run("ENABLE_HCA", function_id=1)
    assert not host.vf.initializing
    assert Virtual(host.pf.emulator, 2).read(0) == DEAD


def test_its_pages_come_and_go_through_the_physical_function(host):
    vf, pf = host.start().vf, host.pf
    assert vf.status()["pages"] == BOOT_PAGES + INIT_PAGES
    assert vf.run("QUERY_PAGES", op_mod=2)["num_pages"] == 0
    vf.reset_function()
    assert host.events() == [(PAGE_EVENT, 1, -INIT_PAGES)]
    assert pf.take_pages(99, function_id=1) == INIT_PAGES
    pf.run("DISABLE_HCA", function_id=1)
    assert host.events() == [(PAGE_EVENT, 1, -BOOT_PAGES)]
    assert pf.take_pages(99, function_id=1) == BOOT_PAGES
    assert not vf.status()["pages"] and not pf.violations()


def test_refused_pages_fail_its_command_and_are_not_asked_again(host):
    request = Request(host.enable().vf, "INIT_HCA").ring()
    assert host.events() == [(PAGE_EVENT, 1, INIT_PAGES)]
    host.pf.run("MANAGE_PAGES", op_mod=0, function_id=1)
    assert request.output["status"] == NO_RESOURCES
    assert not host.events() and not host.pf.violations()


def test_all_pages_are_released_at_once_if_the_driver_allows(switch):
    switch.start().pf.run("DISABLE_HCA", function_id=1)
    assert switch.events() == [(PAGE_EVENT, RELEASE_ALL | 1, 0)]
    assert not switch.vf.status()["pages"]


def test_but_not_while_some_are_on_their_way(switch):
    Request(switch.enable().vf, "INIT_HCA").ring()
    switch.pf.run("DISABLE_HCA", function_id=1)
    assert switch.events() == [(PAGE_EVENT, 1, INIT_PAGES),
                               (PAGE_EVENT, 1, -BOOT_PAGES)]
    switch.pf.give_pages(INIT_PAGES, function_id=1)
    assert switch.pf.take_pages(99, function_id=1) == BOOT_PAGES + INIT_PAGES
    assert not switch.pf.violations()


def test_what_the_physical_function_leaves_is_a_leak(host):
    host.start().stop()
    while host.pf.status()["pages"]:
        host.pf.take_pages(99)
    host.pf.run("DISABLE_HCA")
    assert host.pf.violations() == [
        "leak: 1 enabled virtual functions",
        f"leak: {BOOT_PAGES + INIT_PAGES} firmware pages of function 1"]


@pytest.mark.parametrize("how", ["disable", "chip", "function"])
def test_it_fails_with_the_physical_function(host, how):
    vf, pf = host.start().vf, host.pf
    pf.run("MODIFY_HCA_VPORT_CONTEXT", **FIRST, field_select=5, port_guid=7,
           vport_state_policy=2)
    assert vf.run("QUERY_HCA_VPORT_CONTEXT")["vport_state"] == 4
    if how == "disable":
        pf.run("DISABLE_HCA", function_id=1)
    elif how == "chip":
        pf.fault("reset,card=0")
    else:
        pf.reset_function()
        assert vf.read(0) == DEAD and not vf.status()["bus_master"]
        host.set_vf_enable(1)
    assert vf.read(QUEUE_LOW) >> 8 & 7 == NIC_DISABLED and vf.initializing
    assert Request(vf, "NOP").ring().waiting
    status = vf.status()
    assert status["vport"]["policy"] == status["ports"][0]["state"] == "down"
    assert not int(status["ports"][0]["guid"], 0) and not pf.violations()


def test_a_fault_spreads_down_but_not_up(host):
    host.start().pf.fault("freeze,card=1")
    assert host.pf.status()["condition"] == "healthy"
    host.pf.fault("clear")
    host.pf.fault("freeze,card=0")
    assert host.vf.status()["condition"] == "frozen"


@pytest.mark.parametrize("name, fields", [
    ("ENABLE_HCA", {"function_id": 2}), ("DISABLE_HCA", {"function_id": 2}),
    ("QUERY_HCA_CAP", {"other_function": 1}),
    ("MANAGE_PAGES", {"function_id": 2, "op_mod": 2}),
    ("QUERY_HCA_VPORT_CONTEXT", {"other_vport": 1}),
    ("MODIFY_HCA_VPORT_CONTEXT", {**FIRST, "field_select": 4}),
    ("QUERY_VPORT_COUNTER", eswitch.vport(2))])
def test_it_names_no_other_function(host, name, fields):
    host.start().vf.refuses(name, BAD_PARAMETER, "other than its own",
                            **fields)


@pytest.mark.parametrize("card_name, name, status, reason, fields", [
    ("cx5-ib", "MANAGE_PAGES", 3, "physical one's to manage", {"op_mod": 2}),
    ("cx5-ib", "MODIFY_HCA_VPORT_CONTEXT", 3, "field_select",
     {"field_select": 1}),
    ("cx5-eth", "MODIFY_NIC_VPORT_CONTEXT", 3, "field_select",
     {"field_select__permanent_address": 1}),
    ("cx5-eth", "MODIFY_VPORT_STATE", 2, "eswitch_manager", {"op_mod": 1}),
    ("cx5-eth", "MODIFY_ESW_VPORT_CONTEXT", 2, "eswitch_manager", {})])
def test_it_does_not_manage_itself(function, card_name, name, status, reason,
                                   fields):
    Host(function, name=card_name).start().vf.refuses(name, status, reason,
                                                      **fields)


@pytest.mark.parametrize("name, status, reason, fields", [
    ("ENABLE_HCA", BAD_PARAMETER, "no function or vport 3",
     {"function_id": 3}),
    ("ENABLE_HCA", BAD_STATE, "already enabled", {"function_id": 1}),
    ("DISABLE_HCA", BAD_STATE, "not enabled", {"function_id": 2}),
    ("MANAGE_PAGES", BAD_PARAMETER, "pages given",
     {"function_id": 2, "op_mod": 1, "input_num_entries": 1,
      "tail": addresses([1 << 27])}),
    ("QUERY_VPORT_COUNTER", BAD_PARAMETER, "other than its own",
     {"vport_number": 1}),
    ("MODIFY_VPORT_STATE", BAD_PARAMETER, "no virtual function's",
     {"op_mod": 1}),
    ("MODIFY_VPORT_STATE", BAD_PARAMETER, "op_mod", FIRST),
    ("MODIFY_NIC_VPORT_CONTEXT", BAD_PARAMETER, "not the manager's",
     {**FIRST, "field_select__promisc": 1}),
    ("MODIFY_ESW_VPORT_CONTEXT", BAD_PARAMETER, "vport_cvlan_insert",
     {**FIRST, "field_select": 8, "esw_vport_context__vport_cvlan_insert": 3}),
    ("CREATE_FLOW_TABLE", BAD_PARAMETER, "other than its own",
     {**FIRST, "table_type": eswitch.FDB}),
    ("CREATE_SCHEDULING_ELEMENT", BAD_RESOURCE, "no scheduling_element",
     eswitch.element(1, 1))])
def test_the_managers_mistakes(switch, name, status, reason, fields):
    switch.enable().pf.refuses(name, status, reason, **fields)


@pytest.mark.parametrize("kind, number, entry, changes, status, reason", [
    (eswitch.FDB, 0, (eswitch.FORWARD, 3), {}, 3, "no function or vport 3"),
    (eswitch.FDB, 0, (eswitch.ALLOW,), {}, 3, "action 0x1"),
    (eswitch.INGRESS, 1, (eswitch.FORWARD, 2), {}, 3, "action 0x4"),
    (eswitch.INGRESS, 1, (eswitch.DROP,), {"vport_number": 2}, 5,
     "of that type and vport"),
    (eswitch.EGRESS, 1, (eswitch.DROP | eswitch.COUNT,), {}, 3,
     "flow_counter_list_size")])
def test_bad_entries(switch, kind, number, entry, changes, status, reason):
    fields = eswitch.Table(switch.pf, kind, number).entry(*entry) | changes
    switch.pf.refuses("SET_FLOW_TABLE_ENTRY", status, reason, **fields)


def test_without_virtual_functions_there_is_no_switch(function):
    function(name="cx6dx-eth").boot().initialise().refuses(
        "CREATE_FLOW_TABLE", BAD_PARAMETER, "table_type",
        table_type=eswitch.FDB)


def test_each_arming_gives_one_event_and_no_change_is_lost(switch):
    def arm():
        switch.pf.run("MODIFY_NIC_VPORT_CONTEXT", **FIRST, change_event=1,
                      arm_change_event=1, event_on_uc_address_change=1)

    def list_addresses(*macs):
        switch.vf.run("MODIFY_NIC_VPORT_CONTEXT", addresses_list=1,
                      allowed_list_size=len(macs), tail=addresses(macs))

    changed = [(VPORT_EVENT, 1, 0)]
    switch.start()
    arm()
    switch.events()
    arm()
    switch.vf.run("MODIFY_NIC_VPORT_CONTEXT", field_select__promisc=1)
    assert not switch.events()
    list_addresses(2)
    assert switch.events() == changed
    list_addresses(2, 4)
    assert not switch.events()
    arm()
    assert switch.events() == changed
    listed = switch.pf.run("QUERY_NIC_VPORT_CONTEXT", **FIRST, room=16)
    assert listed["allowed_list_size"] == 2
    assert listed.data.endswith(addresses([2, 4]))
    arm()
    switch.vf.reset_function()
    assert changed[0] in switch.events()
