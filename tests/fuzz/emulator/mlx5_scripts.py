# SPDX-License-Identifier: GPL-2.0
"""Valid commands and work of every kind, for mlx5 firmware."""
import re
import struct

from cxvmlib.cache import SOURCE
from lib.bare import mlx5, mlx5_eswitch as eswitch
from lib.bare.mlx5 import PAGE, Fields, Request, addresses
from lib.bare.mlx5_bench import (LSO, NOP, REGISTER, RESERVED_KEY, SEND,
                                 STRONG_FENCE, UMR, Bench)
from lib.bare.mlx5_signature import BLOCK, CRC, IP, SignatureKey

from . import payloads
from .payloads import IPV4_GID, IPV6_GID, MAC
from .script import RUN, Recorded

SETTINGS = ["firmware.init_pages=8", "firmware.runtime_pages=80",
            "firmware.boot_pages=1"]
VFS = 2
FIRMWARE = "".join(path.read_text() for path in
                   sorted((SOURCE / "tools/emu/mlx5").glob("*.c")))
RC, UC, UD, XRC, DCI, QP0, QP1 = 0, 1, 2, 3, 5, 7, 8
SEND_INV, WRITE, WRITE_IMM, SEND_IMM, READ, SWAP, ADD = (
    0x01, 0x08, 0x09, 0x0b, 0x10, 0x11, 0x12)
PAGE_FAULT, NULL_KEY, MEMIC_WINDOW = 0x0c, 0x600, 0x1f00000
QKEY, GSI_QKEY, MGID = 0x11, 0x80010000, 0xff << 120


class Function(Recorded, mlx5.Function):
    def __init__(self, script):
        self.history = []
        super().__init__(script)

    def attempt(self, name, **values):
        self.history.append((name, values))
        return super().attempt(name, **values)

    def command_move(self, name, values, before=(), whole=False):
        """Long lengths are slow, so only a `whole` move can give them."""
        self.card.next_move()
        for earlier, fields in before:
            Request(self, earlier, **fields).ring()
        request = Request(self, name, **values)
        length = int.from_bytes(self.get(request.place + 4, 4), "big")
        parts = [(0, 64)] if whole else [(7, 1), (18, 14), (59, 1)]
        for offset, size in parts:
            self.expose(request.place + offset, size)
        if length > 16:
            self.expose(request.inbox[0],
                        576 if whole else min(length - 16, 512))
        request.ring()
        self.card.add(RUN, 1)


