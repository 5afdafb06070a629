# SPDX-License-Identifier: GPL-2.0
"""On mlx4 the physical function's driver alone keeps virtual ones apart. Each
test runs under stock too where stock can pass it, which proves the test."""
import random
from contextlib import suppress
from itertools import count

import pytest

from cxvmlib import Card
from lib.bare.mlx4 import PD
from lib.guest import channel, mlx4_sriov, sriov
from lib.guest.channel import KINDS, RESERVE_AND_MAP, Died, Tenant
from lib.guest.modules import build_modules
from lib.guest.shell import until

# So that a quota is used up in some hundred commands. Stock cannot run on it.
SMALL_TABLES = ["caps.log_max_cq=9", "caps.log_max_srq=8",
                "caps.log_max_mpt=10"]
NOWHERE = 0xdead << 32
# What stock's physical function lets through.
STOCK_ALLOWS = {"xrc-to-cq", "register-mac", "listen-to-mac", "key-past-list",
                "eq-in-use", "CONF_SPECIAL_QP"}
only_ours = pytest.mark.parametrize("pf", ["connectx"], indirect=True,
                                    ids=["connectx_pf"])


def on_both(names):
    return pytest.mark.parametrize(
        "name", [name for name in names if name not in STOCK_ALLOWS])


# Ours comes first, so that pytest puts the tests of only_ours with it.
@pytest.fixture(scope="module", params=["connectx", "stock"],
                ids="{}_pf".format)
def pf(request, programs):
    card = Card("cx3pro-eth", SMALL_TABLES * (request.param == "connectx"),
                vfs=2)
    with mlx4_sriov.hosting(
            (request.param, "channel"), card, programs, peer=None,
            extra_modules=build_modules("tests/guest/channel")) as (pf, _):
        pf.end = pf.station().end
        # Its groups would come and go in the tables that are compared.
        pf.shell(f"echo 1 >/proc/sys/net/ipv6/conf/{pf.netdev}/disable_ipv6")
        for vf in pf.vfs:
            vf.set(f"mac 02:00:00:00:00:{vf.index + 1:02x}")
        pf.tenants = [Tenant(vf) for vf in pf.vfs]
        assert_works(pf)
        yield pf
        if pf.driver == "stock":
            # It keeps the port open for a function that has died.
            for tenant in pf.tenants:
                tenant.start()
                tenant.run("CLOSE_PORT", 1)


@pytest.fixture
def tenants(pf):
    """Whatever a test does with them, the physical function is not reset."""
    resets = pf.resets()
    yield pf.tenants
    for tenant in pf.tenants:
        tenant.await_online()
        tenant.request(channel.RESET)
    pf.assert_vfs_hold_nothing()
    assert pf.resets() == resets
    pf.assert_no_complaint()


def assert_works(pf):
    sriov.exchange(pf.programs, pf.end, pf.end, ["data/rc/write"],
                   options=mlx4_sriov.FIRST_GID)


def free(kind, value, out=0):
    return "FREE_RES", KINDS[kind], None, RESERVE_AND_MAP, value, out


def own_qp(us, **changes):
    return us.rst2init_qp(us.reserve_qp(), us.page_list(), **changes)


def own_key(us, **changes):
    return us.sw2hw_mpt(us.allocate("mpt"), us.page_list(), **changes)


def unused_list(tenant):
    return tenant.allocate("mtt")


