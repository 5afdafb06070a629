# SPDX-License-Identifier: GPL-2.0
"""User contexts and umems on mlx5: what each may do, and whose fault it is."""
import pytest

from lib.bare.mlx5 import PAGE, addresses
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import NOP, Bench, data_segment

SHARED, READABLE, WRITABLE = 0xffff, 1, 3
UMEM_PAGES, RECORD = 3, 2 * PAGE


class Context:
    """A user context with a PD, a UAR, a umem and a CQ."""

    def __init__(self, bench, eq, rights=0):
        self.bench, self.hca, self.eq = bench, bench.hca, eq
        self.uid = self.hca.create("CREATE_UCTX", cap=rights)
        self.pd, self.uar = self.create("ALLOC_PD"), self.create("ALLOC_UAR")
        self.pages = [self.hca.allocate() for _ in range(UMEM_PAGES)][::-1]
        self.umem = self.create("CREATE_UMEM", **self.umem_fields())
        self.cq = self.create("CREATE_CQ", **self.cq_fields())

    def create(self, name, **fields):
        return self.hca.create(name, uid=self.uid, **fields)

    def umem_fields(self, rights=WRITABLE, **changes):
        return {"num_of_mtt": UMEM_PAGES, **changes,
                "tail": addresses([page | rights for page in self.pages])}

    def cq_fields(self, umem=None, **changes):
        """The kernel's header has no names for the places of its umems."""
        return {"log_cq_size": 4, "uar_page": self.uar, "cc": 1,
                "c_eqn_or_apu_element": self.eq, "cq_umem_valid": 1,
                "dbr_umem_valid": 1, "dbr_addr": RECORD + 8,
                "cq_context__reserved_at_20": self.umem,
                "reserved_at_280": 64 << 32 | (umem or self.umem), **changes}

    def qp_fields(self, **changes):
        return {"pm_state": 3, "pd": self.pd, "uar_page": self.uar,
                "cqn_snd": self.cq, "rq_type": 3, "log_sq_size": 4,
                "wq_umem_valid": 1, "wq_umem_id": self.umem,
                "wq_umem_offset": PAGE, "dbr_umem_valid": 1,
                "qpc__reserved_at_684": self.umem, "dbr_addr": RECORD,
                **changes}

    def key_fields(self, **changes):
        return {"pd": self.pd, "qpn": 0xffffff, "access_mode_1_0": 2,
                "translations_octword_size": 4, **changes}

    def is_refused(self, name, reason, **fields):
        """As a process's mistake, which is no violation."""
        assert self.hca.attempt(name, uid=self.uid, **fields)["status"]
        card = self.hca.emulator.control("status")["cards"][0]
        assert reason in card["last_user_refusal"]
        assert self.hca.violations() == []


@pytest.fixture
def contexts(function):
    bench = Bench(function)
    eq = bench.hca.create("CREATE_EQ", uid=SHARED,
                          uar_page=bench.kernel_uar,
                          tail=addresses([bench.hca.allocate()]))
    return Context(bench, eq), Context(bench, eq, rights=1)


@pytest.fixture
def own(contexts):
    return contexts[0]


def test_a_queue_lies_where_its_umem_says(own):
    bench, hca = own.bench, own.hca
    bench.qp = own.create("CREATE_QP", **own.qp_fields())
    for name, fields in bench.steps():
        hca.run(name, uid=own.uid, **fields)
    bench.uar, bench.receive_ring = own.uar, 0
    _, bench.buffer, bench.record = own.pages
    bench.post(NOP)
    bench.post(NOP)
    # The CQ is collapsed, and begins 64 bytes into the umem.
    hca.wait(lambda: hca.get(own.pages[0] + 64 + 61, 1) == b"\1")
    assert not any(hca.get(own.pages[0], 64) + hca.get(own.pages[0] + 128, 64))


@pytest.mark.parametrize("field, kind", [
    ("pd", "pd"), ("uar_page", "uar"), ("cqn_snd", "cq"),
    ("wq_umem_id", "umem"), ("qpc__reserved_at_684", "umem")])
def test_anothers_object_cannot_be_named(contexts, field, kind):
    own, other = contexts
    own.is_refused("CREATE_QP", f"{kind} {getattr(other, kind):#x} is neither",
                   **own.qp_fields(**{field: getattr(other, kind)}))


def test_the_kernels_objects_cannot_be_named(own):
    own.is_refused("CREATE_CQ", "is neither shared", **own.cq_fields(
        c_eqn_or_apu_element=own.bench.eq))


def test_anothers_object_cannot_be_changed(contexts):
    own, other = contexts
    own.is_refused("MODIFY_CQ", "is neither", cqn=other.cq, cq_umem_valid=1)


def test_anothers_key_cannot_be_listed(contexts):
    own, other = contexts
    key = own.hca.create("CREATE_MKEY", **other.key_fields()) << 8
    own.is_refused("CREATE_MKEY", "is neither", **own.key_fields(
        translations_octword_actual_size=1, tail=data_segment(8, key, 0)))


