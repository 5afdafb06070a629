# SPDX-License-Identifier: GPL-2.0
"""Three guests under the real OpenSM, seen through the usual diagnostics."""
import json
import re
import signal
from contextlib import contextmanager

import pytest

from cxvmlib import Card, Cluster
from lib.guest.capture import tshark
from lib.guest.workloads import DRIVERS, nodes, on_each, until

CARDS = [Card("cx5-ib"), Card("cx3-ib", ["port2.plugged=no"]), Card("cx7-ib")]
DEVICES = ["mlx5_0", "mlx4_0", "mlx5_0"]
# Gb/s as ibstat gives it, and a lane's rate as iblinkinfo does.
RATES = [("100", "25.78125"), ("56", "14.0625"), ("400", "106.25")]
MLX5, MLX4, THIRD = NODES = range(3)
IS_SM, HAS_CM = 1 << 1, 1 << 16
PATIENCE = 60

each_family = pytest.mark.parametrize("node", [MLX5, MLX4],
                                      ids=["mlx5", "mlx4"])
# The subnet manager's own link must stay, so mlx5 is the third guest here.
each_client = pytest.mark.parametrize("node", [THIRD, MLX4],
                                      ids=["mlx5", "mlx4"])


def fields(text):
    """Reads "Name:....value" and "Name: value" lines."""
    return dict(re.findall(r"^\s*(\w[\w ]*):[. ]*(.*)$", text, re.MULTILINE))


class Subnet:
    def __init__(self, cluster, capture):
        self.cluster, self.guests = cluster, cluster.guests
        self.capture = capture
        self.manager = None

    def run(self, node, command, **options):
        return self.guests[node].run(command, **options).stdout

    def until(self, node, condition):
        """Waits for a shell condition, in which $port is the sysfs folder."""
        self.run(node, f"port={self.sysfs(node)}; {until(condition)}",
                 timeout=PATIENCE)

    def sysfs(self, node):
        return f"/sys/class/infiniband/{DEVICES[node]}/ports/1"

    def read(self, node, name):
        return self.run(node, f"cat {self.sysfs(node)}/{name}").strip()

    def port(self, node):
        """The port as the emulator knows it."""
        cards = self.cluster.emulator.control("status")["cards"]
        return cards[node]["ports"][0]

    def lid(self, node):
        return self.port(node)["lid"]

    def ibstat(self, node):
        return fields(self.run(node, f"ibstat {DEVICES[node]} 1"))

    def counters(self, node, asker, option="-x"):
        text = self.run(asker, f"perfquery {option} {self.lid(node)} 1")
        return {name: int(value, 0) for name, value in fields(text).items()}

    def stop_manager(self):
        if self.manager:
            self.manager.kill(signal.SIGTERM)
            self.manager.wait()

    def start_manager(self, node, options="", lids=""):
        self.stop_manager()
        self.run(node, f"mkdir -p /run/sm; printf '{lids}' >/run/sm/guid2lid; "
                 f"printf '{options}' >/run/sm/options")
        self.partition(node, "Default=0x7fff: ALL=full;")
        # With no periodic sweep, only a trap tells it of a change.
        self.manager = self.guests[node].start(
            "cd /run/sm; OSM_CACHE_DIR=. OSM_TMP_DIR=. exec opensm -F options "
            "--sweep 0 --timeout 2000 -f /run/sm/log -P partitions")
        self.manager.wait_for_output("Entering MASTER state", PATIENCE)
        for each in NODES:
            self.until(each, "grep -q ACTIVE $port/state")

    def partition(self, node, rules):
        self.run(node, f"echo '{rules}' >/run/sm/partitions")

    @contextmanager
    def events(self, node):
        watcher = self.guests[node].start(["ibv_asyncwatch"])
        watcher.wait_for_output("async event FD", PATIENCE)
        try:
            yield watcher
        finally:
            watcher.kill()

    def pingpong(self, options, check=True):
        """Between the two guests that are not the first manager."""
        command = f"ibv_rc_pingpong -e {options}"
        server = self.guests[MLX4].start(command)
        self.guests[MLX4].wait_listening(18515)
        self.run(THIRD, f"{command} {self.guests[MLX4].address}",
                 check=check)
        server.wait(check=check)

    def ibping(self, client, server):
        """Returns how many of three pings were answered."""
        listener = self.guests[server].start("exec stdbuf -oL ibping -S -d")
        listener.wait_for_output("starting to serve", PATIENCE)
        text = self.run(client, f"ibping -f -c 3 -t 700 {self.lid(server)}",
                        check=False)
        listener.kill()
        listener.wait(check=False)
        return int(re.search(r"3 packets transmitted, (\d)", text)[1])


