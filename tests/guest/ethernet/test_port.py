# SPDX-License-Identifier: GPL-2.0
"""The physical port: its counters, link modes, DCB settings and sensors.

One guest has all the cards. With no addresses they send only the frames that
a test makes, so counts are exact.
"""
import json
import re
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from cxvmlib import Card, Cluster
from lib.compare.tour import SILENCE
from lib.guest import roce, verbs
from lib.guest.function import Function
from lib.guest.shell import Shell

MLX4, OLD_MLX5, NEW_MLX5 = NAMES = "cx3pro-eth", "cx4lx-eth", "cx6dx-eth"
CARDS = [Card(MLX4), Card(OLD_MLX5),
         Card(NEW_MLX5, ["caps.dcbx=1", "firmware.module_temperature=60"])]
SPEEDS = {MLX4: [1000, 10000, 40000], OLD_MLX5: [1000, 10000],
          NEW_MLX5: [1000, 10000, 25000, 40000, 50000, 100000]}
FRAME, FCS = 200, 4
PATIENCE = 30
# Stock's names on mlx5, and on mlx4.
MLX4_NAMES = [
    (r"(.x)_prio(\d)_pause(.*)", r"\1_pause\3_prio_\2"),
    (r"(.x)_global_(.*)", r"\1_\2"), (r"_prio(\d)_", r"_prio_\1_"),
    ("rx_discards_phy", "rx_dropped"), ("rx_out_of_buffer", "rx_fifo_errors"),
    ("rx_crc_errors_phy", "rx_crc_errors")]
# What the last release had, and scripts may still read.
BOTH_HAD = """rx_packets_phy rx_bytes_phy tx_packets_phy tx_bytes_phy
    rx_crc_errors_phy rx_oversize_pkts_phy rx_pause_ctrl_phy
    tx_pause_ctrl_phy""".split()
MLX4_HAD = """rx_multicast_phy rx_broadcast_phy tx_multicast_phy
    tx_broadcast_phy rx_jabbers_phy rx_discards_phy rx_out_of_buffer
    tx_discards_phy""".split()
MLX5_HAD = ["rx_symbol_err_phy", *(
    f"{way}_vport_{kind}cast_{unit}" for way in ("rx", "tx")
    for kind in ("uni", "multi", "broad", "rdma_uni", "rdma_multi")
    for unit in ("packets", "bytes"))]

each_card = pytest.mark.parametrize("port", NAMES, indirect=True)
each_mlx5 = pytest.mark.parametrize("port", NAMES[1:], indirect=True)
on_new_mlx5 = pytest.mark.parametrize("port", [NEW_MLX5], indirect=True)
DRIVERS = ["stock", "connectx"]
only_ours = pytest.mark.parametrize("ports", DRIVERS[1:], indirect=True)


def settles(read, wanted):
    """Links take a moment, and stock reads mlx4's counters now and then."""
    deadline = time.monotonic() + PATIENCE
    while (found := read()) != wanted and time.monotonic() < deadline:
        time.sleep(0.1)
    assert found == wanted


class Port(Function):
    def __init__(self, cluster, name, netdev, shell):
        super().__init__(cluster, NAMES.index(name), shell=shell)
        self.name, self.netdev, self.mlx4 = name, netdev, name == MLX4
        self.mac = self.run("cat $net/address").strip()

    def attempt(self, line):
        return self.shell.attempt(
            f"dev={self.netdev} net=/sys/class/net/{self.netdev}; {line}")

    def run(self, line):
        status, output = self.attempt(line)
        assert not status, f"{line}: {output}"
        return output

    def refuses(self, line):
        return self.attempt(line)[0] != 0

    def json(self, line):
        return json.loads(self.run(line))

    def wire(self, event):
        self.emulator.control(f"wire {self.number} 1 {event}")

    def link(self, *keys):
        """As the emulator has it."""
        status = self.status()["ports"][0]["ethernet"]
        return tuple(status[key] for key in keys)

    def shown(self, option=""):
        text = re.sub(r"\n\s+(?=\d)", " ", self.run(f"ethtool {option} $dev"))
        return dict(re.findall(r"(?m)^\s*([^:\n]+):[ \t]+(.*?) *$", text))

    def runs_at(self, speed):
        settles(lambda: (*self.link("speed"), self.shown()["Speed"]),
                (speed, f"{speed}Mb/s" if speed else "Unknown!"))

    def change(self, line):
        """For a setting that may take the link down for a moment."""
        self.run(line)
        self.runs_at(SPEEDS[self.name][-1])

    def counters(self):
        return {name: int(value) for name, value in self.shown("-S").items()}

    def group(self, name):
        [found] = self.json(f"ethtool --json -S $dev --groups {name}")
        return found[name]

    def name_of(self, counter):
        for pattern, name in MLX4_NAMES if self.mlx4 else ():
            counter = re.sub(pattern, name, counter)
        return counter

    @contextmanager
    def counting(self, **growth):
        def grown():
            now = self.counters()
            return {name: now[self.name_of(name)] - before[self.name_of(name)]
                    for name in growth}

        if self.mlx4:
            time.sleep(0.6)
        before = self.counters()
        yield
        settles(grown, growth)

    def send(self, to, count, priority=None, dscp=None):
        header = (to.mac + self.mac).replace(":", "")
        if priority is not None:
            header += f"8100{priority << 13 | 5:04x}"
        header += "88b5" if dscp is None else f"080045{dscp << 2:02x}0014"
        frame = re.sub("(..)", r"\\x\1", header.ljust(2 * FRAME, "0"))
        before = self.status()["ports"][0]["sent_packets"]
        self.run(f"printf '{frame}%.0s' {{1..{count}}} >/tmp/frames && "
                 f"socat -u -b {FRAME} /tmp/frames INTERFACE:$dev")
        settles(lambda: self.status()["ports"][0]["sent_packets"] - before,
                count)