class Scene(Bench):
    """A running function with an object of each kind."""

    def __init__(self, script, ethernet):
        hca = Function(script)
        super().__init__(lambda: hca)
        self.ethernet, self.rings = ethernet, {}
        hca.give_pages(64)
        self.cq = hca.create("CREATE_CQ",
                             **self.cq_fields(oi=1, log_cq_size=6))
        self.region = hca.allocate()
        self.key = hca.create("CREATE_MKEY", **self.key_fields(
            rr=1, rw=1, a=1, start_addr=self.region, len=PAGE,
            translations_octword_actual_size=1,
            tail=addresses([self.region, 0]))) << 8
        self.free_key = hca.create("CREATE_MKEY",
                                   **self.key_fields(free=1)) << 8
        hca.create_eq(self.kernel_uar, PAGE_FAULT)
        self.holes = hca.create("CREATE_MKEY", **self.key_fields(
            access_mode_1_0=3, rr=1, rw=1, a=1, start_addr=self.region,
            len=PAGE, translations_octword_actual_size=1,
            tail=struct.pack(">4xI8x", NULL_KEY))) << 8
        self.xrcd = hca.create("ALLOC_XRCD")
        self.make_srqs()
        # By the name of the field that takes each.
        self.numbers = {
            "cqn": self.cq, "eq_number": self.eq, "mkey_index": self.key >> 8,
            "rmpn": self.rmp, "xrc_srqn": self.xrc_srq, "pd": self.pd,
            "uar": self.uar, "counter_set_id": hca.create("ALLOC_Q_COUNTER")}
        self.make_device_memory()
        self.signed = SignatureKey(self)
        self.numbers["psvn"] = self.signed.psvs[0]
        self.start_virtual()
        if ethernet:
            self.make_nic()
            self.make_switch()
        # Its key is where a datagram's address has the Q_Key.
        self.dct = hca.create(
            "CREATE_DCT", pd=self.pd, cqn=self.cq, srqn_xrqn=self.rmp, port=1,
            mtu=1, dc_access_key=QKEY << 32, rre=1, rwe=1, rae=1,
            atomic_mode=3)
        self.numbers |= {"dctn": self.dct, "dct_number": self.dct}

    def make_device_memory(self):
        request = {"range_start_addr": MEMIC_WINDOW, "range_size": 2 * PAGE}
        start = self.hca.run("ALLOC_MEMIC", memic_size=PAGE,
                             **request)["memic_start_addr"]
        self.memic_key = self.hca.create("CREATE_MKEY", **self.key_fields(
            access_mode_4_2=1, start_addr=start, len=PAGE)) << 8
        spare = self.hca.run("ALLOC_MEMIC", memic_size=64, **request)
        self.numbers |= {"memic_start_addr": spare["memic_start_addr"],
                         "memic_size": 64}

    def start_virtual(self):
        hca = self.hca
        hca.run("ENABLE_HCA", function_id=1)
        hca.give_pages(1, function_id=1)
        hca.run("QUERY_HCA_CAP", other_function=1, function_id=1)
        hca.run("QUERY_VPORT_COUNTER", **eswitch.vport(1))
        if not self.ethernet:
            hca.run("MODIFY_HCA_VPORT_CONTEXT", **eswitch.vport(1),
                    field_select=7, port_guid=1, vport_state_policy=2)

    def make_switch(self):
        """Every frame passes ACLs, on its way to a vport and to the wire."""
        hca, first = self.hca, eswitch.vport(1)
        counter = hca.create("ALLOC_FLOW_COUNTER")
        hca.run("QUERY_FLOW_COUNTER", flow_counter_id=counter, room=16)
        hca.run("MODIFY_VPORT_STATE", **first, op_mod=1, admin_state=2)
        hca.run("MODIFY_ESW_VPORT_CONTEXT", **first, field_select=0xa,
                esw_vport_context__vport_cvlan_strip=1)
        hca.run("MODIFY_NIC_VPORT_CONTEXT", **first, change_event=1,
                field_select__permanent_address=1, arm_change_event=1)
        hca.run("QUERY_NIC_VPORT_CONTEXT", **first, room=64)
        for kind, number in (eswitch.INGRESS, 0), (eswitch.EGRESS, 1):
            eswitch.Table(hca, kind, number).add(eswitch.ALLOW,
                                                 counter=counter)
        eswitch.Table(hca, eswitch.FDB).add(eswitch.FORWARD, 1, eswitch.UPLINK)
        element = eswitch.add_element(hca, 1, eswitch.add_root(hca))
        self.numbers |= {"flow_counter_id": counter, "scheduling_hierarchy": 2,
                         "scheduling_element_id": element, "modify_bitmask": 3}

    def data(self, length, offset=0):
        return struct.pack(">IIQ", length, self.key, self.region + offset)

    def posted_ring(self, wqe, count=0x7fff):
        """Few are posted on a queue that restarts, as an error flushes all."""
        ring, record = self.hca.allocate(), self.hca.allocate()
        self.hca.put(ring, 16 * wqe)
        self.hca.put(record, struct.pack(">I", count))
        return {"dbr_addr": record, "tail": addresses([ring])}, ring

    def make_srqs(self):
        wqe = bytes(16) + self.data(PAGE)
        fields, self.srq_ring = self.posted_ring(wqe)
        self.rmp = self.hca.create("CREATE_RMP", ctx__state=1, pd=self.pd,
                                   log_wq_sz=4, log_wq_stride=5, **fields)
        fields, _ = self.posted_ring(wqe)
        self.xrc_srq = self.hca.create(
            "CREATE_XRC_SRQ", pd=self.pd, xrcd=self.xrcd, cqn=self.cq,
            log_xrc_srq_size=4, log_rq_stride=1, tail=fields["tail"],
            db_record_addr_l=fields["dbr_addr"] >> 2)

    def make_nic(self):
        hca = self.hca
        hca.run("MODIFY_NIC_VPORT_CONTEXT", field_select__roce_en=1,
                nic_vport_context__roce_en=1)
        hca.run("SET_L2_TABLE_ENTRY", mac_address=MAC)
        for index, (gid, version) in enumerate(
                [(IPV4_GID, 2), (IPV6_GID, 2), (IPV6_GID, 0)]):
            hca.run("SET_ROCE_ADDRESS", roce_address_index=index,
                    source_l3_address=gid, roce_version=version,
                    roce_l3_type=int(gid == IPV6_GID),
                    source_mac_47_32=MAC >> 32, source_mac_31_0=MAC % 2**32)
        domain = hca.create("ALLOC_TRANSPORT_DOMAIN")
        queue = {"wq_type": 1, "pd": self.pd, "cqn": self.cq, "rlky": 1,
                 "uar_page": self.uar, "log_wq_sz": 4}
        rq = hca.create("CREATE_RQ", log_wq_stride=4, **queue,
                        **self.posted_ring(self.data(2048, 2048))[0])
        hca.run("MODIFY_RQ", rqn=rq, ctx__state=1)
        rqt = hca.create("CREATE_RQT", rqt_max_size=1, rqt_actual_size=1,
                         tail=struct.pack(">I", rq))
        tir = hca.create("CREATE_TIR", transport_domain=domain, disp_type=1,
                         rx_hash_fn=2, indirect_table=rqt, selected_fields=15)
        self.steer(tir)
        fields, ring = self.posted_ring(b"")
        tis = hca.create("CREATE_TIS", transport_domain=domain)
        self.sq = hca.create(
            "CREATE_SQ", log_wq_stride=6, tis_lst_sz=1, min_wqe_inline_mode=1,
            tis_num_0=tis, **queue, **fields)
        hca.run("MODIFY_SQ", sqn=self.sq, ctx__state=1)
        self.rings[self.sq] = ring, fields["dbr_addr"], 0
        self.numbers |= {"rqn": rq, "rqtn": rqt, "tirn": tir, "sqn": self.sq,
                         "tisn": tis}

    def steer(self, tir):
        table = self.hca.create("CREATE_FLOW_TABLE", level=5, log_size=4)
        group = self.hca.create("CREATE_FLOW_GROUP", table_id=table,
                                end_flow_index=3)
        self.hca.run("SET_FLOW_TABLE_ENTRY", table_id=table, group_id=group,
                     action=4, destination_list_size=1,
                     tail=struct.pack(">I4x", 2 << 24 | tir))
        self.hca.run("SET_FLOW_TABLE_ROOT", table_id=table)

    def path(self, gid_index):
        if not self.ethernet:
            return {}
        return {"rmac_47_32": MAC >> 32, "rmac_31_0": MAC % 2**32,
                "src_addr_index": gid_index, "udp_sport": 0xc000,
                "rgid_rip": IPV6_GID if gid_index else IPV4_GID}

    def connect(self, service, gid_index=0, **changes):
        """Returns a QP that talks to itself, with an MTU of 256."""
        fields, ring = self.posted_ring(self.data(PAGE), 2)
        self.qp = self.hca.create("CREATE_QP", **self.qp_fields(
            st=service, fre=1, rlky=1, **fields, **changes))
        self.rings[self.qp] = ring, fields["dbr_addr"], 0 if changes else 256
        common = {"rre": 1, "rwe": 1, "q_key": QKEY, "rae": 1,
                  "atomic_mode": 3, "retry_count": 1, "ack_timeout": 8,
                  "mtu": 5 if service in (UD, QP0, QP1) else 1,
                  "log_msg_max": 12, **self.path(gid_index)}
        for name, values in self.steps():
            self.hca.run(name, **values | common)
        return self.qp

    def work_move(self, qp, *wqes, payload=b"", then=None, spoilt=-1):
        """Each WQE is an opcode, what follows its control segment, a key.
        The one numbered `spoilt` is open to patches.
        `then` is a command to run before the work is ended."""
        hca = self.hca
        self.qp, self.posted = qp, 0
        self.buffer, self.record, self.receive_ring = self.rings[qp]
        hca.card.next_move()
        hca.put(self.region, payload)
        hca.put(self.buffer, self.data(PAGE))
        hca.put(self.srq_ring, bytes(16) + self.data(PAGE))
        places = []
        for opcode, body, *key in wqes:
            start = self.buffer + self.receive_ring + 64 * self.posted
            wqe = self.write_wqe(opcode, body, STRONG_FENCE, *key)
            places.append((start, len(wqe)))
        hca.expose(*places[spoilt])
        hca.expose(self.record + 7, 1)
        if opcode in (SEND, SEND_IMM):
            hca.expose(*((self.buffer, 16) if self.receive_ring else
                         (self.srq_ring, 32)))
        self.ring(wqe[:8].ljust(64 if opcode == NOP else 0, b"\0"))
        if then:
            request = Request(hca, then[0], **then[1])
            hca.expose(request.place + 24, 8)
            request.ring()
        hca.card.finish_work(qp)

    def datagram(self, qpn, qkey=QKEY, lid=1, gid=None):
        if self.ethernet:
            gid, lid = gid or IPV4_GID, 0xc000
        return struct.pack(">I4xIxxH4x6sxxI16s", qkey, 1 << 31 | qpn, lid,
                           MAC.to_bytes(6, "big"), bool(gid) << 30,
                           (gid or 0).to_bytes(16, "big"))

    def key_changes(self):
        """Frees the spare key and registers it, by a list or a pointer."""
        def umr(flags, octowords, mask, rest=b"", **context):
            return (UMR, struct.pack(">B3xH2xQ32x", flags, octowords, mask)
                    + Fields("mkc", **context).data + rest, self.free_key)

        free = umr(0x80, 0, 1 << 29, free=1)
        context = {"len": PAGE, "log_page_size": 12, "lr": 1}
        yield [free]
        yield [free, umr(0xa0, 4, REGISTER, addresses([self.region | 3] * 8),
                         **context)]
        yield [free, umr(0x20, 4, REGISTER, struct.pack(
            ">IIQ", 64, RESERVED_KEY, self.region), **context)]

    def transfers(self):
        remote = struct.pack(">QI4x", self.region + 2048, self.key)
        yield SEND, struct.pack(">I28x", 1 << 31 | 20)
        yield SEND_IMM, self.data(300) + self.data(300)
        yield SEND_INV, self.data(8), self.free_key
        yield WRITE, remote + self.data(600)
        yield WRITE_IMM, remote + self.data(8)
        yield READ, remote + self.data(600)
        yield READ, remote + struct.pack(">II8x", 600, self.memic_key)
        yield SWAP, remote + bytes(16) + self.data(8)
        yield ADD, remote + bytes(16) + self.data(8)


