# SPDX-License-Identifier: GPL-2.0
"""Queues, keys and work requests for the bare mlx5 driver."""
import copy
import struct

from .mlx5 import PAGE, PAGE_EVENT, Fields, addresses

NOP, SEND, LSO, UMR = 0x00, 0x0a, 0x0e, 0x25
WRITE, READ, FETCH_ADD = 0x08, 0x10, 0x12
SMALL_FENCE, STRONG_FENCE = 1, 3
BIND_ERROR, QP_OPERATION_ERROR = 0x06, 0x02
PROTECTION_ERROR = 0x04
RESERVED_KEY = 0x500
# Length, page size, start, key, local rights and "free".
REGISTER = 1 << 0 | 1 << 1 | 1 << 6 | 1 << 13 | 1 << 17 | 1 << 18 | 1 << 29


def data_segment(length, key, address):
    return struct.pack(">IIQ", length, key, address)


def remote_segment(key, address):
    return struct.pack(">QI4x", address, key)


class Bench:
    """A running function with a PD, a CQ, and a UAR that is a process's."""

    def __init__(self, function, *settings, **card):
        self.hca = hca = function(*settings, **card).boot().initialise()
        self.kernel_uar = hca.create("ALLOC_UAR")
        self.uar = hca.create("ALLOC_UAR")
        hca.create_eq(self.kernel_uar, PAGE_EVENT)
        self.eq, self.events = hca.create_eq(self.kernel_uar)
        self.pd = hca.create("ALLOC_PD")
        self.entries = hca.allocate()
        self.cq = hca.create("CREATE_CQ", **self.cq_fields())
        hca.give_pages(16)
        self.buffer, self.record = hca.allocate(), hca.allocate()
        self.qp, self.posted, self.receive_ring = 0, 0, 16 * 16

    def cq_fields(self, **changes):
        self.hca.put(self.entries, b"\xf1" * PAGE)
        return {"log_cq_size": 4, "uar_page": self.uar,
                "c_eqn_or_apu_element": self.eq,
                "dbr_addr": self.hca.allocate(),
                "tail": addresses([self.entries]), **changes}

    def qp_fields(self, **changes):
        return {"pm_state": 3, "pd": self.pd, "uar_page": self.uar,
                "cqn_snd": self.cq, "cqn_rcv": self.cq, "log_sq_size": 4,
                "log_rq_size": 4, "dbr_addr": self.record,
                "tail": addresses([self.buffer]), **changes}

    def key_fields(self, **changes):
        return {"pd": self.pd, "qpn": 0xffffff, "access_mode_1_0": 1, "lr": 1,
                "lw": 1, "log_page_size": 12, "translations_octword_size": 4,
                "umr_en": 1, **changes}

    def steps(self):
        """The commands that connect the QP to itself."""
        qp = {"qpn": self.qp, "pm_state": 3, "vhca_port_num": 1}
        return [("RST2INIT_QP", qp),
                ("INIT2RTR_QP", {**qp, "mtu": 3, "log_msg_max": 30, "rlid": 1,
                                 "remote_qpn": self.qp}),
                ("RTR2RTS_QP", qp)]

    def make_qp(self, steps=3, **changes):
        self.qp = self.hca.create("CREATE_QP", **self.qp_fields(**changes))
        for name, fields in self.steps()[:steps]:
            self.hca.run(name, **fields)
        return self

    def another_qp(self, **changes):
        """This bench with a further QP, a kernel's, which allows all access
        and waits for ever. It shares the CQ."""
        other = copy.copy(self)
        other.buffer, other.record = self.hca.allocate(), self.hca.allocate()
        other.posted = 0
        other.make_qp(0, rlky=1, fre=1, log_sq_size=5, **changes)
        for name, fields in other.steps():
            self.hca.run(name, **fields, rre=1, rwe=1, rae=1, atomic_mode=3,
                         rnr_retry=7, min_rnr_nak=1)
        return other

    def post_receive(self, segment):
        """The QP's first."""
        self.hca.put(self.buffer, segment)
        self.hca.put(self.record, struct.pack(">I", 1))

    def write_wqe(self, opcode, body=b"", fence=0, key=0, signaled=True):
        wqe = struct.pack(">II3xBI", self.posted << 8 | opcode,
                          self.qp << 8 | 1 + len(body) // 16,
                          fence << 5 | signaled << 3, key) + body
        self.hca.put(self.buffer + self.receive_ring + 64 * self.posted, wqe)
        self.posted += -(-len(wqe) // 64)
        self.hca.put(self.record + 4, struct.pack(">I", self.posted))
        return wqe

    def ring(self, data, uar=None):
        for offset in range(0, len(data), 8):
            self.hca.card.write(0, (uar or self.uar) * PAGE + 0x800 + offset,
                                data[offset:offset + 8])

    def post(self, *arguments, **options):
        self.ring(self.write_wqe(*arguments, **options)[:8])

    def register(self, fence=SMALL_FENCE, mask=REGISTER, octowords=4,
                 pointer=None, length=PAGE, **key_changes):
        index = self.hca.create(
            "CREATE_MKEY", **self.key_fields(**{"free": 1, **key_changes}))
        context = Fields("mkc", len=length, log_page_size=12, lr=1).data
        pages = (struct.pack(">IIQ", 64, RESERVED_KEY, pointer) if pointer else
                 addresses([self.hca.allocate() | 3] * 2 * octowords))
        flags = 0x20 if pointer else 0xa0
        self.post(UMR, struct.pack(">B3xH2xQ32x", flags, octowords, mask) +
                  context + pages, fence, index << 8)
        return index

    def entry(self, index):
        return self.hca.get(self.entries + 64 * index, 64)

    def completion(self, index=0):
        self.hca.wait(lambda: self.entry(index)[63] != 0xf1)
        return self.entry(index)

    def syndrome(self, index=0):
        entry = self.completion(index)
        return entry[55] if entry[63] >> 4 >= 0xd else 0