# Each gives a command that names something of `it`. From its owner, it works.
NAMING = {
    "query-qp": lambda us, it: ("QUERY_QP", it.qp),
    "fail-qp": lambda us, it: ("2ERR_QP", it.qp),
    "reset-qp": lambda us, it: ("2RST_QP", it.qp, None, 2),
    "take-qp": lambda us, it: us.rst2init_qp(it.reserve_qp(), us.page_list()),
    "steer-to-qp": lambda us, it: us.qp_attach(it.frames, 0x01005e000099),
    "query-cq": lambda us, it: ("QUERY_CQ", it.cq),
    "take-cq": lambda us, it: us.sw2hw_cq(it.allocate("cq"), us.page_list()),
    "free-cq": lambda us, it: free("cq", it.allocate("cq")),
    "send-to-cq": lambda us, it: own_qp(us, send_cqn=it.cq),
    "receive-to-cq": lambda us, it: own_qp(us, receive_cqn=it.cq),
    "xrc-to-cq": lambda us, it: us.sw2hw_srq(
        us.allocate("srq"), us.page_list(), cqn=it.cq,
        xrcd=us.allocate("xrcd")),
    "arm-srq": lambda us, it: ("ARM_SRQ", it.srq),
    "destroy-srq": lambda us, it: ("HW2SW_SRQ", it.srq, None, 1),
    "receive-from-srq": lambda us, it: own_qp(us, has_srq=1, srqn=it.srq),
    "query-key": lambda us, it: ("QUERY_MPT", it.mpt),
    "destroy-key": lambda us, it: ("HW2SW_MPT", it.mpt, None, 1),
    "take-key": lambda us, it: us.sw2hw_mpt(it.allocate("mpt"),
                                            us.page_list()),
    "key-in-pd": lambda us, it: own_key(us, pd=it.vf.index + 2 << 17 | PD),
    "write-list": lambda us, it: us.write_mtt(it.mtt),
    "free-list": lambda us, it: free("mtt", unused_list(it)),
    "key-on-list": lambda us, it: us.sw2hw_mpt(us.allocate("mpt"), it.mtt),
    "cq-on-list": lambda us, it: us.sw2hw_cq(us.allocate("cq"),
                                             it.page_list()),
    "eq-on-list": lambda us, it: us.sw2hw_eq(us.eq + 1, it.page_list()),
    "qp-on-list": lambda us, it: us.rst2init_qp(us.reserve_qp(),
                                                it.page_list()),
    "send-from-mac": lambda us, it: us.init2rtr_qp(
        us.new_qp(), primary__path_bits=it.mac_index),
    "register-mac": lambda us, it: ("ALLOC_RES", KINDS["mac"], None,
                                    RESERVE_AND_MAP, it.mac),
    "listen-to-mac": lambda us, it: us.qp_attach(us.frames, it.mac),
    "set-gid": lambda us, it: us.set_gid(it.gid),
    "count-on": lambda us, it: us.init2rtr_qp(
        us.new_qp(), primary__counter_index=it.counter)}

# No function may do these, whose objects soever they name.
FORBIDDEN = {
    "send-from-gid": lambda us: us.init2rtr_qp(us.new_qp(),
                                               primary__gid_index=127),
    "key-past-list": lambda us: own_key(us, length=1 << 24),
    "cq-in-use": lambda us: ("HW2SW_CQ", us.cq, None, 1),
    "eq-in-use": lambda us: ("HW2SW_EQ", us.eq, None, 1),
    "list-in-use": lambda us: free("mtt", us.mtt),
    **{name: lambda us, name=name: (name,) for name in (
        "CLOSE_HCA", "UNMAP_ICM", "UNMAP_FA", "CONF_SPECIAL_QP", "WRITE_MCG",
        "ACCESS_MEM", "GEN_EQE", "ARM_COMM_CHANNEL")}}


def assert_refused(pf, tenant, command):
    before = pf.holdings()
    assert tenant.post(*command)
    assert pf.holdings() == before


@on_both(NAMING)
def test_naming_what_is_anothers_is_refused(pf, tenants, name):
    us, them = (tenant.build() for tenant in tenants)
    assert_refused(pf, us, NAMING[name](us, them))
    them.run(*NAMING[name](them, them))


@on_both(FORBIDDEN)
def test_what_would_harm_the_card_is_refused(pf, tenants, name):
    us = tenants[0].build()
    assert_refused(pf, us, FORBIDDEN[name](us))


@only_ours
@pytest.mark.parametrize("name", sorted(STOCK_ALLOWS))
def test_ours_refuses_more(pf, tenants, name):
    (test_naming_what_is_anothers_is_refused if name in NAMING
     else test_what_would_harm_the_card_is_refused)(pf, tenants, name)


def use_up(tenant, kind):
    """Returns how many it got."""
    if kind not in ("qp", "mtt"):
        first = {"mac": 0x020000010000, "vlan": 100}.get(kind, 0)
        return next(number for number in count() if tenant.try_allocate(
            kind, first and first + number) is None)
    got = 0
    for order in reversed(range(22)):
        value = order if kind == "mtt" else 1 << 32 | 1 << order
        while tenant.try_allocate(kind, value) is not None:
            got += 1 << order
    return got