def work(script, ethernet, packets=False):
    scene = Scene(script, ethernet)
    scene.hca.spoils_memory = not packets
    own = [scene.connect(RC, index) for index in range(3 if ethernet else 1)]
    own += [scene.connect(UC), scene.connect(
        RC, rq_type=1, srqn_rmpn_xrqn=scene.rmp, log_rq_size=0)]
    xrc = scene.connect(XRC, rq_type=1, xrcd=scene.xrcd, log_rq_size=0,
                        srqn_rmpn_xrqn=scene.xrc_srq)
    dci = scene.connect(DCI, rq_type=3, log_rq_size=0)
    ud = scene.connect(UD)
    scene.hca.run("ATTACH_TO_MCG", qpn=ud, multicast_gid=MGID)
    special = [] if ethernet else [scene.connect(QP0), scene.connect(QP1)]

    for opcode, body, *key in scene.transfers():
        for qp in own:
            scene.work_move(qp, (opcode, body, *key))
        scene.work_move(xrc, (opcode, struct.pack(">I12x", scene.xrc_srq)
                              + body, *key))
        scene.work_move(dci, (opcode, scene.datagram(scene.dct) + body, *key))
    for address in (scene.datagram(ud),
                    scene.datagram(0xffffff, lid=0xc000, gid=MGID)):
        scene.work_move(ud, (SEND_IMM, address + scene.data(40)))
    page_faults(scene, own[0])
    if not packets:
        for wqes in [[(NOP, b"")], *scene.key_changes()] * 4:
            scene.work_move(own[0], *wqes)
        signatures(scene, own[0])
    if ethernet:
        send_frames(scene)
    elif packets:
        send_mads(scene, *special)