@pytest.fixture(scope="module")
def cluster():
    with Cluster([verbs.node("none", CARDS)]) as started:
        started.guests[0].run(SILENCE)
        yield started


@pytest.fixture(scope="module", params=DRIVERS)
def ports(request, cluster):
    guest = cluster.guests[0]
    guest.run(["cxvm-driver", request.param], timeout=300)
    shell = Shell(guest)
    found = {name: Port(cluster, name, port.netdev, shell)
             for name, port in roce.ports(guest).items()}
    for port in found.values():
        port.ours = request.param != "stock"
        port.peer = found[NEW_MLX5 if port.name == OLD_MLX5 else OLD_MLX5]
        port.change("ip link set $dev up")
    yield found
    guest.run("cxvm-driver none", timeout=300)


@pytest.fixture
def port(request, ports):
    """Each test finds the port as it was at first."""
    chosen = ports[request.param]
    yield chosen
    chosen.fault("clear")
    chosen.wire("switch auto auto")
    chosen.attempt("ethtool --set-fec $dev encoding auto")
    supported = chosen.shown()["Supported link modes"].split()
    chosen.change("dcb pfc set dev $dev prio-pfc all:off; "
                  "ethtool -A $dev rx on tx on; ethtool -s $dev autoneg on "
                  f"advertise {' on '.join(supported)} on")
    chosen.assert_no_complaint()


@each_card
def test_traffic_by_priority(port):
    size = FRAME + FCS
    mac = port.group("eth-mac") if port.ours or not port.mlx4 else None
    with port.counting(rx_prio3_packets=5, rx_prio3_bytes=5 * size,
                       rx_prio6_packets=2, rx_prio4_packets=0,
                       tx_prio5_packets=4, tx_prio5_bytes=4 * size,
                       tx_prio3_packets=0, rx_packets_phy=7,
                       rx_bytes_phy=7 * size, tx_bytes_phy=4 * size):
        port.peer.send(port, 5, priority=3)
        port.peer.send(port, 2, priority=6)
        port.send(port.peer, 4, priority=5)
    if mac:
        grown = {name: value - mac[name]
                 for name, value in port.group("eth-mac").items()
                 if value != mac[name]}
        assert grown == {
            "FramesReceivedOK": 7, "OctetsReceivedOK": 7 * size,
            "FramesTransmittedOK": 4, "OctetsTransmittedOK": 4 * size}


@on_new_mlx5
def test_traffic_by_dscp_and_size(port):
    def sizes():
        return {(bar["low"], bar["high"]): bar["val"]
                for bar in port.group("rmon")["rx-pktsNtoM"]}

    before = sizes()
    port.change("dcb app add dev $dev dscp-prio 10:4")
    with port.counting(rx_prio4_packets=3, rx_128_to_255_bytes_phy=3,
                       rx_64_bytes_phy=0):
        port.peer.send(port, 3, dscp=10)
    port.change("dcb app flush dev $dev dscp-prio")
    assert sizes() == before | {(128, 255): before[128, 255] + 3}


