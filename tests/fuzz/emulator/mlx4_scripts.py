# SPDX-License-Identifier: GPL-2.0
"""Valid commands and work of every kind, for mlx4 firmware."""
import struct

from lib.bare import mlx4
from lib.bare.mlx4 import (CQ, EQ, HCR, MAPPED, MPT, OPCODES, PAGE, PD, QP,
                           RAW, RC, SRQ, TABLES, UD, pack)

from . import payloads
from .payloads import GROUP, IPV4_GID, IPV6_GID, MAC
from .script import RUN, Recorded

SETTINGS = []
VFS = 1
UC, XRC = 1, 6
(NOP, SEND_INV, WRITE, WRITE_IMM, SEND, SEND_IMM, LSO, READ, SWAP, ADD, BIND,
 FAST_REGISTER, INVALIDATE) = (0x00, 0x01, 0x08, 0x09, 0x0a, 0x0b, 0x0e, 0x10,
                               0x11, 0x12, 0x18, 0x19, 0x1b)
KEY, FREE_KEY, WINDOW = (index << 8 for index in range(MPT, MPT + 3))
SPECIAL, XRC_SRQ, XRCD, QKEY = QP + 64, SRQ + 1, 8, 0x11
GENERAL, MACS, VLANS, ADDRESSES = 0, 2, 3, 0xd
RECEIVES = 2048


class Hca(Recorded, mlx4.Hca):
    def __init__(self, script):
        self.history = []
        super().__init__(script)

    def post(self, name, number=0, data=None, **fields):
        self.history.append((name, number, data, fields))
        return super().post(name, number, data, **fields)

    def _write_command(self, is_open, name, number, data, fields):
        """A NOP goes first, after which the card's toggle is known."""
        mailbox = (data or b"").ljust(256, b"\0")
        self.put(self.inbox, mailbox)
        if is_open and data is not None:
            self.expose(self.inbox, min(len(data) or 256, 512))
        words = pack("hcr", go=1, toggle=1, opcode=OPCODES[name],
                     in_param=fields.get("value", self.inbox),
                     in_modifier=number, out_param=self.outbox,
                     op_modifier=fields.get("modifier", 0))
        self.card.write(0, HCR + 24, pack("hcr", go=1,
                                          opcode=OPCODES["NOP"])[24:])
        self.card.write(0, HCR, words, is_open)

    def command_move(self, *commands):
        """Each is a name, a number, a mailbox and more; the last is open."""
        self.card.next_move()
        for left, command in enumerate(commands, 1 - len(commands)):
            self._write_command(not left, *command)
        self.card.add(RUN, 1)