def page_faults(scene, qp):
    """Each kind of work meets an absent page, and is told to go on or fail."""
    present, holes = scene.key, scene.holes
    for error, (opcode, body, *key) in enumerate(scene.transfers()):
        for count in 1, 2:
            scene.work_move(qp, (opcode, body.replace(
                present.to_bytes(4, "big"), holes.to_bytes(4, "big"), count),
                *key), then=("PAGE_FAULT_RESUME", {
                    "fault_token": 1, "page_fault_type": 1, "wq_number": qp,
                    "error": error % 2}))


def signatures(scene, qp):
    """Each WQE of a registration, and a transfer each way after it."""
    signed, size = scene.signed, 2 * (BLOCK + 8)
    apart = signed.interleaved(2, scene.key, scene.region, scene.region + 1024)
    remote = struct.pack(">QI4x", 0, signed.key) + scene.data(size, 2048)
    for entries, memory in (apart, IP), (scene.data(size), 0):
        umr, *psvs = signed.registration(entries, size, memory, CRC)
        scene.work_move(qp, *psvs)
        for opcode in READ, WRITE:
            scene.work_move(qp, umr, *psvs, (opcode, remote))
            scene.work_move(qp, umr, *psvs, (opcode, remote), spoilt=0)


def send_frames(scene):
    for frame in payloads.frames():
        for opcode in SEND, LSO:
            inline = len(frame) - (40 if opcode == LSO else 60)
            segment = struct.pack(">4xBxH4xH", 0xc0, 30, inline)
            segment += frame[:inline]
            scene.work_move(scene.sq, (
                opcode, segment + bytes(-len(segment) % 16)
                + scene.data(len(frame) - inline, inline)), payload=frame)