@pytest.fixture(scope="module", params=DRIVERS)
def subnet(request, tmp_path_factory):
    capture = tmp_path_factory.mktemp("subnet") / "fabric.pcap"
    with Cluster(nodes(CARDS, request.param), wait_for_sm=True,
                 capture=capture) as cluster:
        subnet = Subnet(cluster, capture)
        subnet.unmanaged = [subnet.ibstat(node) for node in NODES]
        subnet.start_manager(MLX5)
        yield subnet
        subnet.stop_manager()
        on_each(cluster.guests, "cxvm-driver none")


def test_ports_wait_for_the_manager(subnet):
    assert [(port["State"], port["Physical state"], port["SM lid"])
            for port in subnet.unmanaged] == [
        ("Initializing", "LinkUp", "0")] * 3


def test_ibstat(subnet):
    assert len({subnet.lid(node) for node in NODES} - {0}) == 3
    for node in NODES:
        seen = subnet.ibstat(node)
        assert (seen["State"], seen["Rate"]) == ("Active", RATES[node][0])
        assert seen["Port GUID"] == subnet.port(node)["guid"]
        assert int(seen["Base lid"]) == subnet.lid(node)
        assert int(seen["SM lid"]) == subnet.lid(MLX5)


def test_capabilities_that_software_sets_reach_the_wire(subnet):
    for node in NODES:
        info = fields(subnet.run(THIRD, f"smpquery pi {subnet.lid(node)} 1"))
        assert int(info["CapMask"], 16) & (IS_SM | HAS_CM) == (
            HAS_CM | (IS_SM if node == MLX5 else 0))


@each_family
def test_ibnetdiscover(subnet, node):
    text = subnet.run(node, "ibnetdiscover --ports")
    found = re.findall(r"^CA +(\d+) +1 (0x\w+) 4x .* - SW", text, re.MULTILINE)
    assert sorted(found) == sorted(
        (str(port["lid"]), port["guid"]) for port in map(subnet.port, NODES))


@each_family
def test_iblinkinfo(subnet, node):
    text = subnet.run(node, "iblinkinfo --switches-only")
    found = re.findall(r"4X +([\d.]+) Gbps +Active/ +LinkUp\)==> +(\d+)", text)
    assert found == [(RATES[each][1], str(subnet.lid(each))) for each in NODES]
    assert text.count("Down/ Polling") == 1


@each_family
def test_saquery(subnet, node):
    guids = re.findall(r"port_guid\.+(\w+)", subnet.run(node, "saquery NR"))
    assert len(guids) == 4
    assert {subnet.port(each)["guid"] for each in NODES} < set(guids)

    source, target = subnet.lid(node), subnet.lid(THIRD)
    path = subnet.run(node, f"saquery --src-to-dst {source}:{target}")
    assert re.search(rf"dlid\.+{target}\s+slid\.+{source}\s", path), path


@pytest.mark.parametrize("client, server", [(MLX5, MLX4), (MLX4, THIRD)])
def test_ibping(subnet, client, server):
    assert subnet.ibping(client, server) == 3


def test_counters_match_the_traffic(subnet):
    rounds, size, mtu = 50, 8192, 1024
    packets = rounds * size // mtu
    # A packet adds an LRH, a BTH and an ICRC; an acknowledgement has an AETH
    # for its payload, and a management datagram a DETH and 256 bytes.
    data, acknowledgement, datagram = mtu + 24, 28, 288

    before = {node: subnet.counters(node, MLX5) for node in (MLX4, THIRD)}
    subnet.pingpong(f"-n {rounds} -s {size} -m {mtu}")

    for node, old in before.items():
        new = subnet.counters(node, MLX5)
        for way in "Xmit", "Rcv":
            count = new[f"Port{way}Pkts"] - old[f"Port{way}Pkts"]
            octets = 4 * (new[f"Port{way}Data"] - old[f"Port{way}Data"])
            assert rounds <= count - packets <= packets + 10
            rest = octets - packets * data
            assert 0 <= rest - (count - packets) * acknowledgement <= (
                10 * datagram)