class Scene:
    """An open card with an object of each kind."""

    def __init__(self, script, ethernet):
        self.hca = hca = Hca(script)
        self.ethernet, self.rings, self.next_qp = ethernet, {}, QP
        hca.open(memory_windows=1, unicast_steering=1, log_mcg_entry_size=8)
        hca.create_eq().create_cq(ignore_overrun=1)
        hca.run("SW2HW_MPT", MPT + 1, hca.mpt_context(
            MPT + 1, status=3, fast_register=1, mtt_count=1, remote_access=1))
        hca.run("SW2HW_MPT", MPT + 2, pack("mpt", key=MPT + 2, pd=PD))
        hca.run("SW2HW_MPT", MPT, hca.mpt_context(
            remote_read=1, remote_write=1, atomic=1, bind=1))
        self.region = hca.region
        self.make_srq(XRC_SRQ, xrcd=XRCD, cqn=CQ)
        self.make_srq(SRQ)
        hca.run("CONF_SPECIAL_QP", SPECIAL)
        if ethernet:
            self.set_addresses()
        hca.run("INIT_PORT", 1)

    def data(self, length, offset=0):
        return pack("data", address=self.region + offset, length=length,
                    key=KEY)

    def make_srq(self, number, **fields):
        self.srq_ring, mtt = self.hca.buffer()
        record = self.hca.allocate()
        self.hca.put(self.srq_ring, 16 * (bytes(16) + pack("data", key=0x100)))
        self.hca.run("SW2HW_SRQ", number, self.hca.srq_context(
            srqn=number, mtt_offset=mtt, doorbell_record=record, **fields))
        self.hca.put(self.srq_ring, 16 * (bytes(16) + self.data(PAGE)))
        self.hca.put(record, struct.pack(">I", 0x7fff))

    def set_addresses(self):
        self.hca.run("CONFIG_DEV", data=pack("config_dev", update_flags=8,
                                             roce_v2_udp_port=4791))
        for kind, data in [
                (GENERAL, pack("set_port_general", set_roce_mode=1,
                               roce_mode=2)),
                (MACS, pack("mac_entry", valid=1, mac=MAC)),
                (VLANS, bytes(8) + pack("vlan_entry", valid=1, id=100)),
                (ADDRESSES, pack("roce_entry", gid=IPV4_GID, version=2)
                 + pack("roce_entry", gid=IPV6_GID, version=2, is_ipv6=1)
                 + pack("roce_entry", gid=IPV6_GID))]:
            self.hca.run("SET_PORT", kind << 8 | 1, data, modifier=1)

    def join(self, mgid, qp, protocol):
        bucket = self.hca.run("MGID_HASH", data=mgid.to_bytes(16, "big"),
                              modifier=protocol)
        self.hca.run("WRITE_MCG", bucket, pack(
            "mcg", mgid=mgid, protocol=protocol, member_count=1)
            + pack("mcg_member", qpn=qp))

    def path(self, service, gid_index):
        if not self.ethernet:
            return {"primary__dlid": 1}
        if service == RAW:
            return {"primary__link_type": 1}
        return {"primary__link_type": 1, "primary__has_grh": 1,
                "primary__gid_index": gid_index, "primary__dmac": MAC,
                "primary__dgid": IPV6_GID if gid_index else IPV4_GID,
                "roce_mode": 0 if gid_index == 2 else 2}

    def connect(self, service, gid_index=0, qpn=None, **changes):
        """Returns a QP that talks to itself, with an MTU of 256."""
        hca, qpn = self.hca, qpn or self.next_qp
        self.next_qp += 1
        context = hca.qp_context(qpn, **{
            "service": service, "remote_qpn": qpn, "qkey": QKEY,
            "mtu": 5 if service in (UD, RAW) else 1, "log_max_message": 12,
            "remote_read": 1, "remote_atomic": 1, "fast_register": 1,
            "reserved_lkey": 1, "retry_count": 1,
            **self.path(service, gid_index), **changes})
        hca.put(hca.queues + RECEIVES, 16 * self.data(PAGE))
        hca.put(hca.qp_record, struct.pack(">I", 2))
        self.rings[qpn] = hca.queues
        for name in "RST2INIT_QP", "INIT2RTR_QP", "RTR2RTS_QP":
            hca.run(name, qpn, context)
        return qpn

    def work_move(self, qp, *wqes, payload=b""):
        hca, ring = self.hca, self.rings[qp]
        hca.card.next_move()
        hca.put(self.region, payload)
        hca.put(ring, b"".join(wqe.ljust(128, b"\xff") for wqe in wqes)
                .ljust(RECEIVES, b"\xff") + self.data(PAGE))
        hca.put(self.srq_ring, bytes(16) + self.data(PAGE))
        hca.expose(ring + 128 * (len(wqes) - 1), len(wqes[-1]))
        if wqes[-1][3] in (SEND, SEND_IMM):
            hca.expose(ring + RECEIVES, 16)
            hca.expose(self.srq_ring, 4)
        hca.ring(0x14, struct.pack(">I", qp << 8))
        hca.card.finish_work(qp)

    def transfers(self, **control):
        remote = pack("remote", address=self.region + 2048, key=KEY)
        inline = pack("inline_data", is_inline=1, length=20) + bytes(28)
        for opcode, body in [
                (SEND, inline), (SEND_IMM, self.data(300) + self.data(300)),
                (SEND_INV, self.data(8)), (WRITE, remote + self.data(600)),
                (WRITE_IMM, remote + self.data(8)),
                (READ, remote + self.data(600)),
                (SWAP, remote + bytes(16) + self.data(8)),
                (ADD, remote + bytes(16) + self.data(8))]:
            yield wqe(opcode, body, immediate=FREE_KEY, **control)

    def key_changes(self):
        free = wqe(INVALIDATE, pack("invalidate", key=FREE_KEY))
        yield [wqe(NOP, b"")]
        yield [free]
        yield [wqe(BIND, pack("bind", key=WINDOW, region=KEY, length=64,
                              start=self.region, rights__remote_read=1))]
        yield [free, wqe(FAST_REGISTER, pack(
            "fast_register", key=FREE_KEY, page_list=self.region, length=PAGE,
            start=self.region, log_page_size=12, rights__local_read=1))]


def wqe(opcode, body, layout="control", **control):
    return pack(layout, opcode=opcode, size=1 + len(body) // 16, signal=3,
                **control) + body


def work(script, ethernet, packets=False):
    scene = Scene(script, ethernet)
    scene.hca.spoils_memory = not packets
    own = [scene.connect(RC, index) for index in range(3 if ethernet else 1)]
    own += [scene.connect(UC), scene.connect(RC, has_srq=1, srqn=SRQ),
            scene.connect(XRC, xrcd=XRCD)]
    ud = scene.connect(UD)
    raw = scene.connect(RAW, qpn=None if ethernet else SPECIAL)
    if ethernet:
        scene.join(1 << 80 | 1 << 65 | MAC, raw, 1)
        scene.hca.run("WRITE_MCG", 1 << 16, pack("mcg", member_count=1)
                      + pack("mcg_member", qpn=raw), modifier=1)

    for qp in own:
        for request in scene.transfers(xrc_srqn=XRC_SRQ):
            scene.work_move(qp, request)
    scene.work_move(ud, wqe(SEND_IMM, pack(
        "datagram", pd=PD, port=1, dlid=1, qpn=ud, qkey=QKEY, dmac=MAC,
        has_grh=ethernet, dgid=IPV4_GID) + scene.data(40)))
    if not packets:
        for wqes in [*scene.key_changes()] * 4:
            scene.work_move(own[0], *wqes,
                            payload=struct.pack(">Q", scene.region | 1))
    (send_frames if ethernet else send_mads)(scene, raw)