def send_mads(scene, smi, gsi):
    for qp, kind, address in [
            (smi, payloads.DIRECTED, scene.datagram(0, 0, 0xffff)),
            (gsi, payloads.PERFORMANCE, scene.datagram(1, GSI_QKEY))]:
        for mad in payloads.mads(kind):
            scene.work_move(qp, (SEND, address + scene.data(256)), payload=mad)


def bare_commands(objects):
    """Each command that there is, on the last object of its kind."""
    for name, layout in re.findall(r"COMMAND\((\w+), (\w+),", FIRMWARE):
        places = mlx5.layout(f"{layout}_in")[1]
        yield name, {"room": 256, **{field: number for field, number
                                     in objects.items() if field in places}}


def commands(script, ethernet):
    scene = Scene(script, ethernet)
    hca, qp = scene.hca, scene.connect(RC)
    moves = [*hca.history, *bare_commands({**scene.numbers, "qpn": qp})]
    steps = [("2RST_QP", {"qpn": qp}), *hca.history[-3:]]
    moves += [("DISABLE_HCA", {"function_id": 1}),
              ("MANAGE_PAGES", {"function_id": 1, "op_mod": 2, "room": 8,
                                "input_num_entries": 1}),
              ("MODIFY_CQ", scene.cq_fields(cqn=scene.cq, op_mod=1))]
    for register in re.findall(r'{ (0x\w{4}), "\w+", ', FIRMWARE):
        moves += [("ACCESS_REG", {
            "register_id": int(register, 0), "op_mod": reads, "room": 256,
            "tail": b"\0\1".ljust(256, b"\0")}) for reads in (0, 1)]
    if not ethernet:
        moves += [("MAD_IFC", {"port": 1, "mad": int.from_bytes(mad, "big")})
                  for mad in payloads.mads(payloads.SUBNET)]
    # This one would end all that follow until the next reset.
    for name, values in moves:
        if name != "TEARDOWN_HCA":
            hca.command_move(name, values)
    for done in 1, 2, 3:
        hca.command_move(*steps[done], before=steps[:done])
    hca.command_move("CREATE_CQ", scene.cq_fields(), whole=True)


def first_commands(script):
    """Those before INIT_HCA, and the ways down again."""
    hca = Function(script).boot()
    current = hca.caps().data[16:]
    hca.give_pages(hca.run("QUERY_PAGES", op_mod=2)["num_pages"])
    setting = "SET_HCA_CAP", {"capability": int.from_bytes(current, "big")}
    for name, values in [*hca.history, *[setting] * 4, ("QUERY_ISSI", {}),
                         ("MANAGE_PAGES", {"op_mod": 2, "room": 64})]:
        hca.command_move(name, values)
    hca.command_move("TEARDOWN_HCA", {}, before=[("INIT_HCA", {})])
    hca.command_move("DISABLE_HCA", {}, before=[("TEARDOWN_HCA", {})])