@pytest.mark.parametrize("changes, reason", [
    ({"rlky": 1}, "no right to rlky"),
    ({"fre": 1}, "no right to fre"),
    ({"st": 12}, "no right to that service type"),
    ({"deth_sqpn": 1}, "no right to deth_sqpn"),
    ({"wq_umem_offset": UMEM_PAGES * PAGE - 64}, "not within umem"),
    ({"wq_umem_offset": 2**64 - 64}, "not within umem"),
    ({"wq_umem_offset": 32}, "not aligned to 64"),
    ({"dbr_addr": UMEM_PAGES * PAGE}, "not within umem"),
    ({"dbr_addr": 4}, "not aligned to 8"),
    ({"wq_umem_id": 0}, "no umem 0")])
def test_bad_qp(own, changes, reason):
    own.is_refused("CREATE_QP", reason, **own.qp_fields(**changes))


def test_rlky_cannot_come_later(own):
    own.is_refused("RST2INIT_QP", "no right to rlky", vhca_port_num=1, rlky=1,
                   qpn=own.create("CREATE_QP", **own.qp_fields()))


def test_a_right_opens_what_it_names(contexts):
    _, raw = contexts
    assert raw.create("CREATE_QP", **raw.qp_fields(deth_sqpn=1))


def test_a_cq_needs_a_writable_umem(own):
    umem = own.create("CREATE_UMEM", **own.umem_fields(READABLE))
    own.is_refused("CREATE_CQ", "cannot be written", **own.cq_fields(umem))


def test_steering_is_not_for_contexts(own):
    own.is_refused("CREATE_FLOW_TABLE", "not for a user context")


@pytest.mark.parametrize("name, field, kind", [
    ("DESTROY_UMEM", "umem_id", "umem"), ("DESTROY_CQ", "cqn", "cq"),
    ("DEALLOC_PD", "pd", "pd")])
def test_what_is_in_use_stays(own, name, field, kind):
    own.create("CREATE_QP", **own.qp_fields())
    own.is_refused(name, "still has", **{field: getattr(own, kind)})


def test_a_context_goes_last(own):
    for name, field, kind in [
            ("DESTROY_CQ", "cqn", "cq"), ("DESTROY_UMEM", "umem_id", "umem"),
            ("DEALLOC_UAR", "uar", "uar"), ("DEALLOC_PD", "pd", "pd")]:
        assert own.hca.attempt("DESTROY_UCTX", uid=own.uid)["status"] == 0x09
        own.hca.run(name, uid=own.uid, **{field: getattr(own, kind)})
    own.hca.run("DESTROY_UCTX", uid=own.uid)
    assert ["still has" in line for line in own.hca.violations()] == 4 * [True]


@pytest.mark.parametrize("name, status, reason, fields", [
    ("CREATE_QP", 0x03, "a bus address beside a umem",
     lambda own: own.qp_fields(dbr_umem_valid=0)),
    ("CREATE_CQ", 0x03, "log_cq_size is 23",
     lambda own: own.bench.cq_fields(
         uar_page=own.uar, c_eqn_or_apu_element=own.eq, log_cq_size=23)),
    ("CREATE_MKEY", 0x03, "gives bus addresses",
     lambda own: own.key_fields(access_mode_1_0=0)),
    ("CREATE_MKEY", 0x03, "gives bus addresses",
     lambda own: own.key_fields(access_mode_1_0=1)),
    ("CREATE_UMEM", 0x03, "readable", lambda own: own.umem_fields(0)),
    ("CREATE_UMEM", 0x03, "not aligned to 1048576",
     lambda own: own.umem_fields(log_page_size=8)),
    ("CREATE_UMEM", 0x03, "page_offset is 4096",
     lambda own: own.umem_fields(page_offset=PAGE)),
    ("CREATE_UMEM", 0x50, "and needs",
     lambda own: own.umem_fields(num_of_mtt=4)),
    ("DESTROY_CQ", 0x05, "is neither", lambda own: {"cqn": own.bench.cq}),
    ("DESTROY_CQ", 0x05, "belongs to uid 0x1, not 0",
     lambda own: {"cqn": own.cq, "uid": 0}),
    ("ALLOC_PD", 0x03, "no uid 0x9", lambda own: {"uid": 9}),
    ("ALLOC_PD", 0x03, "cannot be the shared", lambda own: {"uid": SHARED})])
def test_the_kernels_own_faults(own, name, status, reason, fields):
    own.hca.refuses(name, status, reason, **{"uid": own.uid} | fields(own))


def test_the_kernel_passes_on_no_teardown(own):
    own.hca.refuses("TEARDOWN_HCA", 0x02, "not for a user context",
                    reserved_at_10=own.uid)


@pytest.mark.parametrize("setting, status, reason", [
    ("caps.log_max_uctx=0", 0x02, "log_max_uctx is 0"),
    ("caps.uctx_cap=1", 0x03, "rights in uctx_cap")])
def test_a_context_needs_its_capabilities(function, setting, status, reason):
    function(setting).boot().initialise().refuses("CREATE_UCTX", status,
                                                  reason, cap=2)


def test_bits_with_no_name_are_hidden(function):
    """The page's second dword is reserved in the kernel's header."""
    hca = function("pages.general_2.size=16",
                   "pages.general_2.0=00000000ffffffff", name="cx7-ib").boot()
    assert not any(hca.run("QUERY_HCA_CAP", op_mod=0x41).data[16:24])