@each_card
def test_a_lossless_priority_pauses_and_another_discards(port):
    speed = SPEEDS[port.name][-1]
    by_priority = {} if port.mlx4 else {
        "rx_prio3_discards": 0, "rx_prio2_discards": 4, "rx_pause_ctrl_phy": 2}
    if port.name == NEW_MLX5:
        by_priority |= {"rx_prio2_buf_discard": 4, "rx_prio2_marked": 0}
    port.change("dcb pfc set dev $dev prio-pfc all:off 3:on")
    with port.counting(
            rx_prio3_pause=2, rx_prio3_pause_transition=1,
            rx_prio3_pause_duration=50000 * 512 // speed, tx_prio3_pause=3,
            tx_prio3_pause_duration=3 * (0xffff * 512 // speed),
            rx_prio3_packets=6, rx_prio2_packets=2, rx_discards_phy=4,
            **by_priority):
        for event in ("pause 3 50000", "pause 3 0", "congest 3 3",
                      "congest 2 4"):
            port.wire(event)
        port.peer.send(port, 6, priority=3)
        port.peer.send(port, 6, priority=2)


@each_card
def test_plain_pause_frames(port):
    def standard():
        [shown] = port.json("ethtool --json -I -a $dev")
        return shown["statistics"]

    before = standard() if port.ours or not port.mlx4 else None
    with port.counting(rx_global_pause=1, tx_global_pause=2, rx_discards_phy=0,
                       rx_global_pause_duration=40000 * 512
                       // SPEEDS[port.name][-1]):
        port.wire("pause all 40000")
        port.wire("congest 0 2")
        port.peer.send(port, 2)
    if before:
        assert standard() == {
            "rx_pause_frames": before["rx_pause_frames"] + 1,
            "tx_pause_frames": before["tx_pause_frames"] + 2}


@each_card
def test_frames_that_find_no_buffer(port, request):
    def taken_and_lost():
        return (int(port.run("cat $net/statistics/rx_packets")),
                port.counters()[port.name_of("rx_out_of_buffer")])

    # So small a ring that even a slow sender fills it between two polls.
    ring = port.shown("-g")["RX"]
    request.addfinalizer(lambda: port.change(f"ethtool -G $dev rx {ring}"))
    port.change("ethtool -G $dev rx 256")
    frames, before = 3000, taken_and_lost()
    # NAPI then runs by this timer alone.
    port.run("echo 2000000000 >$net/gro_flush_timeout; "
             "echo 9 >$net/napi_defer_hard_irqs")
    port.peer.send(port, frames)
    port.run("echo 0 | tee $net/{gro_flush_timeout,napi_defer_hard_irqs}")
    settles(lambda: sum(taken_and_lost()) - sum(before), frames)
    assert taken_and_lost()[1] > before[1]


@each_card
def test_bad_frames(port):
    symbols = {} if port.mlx4 else {"rx_symbol_err_phy": 2,
                                    "rx_pcs_symbol_err_phy": 2}
    with port.counting(rx_crc_errors_phy=2, rx_packets_phy=3, **symbols):
        port.wire("noise 20 2")
        port.peer.send(port, 5)
    if symbols:
        assert port.group("eth-phy") == {
            "SymbolErrorDuringCarrier": port.counters()["rx_symbol_err_phy"]}


@each_mlx5
def test_link_down_events(port):
    with port.counting(link_down_events_phy=2):
        for state in ["down", "up"] * 2:
            port.emulator.control(f"link {port.number} 1 {state}")
    assert int(port.shown("-I")["Link Down Events"]) == (
        port.counters()["link_down_events_phy"])


@pytest.mark.parametrize("port, encoding, bits", [
    (NEW_MLX5, "rs", 5), (OLD_MLX5, "baser", 1)], indirect=["port"])
def test_fec_counters(port, encoding, bits):
    def totals():
        [shown] = port.json("ethtool --json -I --show-fec $dev")
        return [shown["statistics"][name]["total"] for name in
                ("corrected_blocks", "uncorrectable_blocks", "corrected_bits")]

    port.change(f"ethtool --set-fec $dev encoding {encoding}")
    before = totals()
    with port.counting(rx_corrected_bits_phy=3 * bits, rx_packets_phy=3,
                       rx_err_lane_0_phy=3 * bits, rx_err_lane_1_phy=0):
        for event, frames in (f"noise {bits} 3", 3), ("noise 30 1", 1):
            port.wire(event)
            port.peer.send(port, frames)
    assert [a - b for a, b in zip(totals(), before)] == [3, 1, 3 * bits]


@only_ours
@each_card
def test_earlier_names_are_kept(port):
    names = re.findall(r"(?m)^ +(\w+):", port.run("ethtool -S $dev"))
    assert len(names) == len(set(names))
    assert {*BOTH_HAD, *(MLX4_HAD if port.mlx4 else MLX5_HAD)} <= set(names)


def speeds(modes):
    return sorted({int(speed) for speed in re.findall(r"(\d+)base", modes)})


@each_card
def test_modes_and_ports_are_listed(port):
    shown = port.shown()
    assert speeds(shown["Supported link modes"]) == SPEEDS[port.name]
    assert speeds(shown["Advertised link modes"]) == SPEEDS[port.name]
    assert shown["Auto-negotiation"] == "on"
    assert ("Backplane" if port.name == NEW_MLX5 else "FIBRE") in (
        shown["Supported ports"])
    assert port.name == OLD_MLX5 or shown["Port"] == "Direct Attach Copper"


@each_card
def test_speed_is_forced_or_negotiated(port):
    port.run("ethtool -s $dev speed 1000 autoneg off")
    port.runs_at(1000)
    assert port.link("forced") == (1,)
    assert port.shown()["Auto-negotiation"] == "off"

    port.run("ethtool -s $dev speed 10000 autoneg on")
    port.runs_at(10000)
    assert port.link("forced") == (0,)
    assert speeds(port.shown()["Advertised link modes"]) == [10000]
    with port.counting(rx_packets_phy=2):
        port.peer.send(port, 2)

    assert port.refuses("ethtool -s $dev speed 400000 autoneg off")
    port.runs_at(10000)
    port.wire("switch 1000 auto")
    port.runs_at(0)


@on_new_mlx5
def test_a_switch_that_forces_fec(port):
    assert set(port.shown()["Supported FEC modes"].split()) == {
        "None", "RS", "BASER", "LLRS"}
    port.change("ethtool --set-fec $dev encoding llrs")
    assert port.link("fec") == ("llrs",)

    port.wire("switch 25000 baser")
    port.runs_at(0)
    port.run("ethtool --set-fec $dev encoding baser")
    port.runs_at(25000)
    [shown] = port.json("ethtool --json --show-fec $dev")
    assert (shown["config"], shown["active"]) == (["BaseR"], ["BaseR"])
    assert port.refuses("ethtool --set-fec $dev encoding rs off")


@pytest.mark.parametrize("port", [MLX4, NEW_MLX5], indirect=True)
def test_the_light_blinks(port):
    job = port.guest.start(["ethtool", "-p", port.netdev, "2"])
    settles(lambda: port.link("beacon"), (1,))
    job.wait()
    assert port.link("beacon") == (0,)


def limit(port, **kbps):
    """dcb hands on in bytes a second what the kernel reads as kb/s."""
    rates = " ".join(f"{name[2:]}:{rate}bps" for name, rate in kbps.items())
    return f"dcb maxrate set dev {port.netdev} tc-maxrate all:0 {rates}"


@each_card
def test_maxrate(port):
    port.run(limit(port, tc1=2_500_000, tc4=30_000_000))
    port.run("dcb ets set dev $dev tc-tsa all:strict")
    assert port.link("class_limits") == ([0, 2500, 0, 0, 30000, 0, 0, 0],)
    assert port.json("dcb -j maxrate show dev $dev")["tc_maxrate"] == [
        0, 2_500_000, 0, 0, 30_000_000, 0, 0, 0]
    port.run(limit(port))
    assert port.link("class_limits") == ([0] * 8,)


TWO_BUFFERS = ("dcb buffer set dev $dev prio-buffer all:0 3:1 "
               "buffer-size all:0 0:65536 1:131072")
ONE_BUFFER = ("dcb buffer set dev $dev prio-buffer all:0 "
              "buffer-size all:0 0:262144")


def buffers(port):
    shown = port.json("dcb -j buffer show dev $dev")
    return shown["prio_buffer"], shown["buffer_size"][:3]


@each_mlx5
def test_buffers(port):
    port.change("dcb pfc set dev $dev prio-pfc all:off 3:on")
    # Stock takes the sizes and the priorities only one at a time.
    port.run("dcb buffer set dev $dev buffer-size all:0 0:65536 1:131072")
    port.run(TWO_BUFFERS)
    wanted = [0, 0, 0, 1, 0, 0, 0, 0], [65536, 131072, 0]
    assert buffers(port) == wanted
    assert port.status()["lossless_buffers"] == [1]

    for sizes in "1:4096", "0:4000000":
        assert port.refuses(f"dcb buffer set dev $dev buffer-size {sizes}")
    assert buffers(port) == wanted
    if port.ours:
        port.change("dcb pfc set dev $dev prio-pfc all:off 2:on")
        assert port.status()["lossless_buffers"] == [0]
    port.run(ONE_BUFFER)


FIRMWARE_DCBX = Path(__file__).with_name("firmware_dcbx.py")


def dcbx_is_the_hosts(port):
    return "host" in port.run("dcb dcbx show dev $dev")


@each_card
def test_dcbx_mode(port):
    if port.name != NEW_MLX5:
        assert dcbx_is_the_hosts(port)
        assert port.refuses("dcb dcbx set dev $dev lld-managed ieee")
        return
    assert not dcbx_is_the_hosts(port)
    port.run("dcb dcbx set dev $dev host ieee")
    assert dcbx_is_the_hosts(port)
    port.guest.run(["python3", "-S", FIRMWARE_DCBX, port.netdev])
    assert not dcbx_is_the_hosts(port)


@on_new_mlx5
def test_temperatures(port):
    def read(files):
        return port.run(f"cat {port.path}/hwmon/*/{{{files}}}").split()

    for degrees in 91, 52:
        port.emulator.control(f"heat {port.number} {degrees}")
    assert read("name,temp1_{label,input,highest,crit},temp2_{label,input}"
                ) == "mlx5 asic 52000 91000 105000 sensor64 60000".split()
    if port.ours:
        port.emulator.control(f"heat {port.number} -5")
        port.run(f"echo 1 | tee {port.path}/hwmon/*/temp1_reset_history")
        assert read("temp1_input,temp1_highest") == ["-5000"] * 2


@pytest.mark.parametrize("port", [MLX4], indirect=True)
def test_mlx4_logs_heat_and_bad_cables(port):
    for event, said in (("0x1b,subtype=0", "emperature"),
                        ("0x3e,subtype=1", "(faulty|Bad) cable"),
                        ("0x3e,subtype=2", "nsupported cable")):
        port.fault(f"event={event}")
        settles(lambda: bool(re.search(said, port.run("dmesg | tail -n 4"))),
                True)
    port.run("dmesg -C")


@only_ours
@pytest.mark.parametrize("port, fault, change", [
    (MLX4, "ACCESS_REG,nth=4", "ethtool -s $dev speed 1000 autoneg off"),
    (MLX4, "INIT_PORT", "ethtool -s $dev speed 1000 autoneg off"),
    (NEW_MLX5, "ACCESS_REG,register=0x5004,op_mod=0",
     "ethtool -s $dev speed 1000 autoneg off"),
    (NEW_MLX5, "ACCESS_REG,register=0x5023,op_mod=0",
     "ethtool --set-fec $dev encoding llrs"),
    (NEW_MLX5, "ACCESS_REG,register=0x500b,op_mod=0", TWO_BUFFERS),
], indirect=["port"])
def test_a_refused_change_leaves_the_old_settings(port, fault, change):
    def state():
        return (port.link("speed", "fec", "forced"),
                port.mlx4 or buffers(port), port.shown()["Link detected"])

    before = state()
    port.fault(f"fail={fault},status=3")
    assert port.refuses(change)
    assert port.fired("fail")
    settles(state, before)


@only_ours
@pytest.mark.parametrize("port", [MLX4, NEW_MLX5], indirect=True)
def test_settings_outlast_a_reset(port):
    def state():
        return (port.link("speed", "fec", "forced", "class_limits"),
                dcbx_is_the_hosts(port), port.mlx4 or buffers(port),
                port.status().get("lossless_buffers"))

    port.run("ethtool -s $dev speed 10000 autoneg off && "
             + limit(port, tc2=700_000))
    if not port.mlx4:
        port.run("ethtool --set-fec $dev encoding baser && "
                 "dcb dcbx set dev $dev host ieee && "
                 f"dcb pfc set dev $dev prio-pfc 3:on && {TWO_BUFFERS}")
    port.runs_at(10000)
    before, resets = state(), port.resets()
    with port.recovering():
        port.fault("fatal")
    assert port.resets() > resets
    port.runs_at(10000)
    assert state() == before
    port.run(limit(port))
    port.attempt(f"dcb dcbx set dev $dev lld-managed ieee; {ONE_BUFFER}")
