# SPDX-License-Identifier: GPL-2.0
"""An mlx4 virtual function's driver that sends whatever a test wants, through
the module in guest/channel."""
import struct

from ..bare.driver import PAGE
from ..bare.mlx4 import OPCODES, PD, RAW, UAR, pack, unpack
from .shell import until

RESET, VHCR0, VHCR_POST = 0, 1, 5
INTERNAL_ERROR, OFFLINE = 1 << 17, 1 << 9
BLOCK = struct.Struct(">QI4xQ4xBxH")
# Commands that only the physical function's driver knows.
COMMANDS = OPCODES | {"WRITE_MTT": 0x11, "ALLOC_RES": 0xf00,
                      "FREE_RES": 0xf01, "QUERY_FUNC_CAP": 0xf0a,
                      "QP_ATTACH": 0xf0b}
KINDS = {"qp": 0, "cq": 1, "srq": 2, "xrcd": 3, "mpt": 4, "mtt": 5,
         "mac": 6 | 1 << 8, "vlan": 7 | 1 << 8, "counter": 9}
RESERVE, RESERVE_AND_MAP, MAP_ICM = range(3)
ETHERNET, GID_TABLE = 1, 5 << 8 | 1
PATH_AND_COUNTER = 1 << 7 | 1 << 16 | 1 << 20
RECORDS, FIRST_QUEUE = 2 * PAGE, 3 * PAGE


class Died(Exception):
    pass


class Channel:
    """After `lifetime` more commands, one is posted and never waited for."""

    def __init__(self, vf):
        self.vf, self.shell, self.lifetime = vf, vf.shell, None
        self.attach()

    def attach(self):
        self.vf.attach()
        self.memory = int(self.shell.read(f"{self.vf.path}/channel_address"),
                          16)

    def words(self):
        """The request, the reply and the flags."""
        return [*map(int, self.shell.read(
            f"{self.vf.path}/channel_request").split())]

    def request(self, kind, value=0, wait=True):
        self.shell(f"echo {kind << 16 | value} {wait:d} "
                   f">{self.vf.path}/channel_request")

    def await_online(self):
        until(lambda: not self.words()[2] & OFFLINE)

    def is_idle(self):
        request, reply, _ = self.words()
        return request >> 31 == reply >> 31

    def start(self, block=None):
        self.await_online()
        self.request(RESET)
        for number, part in enumerate(struct.unpack(
                ">4H", (block or self.memory).to_bytes(8, "big"))):
            self.request(VHCR0 + number, part)

    def post(self, name, number=0, data=None, modifier=0, value=0, out=0):
        """Returns the status. `result` and `mailbox` hold the answer."""
        mailbox = self.memory + PAGE
        block = BLOCK.pack(
            value if data is None else mailbox, number,
            mailbox if name.startswith("QUERY") else out, 0,
            modifier << 12 | COMMANDS[name])
        dies = self.lifetime == 0
        self.lifetime = self.lifetime and self.lifetime - 1
        answer, _, reply, _ = self.shell(
            f"cd {self.vf.path} && echo {(block + (data or b'')).hex()} "
            f">channel_block && echo {VHCR_POST << 16} {not dies:d} "
            ">channel_request && { read text <channel_block; "
            "read words <channel_request; echo $text $words; }").split()
        if dies:
            self.lifetime = None
            raise Died
        assert not int(reply) & INTERNAL_ERROR, name
        answer = bytes.fromhex(answer)
        _, _, self.result, status, _ = BLOCK.unpack_from(answer)
        self.mailbox = answer[BLOCK.size:]
        return status

    def run(self, *command, **options):
        assert not self.post(*command, **options), command[0]
        return self.result & 0xffffffff

    def try_allocate(self, kind, value=0):
        """Returns its number, or None."""
        modifier = (RESERVE if kind in ("qp", "mpt", "xrcd", "counter")
                    else RESERVE_AND_MAP)
        if self.post("ALLOC_RES", KINDS[kind], modifier=modifier, value=value):
            return None
        return self.result & 0xffffffff

    def allocate(self, kind, value=0):
        number = self.try_allocate(kind, value)
        assert number is not None, f"no {kind} is left"
        if kind in ("qp", "mpt"):
            self.run("ALLOC_RES", KINDS[kind], modifier=MAP_ICM, value=number)
        return number