@on_both(["qp", "mtt", "mac", "counter"])
def test_a_used_up_quota_starves_nobody(pf, tenants, name):
    greedy, modest = tenants
    greedy.start()
    got = use_up(greedy, name)
    assert got
    modest.build()
    assert_works(pf)

    modest.request(channel.RESET)
    greedy.start()
    assert use_up(greedy, name) == got


@only_ours
@pytest.mark.parametrize("name", ["vlan", "cq", "srq", "mpt"])
def test_our_other_quotas(pf, tenants, name):
    """Stock promises nobody a VLAN, and its other tables are too large."""
    test_a_used_up_quota_starves_nobody(pf, tenants, name)


def test_page_lists_of_mixed_sizes_never_overlap(tenants):
    """Their number rises, falls and rises, so freed entries are reused."""
    dice, held = random.Random(1), {}
    for tenant in tenants:
        tenant.start()
    for takes in [0.9] * 120 + [0.1] * 120 + [0.9] * 120:
        if held and dice.random() > takes:
            first = dice.choice(list(held))
            tenant, order = held.pop(first)
            tenant.run(*free("mtt", order << 32 | first))
            continue
        tenant, order = dice.choice(tenants), dice.choice([0, 3, 5, 6, 6, 7])
        first = tenant.allocate("mtt", order)
        assert first % (1 << order) == 0
        assert not [other for other, (_, its) in held.items()
                    if first - (1 << its) < other < first + (1 << order)]
        held[first] = tenant, order


def longest_list(tenant):
    """Returns its order."""
    tenant.start()
    order = next(order for order in reversed(range(22))
                 if tenant.try_allocate("mtt", order) is not None)
    tenant.request(channel.RESET)
    return order


def scatter_lists(tenant, orders):
    """Leaves gaps that are each too short for a list of the next order."""
    for order in orders:
        lists = list(iter(lambda: tenant.try_allocate("mtt", order), None))
        for first in set(lists) - set(lists[::4]):
            tenant.run(*free("mtt", order << 32 | first))


@only_ours
def test_gaps_between_page_lists_hinder_nobody_else(pf, tenants):
    """Neither another function, nor this one's next driver."""
    wasteful, modest = tenants
    longest = longest_list(modest)
    wasteful.start()
    scatter_lists(wasteful, range(longest - 7, longest))
    wasteful.allocate("mtt", 0)
    assert longest_list(modest) == longest
    assert_works(pf)
    assert longest_list(wasteful) == longest


def vanish(tenant):
    """The next guest to get the function starts by resetting its channel."""
    tenant.vf.detach()
    tenant.attach()
    until(tenant.is_idle)
    tenant.request(channel.RESET)


DEATHS = {
    "flr": lambda tenant: tenant.shell(f"echo 1 >{tenant.vf.path}/reset"),
    "reset-request": lambda tenant: tenant.shell(
        f"echo >{tenant.vf.path}/channel_reset"),
    "silence": vanish}


@on_both(DEATHS)
def test_a_death_at_any_command_leaves_nothing(pf, tenants, name):
    doomed, bystander = tenants
    bystander.build()
    before = pf.holdings()
    for lifetime in count():
        doomed.lifetime = lifetime
        with suppress(Died):
            doomed.build()
        finished, doomed.lifetime = doomed.lifetime is not None, None
        DEATHS[name](doomed)
        doomed.await_online()
        assert pf.holdings() == before, f"at command {lifetime}"
        if finished:
            break
    assert lifetime > 25
    bystander.run("QUERY_QP", bystander.qp)
    assert_works(pf)


@on_both(["block-nowhere", "unknown-request"])
def test_a_broken_channel_stops_only_its_own_function(pf, tenants, name):
    broken, bystander = (tenant.build() for tenant in tenants)
    if name == "block-nowhere":
        broken.start(NOWHERE)
    broken.request(channel.VHCR_POST if name == "block-nowhere" else 0x77)
    assert broken.words()[1] & channel.INTERNAL_ERROR
    broken.vf.assert_holds_nothing()
    bystander.run("QUERY_QP", bystander.qp)
    broken.build()