def send_frames(scene, qp):
    for frame in payloads.frames():
        header = len(frame) - 40
        segment = pack("segmentation", mss=30, header_length=header)
        segment += frame[:header]
        for opcode, body in [
                (SEND, scene.data(len(frame))),
                (LSO, segment + bytes(-len(segment) % 16) + scene.data(40))]:
            scene.work_move(qp, wqe(opcode, body, "frame_control", no_icrc=1,
                                    big_header=1, ip_checksum=1,
                                    transport_checksum=1), payload=frame)


def send_mads(scene, qp):
    headers = (pack("lrh", vl=15, next_header=2, dlid=0xffff, slid=0xffff,
                    dwords=72) + pack("bth", opcode=0x64, pkey=0xffff))
    body = (pack("inline_data", is_inline=1, length=28) + headers
            + scene.data(256)
            + pack("inline_data", is_inline=1, length=4) + bytes(12))
    for mad in payloads.mads(payloads.DIRECTED):
        scene.work_move(qp, wqe(SEND, body, "raw_control", vl15=1, dlid=0xffff,
                                keep_slid=1), payload=mad)


MODIFIERS = {"CONFIG_DEV": [0, 1], "MODIFY_CQ": [0, 1], "WRITE_MCG": [0, 1],
             "DIAG_RPRT": [2], "MOD_STAT_CFG": [2], "MAD_DEMUX": [0, 1, 2],
             "GET_OP_REQ": [0, 1], "SET_PORT": [0, 4]}
KINDS = {"EQ": EQ, "CQ": CQ, "SRQ": SRQ, "MPT": MPT, "QP": QP}


def commands(script, ethernet):
    scene = Scene(script, ethernet)
    hca = scene.hca
    scene.join(GROUP | (1 << 80 if ethernet else 0xff << 120),
               scene.connect(RC), int(ethernet))
    steps = [step for step in hca.history if step[0].endswith("_QP")][-3:]
    steps.insert(0, ("2RST_QP", QP, None, {"modifier": 2}))
    moves = [[command] for command in hca.history]
    moves += [steps[:done] for done in (2, 3, 4)]
    for name, number, data in [
            ("SW2HW_EQ", EQ + 1, hca.eq_context()),
            ("SW2HW_CQ", CQ + 1, hca.cq_context()),
            ("SW2HW_SRQ", SRQ + 2, hca.srq_context(srqn=SRQ + 2)),
            ("SW2HW_MPT", MPT + 3, hca.mpt_context(MPT + 3))]:
        undo = name.replace("SW2HW", "HW2SW"), number, None, {}
        moves.append([undo, (name, number, data, {})])
    chunk = hca.chunk(0, TABLES["qpc"] + MAPPED)
    moves.append([("UNMAP_ICM", 1, None, {"value": TABLES["qpc"] + MAPPED}),
                  ("MAP_ICM", 1, chunk, {})])
    # That one would end all that follow until the next reset.
    for name in sorted(OPCODES.keys() - {"CLOSE_HCA"}):
        kind = name.rpartition("_")[2]
        data = {"QP": steps[1][2], "CQ": hca.cq_context()}.get(kind, b"")
        moves += [[(name, KINDS.get(kind, 1), data, {"modifier": modifier})]
                  for modifier in MODIFIERS.get(name, [0])]
    if ethernet:
        moves += [[("SET_PORT", kind << 8 | 1, b"", {"modifier": 1})]
                  for kind in range(16)]
    else:
        moves += [[("MAD_IFC", 1, mad[:128], {"modifier": 3})] for mad in
                  payloads.mads(payloads.SUBNET, payloads.PERFORMANCE)]
    for move in moves:
        hca.command_move(*move)


def first_commands(script):
    """Those up to INIT_HCA, and the ways down again."""
    hca = Hca(script).run_fw().map_icm()
    close = "CLOSE_HCA", 0, None, {}
    start = "INIT_HCA", 0, pack("init_hca", **mlx4.SETUP), {}
    moves = [[command] for command in hca.history]
    moves += [[close, start]] * 8 + [[start, close]]
    moves += [[close, (name, 1, b"", {})] for name in (
        "QUERY_FW", "MOD_STAT_CFG", "QUERY_DEV_CAP", "UNMAP_ICM_AUX",
        "UNMAP_FA")]
    for move in moves:
        hca.command_move(*move)