@each_client
def test_sysfs_counters_are_the_ports(subnet, node):
    names = "xmit_packets", "xmit_data", "rcv_packets", "rcv_data"
    seen = [int(subnet.read(node, f"counters/port_{name}")) for name in names]
    port = subnet.port(node)
    assert seen == [port["sent_packets"], port["sent_bytes"] // 4,
                    port["received_packets"], port["received_bytes"] // 4]


@each_client
def test_rdma_tool_shows_the_special_qps_and_counters(subnet, node):
    qps = json.loads(subnet.run(node, "rdma -j resource show qp"))
    assert {(qp["type"], qp["state"]) for qp in qps} >= {
        ("SMI", "RTS"), ("GSI", "RTS")}

    names = subnet.run(node, f"ls {subnet.sysfs(node)}/hw_counters").split()
    [shown] = json.loads(subnet.run(
        node, f"rdma -j statistic show link {DEVICES[node]}/1"))
    assert len(names) > 1 and set(names) - set(shown) == {"lifespan"}


def test_hardware_counters_see_a_loss(subnet):
    def gaps():
        return [int(subnet.read(MLX4, "hw_counters/rq_num_oos")),
                int(subnet.read(THIRD, "hw_counters/out_of_sequence"))]

    assert gaps() == [0, 0]
    subnet.cluster.emulator.control("fault drop=4")
    try:
        # If the last acknowledgement is lost, its sender has left by the
        # time of the retry, and the other side fails.
        subnet.pingpong("-n 1 -s 524288 -m 1024", check=False)
    finally:
        subnet.cluster.emulator.control("fault drop=0")
    assert min(gaps()) > 0


@each_client
def test_a_new_description_is_trapped(subnet, node):
    subnet.run(node, f"echo -n renamed{node} "
               f">/sys/class/infiniband/{DEVICES[node]}/node_desc")
    subnet.until(MLX5, f"saquery NR {subnet.lid(node)} | grep renamed{node}")


@each_client
def test_a_pulled_link_goes_down_and_returns(subnet, node):
    lid = subnet.lid(node)
    downed = subnet.counters(node, MLX5, "")["LinkDownedCounter"]
    with subnet.events(node) as watcher:
        subnet.cluster.emulator.control(f"link {node} 1 down")
        watcher.wait_for_output("IBV_EVENT_PORT_ERR", PATIENCE)
        seen = subnet.ibstat(node)
        assert (seen["State"], seen["Physical state"]) == ("Down", "Polling")
        subnet.until(MLX5, "[ $(saquery NR | grep -c port_guid) = 3 ]")

        subnet.cluster.emulator.control(f"link {node} 1 up")
        watcher.wait_for_output("IBV_EVENT_PORT_ACTIVE", PATIENCE)
    assert subnet.ibstat(node)["Base lid"] == str(lid)
    assert subnet.counters(node, MLX5, "")["LinkDownedCounter"] == downed + 1


def test_pkeys_are_announced_and_enforced(subnet):
    subnet.partition(MLX5, "Default=0x7fff: ALL=limited, SELF=full;\n"
                     "Blue=0x0123: ALL=full;")
    with subnet.events(MLX4) as first, subnet.events(THIRD) as second:
        subnet.manager.kill(signal.SIGHUP)
        first.wait_for_output("IBV_EVENT_PKEY_CHANGE", PATIENCE)
        second.wait_for_output("IBV_EVENT_PKEY_CHANGE", PATIENCE)
    for node in MLX4, THIRD:
        subnet.until(node, '[ "$(cat $port/pkeys/[012] | xargs)" = '
                     '"0x7fff 0x8123 0x0000" ]')

    # Limited members reach the full one, but not each other.
    for client, server in (MLX4, THIRD), (THIRD, MLX4):
        assert subnet.ibping(client, MLX5) == 3
        assert subnet.ibping(client, server) == 0
        seen = fields(subnet.run(server, "ibv_devinfo -v -i 1"))
        assert int(seen["bad_pkey_cntr"], 16) >= 3


def test_a_new_manager_on_mlx4_renumbers_the_subnet(subnet):
    lids = "".join(f"{subnet.port(node)['guid']} {lid:#06x} {lid:#06x}\\n\\n"
                   for node, lid in enumerate([0x120, 0x121, 0x122]))
    with subnet.events(MLX4) as first, subnet.events(THIRD) as second:
        subnet.start_manager(MLX4, lids=lids)
        for watcher in first, second:
            for event in "LID_CHANGE", "CLIENT_REREGISTER":
                watcher.wait_for_output(f"IBV_EVENT_{event}", PATIENCE)

    for node in NODES:
        subnet.until(node, f"grep -qx {0x120 + node:#x} $port/lid")
        assert subnet.ibstat(node)["SM lid"] == str(0x121)
    subnet.until(THIRD, "[ $(saquery NR | grep -c port_guid) = 4 ]")


def test_a_new_prefix_reaches_the_gid_tables(subnet):
    # The kernel keeps the GID event to itself, and rereads the table on it.
    # It would also do so if it were asked to register again.
    subnet.start_manager(MLX5, options="no_clients_rereg TRUE\\n"
                         "subnet_prefix 0xfec0000000000007\\n")
    for node in NODES:
        subnet.until(node, "grep -q ^fec0:0000:0000:0007: $port/gids/0")


def test_the_capture_decodes(subnet):
    subnet.cluster.emulator.control("status")
    assert len(tshark(subnet.capture, "infiniband.mad.mgmtclass == 0x81")) > 20
    assert tshark(subnet.capture, "_ws.malformed || !infiniband") == []