class Tenant(Channel):
    """One that makes an object of each kind. A method named after a command
    gives its right arguments, for a test to spoil."""

    def build(self):
        self._page = self.memory + FIRST_QUEUE
        self.mac = 0x020000000001 + self.vf.index
        self.gid = struct.pack(">QQ", 0xfe80 << 48, self.mac)
        self.start()
        self._make_queues()
        self._take_addresses()
        self._make_qps()
        return self

    def _make_queues(self):
        self.run("QUERY_FUNC_CAP")
        self.eq, = struct.unpack_from(">I", self.mailbox, 0x30)
        self.run("QUERY_HCA")
        self._mpts = 1 << unpack("init_hca", self.mailbox)["log_num_mpts"]
        self.run(*self.sw2hw_eq(self.eq, self.page_list()))
        self.cq = self.allocate("cq")
        self.run(*self.sw2hw_cq(self.cq, self.page_list()))
        self.srq = self.allocate("srq")
        self.run(*self.sw2hw_srq(self.srq, self.page_list()))
        self.key, self.mtt = self.allocate("mpt"), self.page_list()
        self.mpt = self.key % self._mpts
        self.run(*self.sw2hw_mpt(self.key, self.mtt))

    def _take_addresses(self):
        self.mac_index = self.allocate("mac", self.mac)
        self.allocate("vlan", 10 + self.vf.index)
        self.counter = self.allocate("counter")
        self.run(*self.set_gid(self.gid))
        self.run("INIT_PORT", 1)

    def _make_qps(self):
        self.qp = self.new_qp()
        self.run(*self.init2rtr_qp(self.qp))
        self.frames = self.new_qp(service=RAW, primary__link_type=ETHERNET)
        self.run(*self.qp_attach(self.frames, self.mac))

    def page_list(self):
        mtt = self.allocate("mtt")
        self.run(*self.write_mtt(mtt))
        self._page = min(self._page + PAGE, self.memory + 15 * PAGE)
        return mtt

    def reserve_qp(self):
        return self.allocate("qp", 1 << 32 | 1)

    def new_qp(self, **changes):
        qpn = self.reserve_qp()
        self.run(*self.rst2init_qp(qpn, self.page_list(), **changes))
        return qpn

    def write_mtt(self, mtt):
        return "WRITE_MTT", 1, struct.pack(">3Q", mtt, 0, self._page | 1)

    def sw2hw_eq(self, eqn, mtt):
        return "SW2HW_EQ", eqn, pack("eqc", state=9, log_size=4,
                                     mtt_offset=8 * mtt)

    def sw2hw_cq(self, cqn, mtt):
        return "SW2HW_CQ", cqn, pack(
            "cqc", log_size=4, uar=UAR, eqn=self.eq, mtt_offset=8 * mtt,
            doorbell_record=self.memory + RECORDS)

    def sw2hw_srq(self, srqn, mtt, **changes):
        return "SW2HW_SRQ", srqn, pack(
            "srqc", srqn=srqn, log_size=4, log_stride=1, pd=PD,
            mtt_offset=8 * mtt, doorbell_record=self.memory + RECORDS,
            **changes)

    def sw2hw_mpt(self, key, mtt, **changes):
        return "SW2HW_MPT", key % self._mpts, pack("mpt", **dict(
            status=0xf, key=key, region=1, local_read=1, pd=PD, length=PAGE,
            log_page_size=12, mtt_offset=8 * mtt) | changes)

    def set_gid(self, gid):
        return "SET_PORT", GID_TABLE, gid, ETHERNET

    def rst2init_qp(self, qpn, mtt, **changes):
        return "RST2INIT_QP", qpn, pack("qpc", **dict(
            local_qpn=qpn, pd=PD, uar=UAR, send_cqn=self.cq,
            receive_cqn=self.cq, log_sq_size=4, log_sq_stride=3, log_rq_size=4,
            mtt_offset=8 * mtt, doorbell_record=self.memory + RECORDS,
            primary__counter_index=self.counter) | changes)

    def init2rtr_qp(self, qpn, **changes):
        return "INIT2RTR_QP", qpn, pack("qpc", **dict(
            optional=PATH_AND_COUNTER, local_qpn=qpn, mtu=3,
            primary__schedule_policy=1, primary__link_type=ETHERNET,
            primary__has_grh=1, primary__path_bits=self.mac_index,
            primary__counter_index=self.counter) | changes)

    def qp_attach(self, qpn, mac):
        unicast = not mac >> 40 & 1
        return ("QP_ATTACH", ETHERNET << 28 | qpn,
                (1 << 80 | unicast << 65 | mac).to_bytes(16, "big"), 1)
