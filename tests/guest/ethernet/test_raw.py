# SPDX-License-Identifier: GPL-2.0
"""Raw-packet QPs, flows and RSS tables between two guests."""
import re

import pytest

from cxvmlib import Cluster
from lib.guest import roce, verbs
from lib.guest.workloads import until

MLX4, *MLX5 = roce.CARDS
FRAMES = 200


def mac(port):
    return port.guest.run(
        f"cat /sys/class/net/{port.netdev}/address").stdout.strip()


def counter(port):
    return f"/sys/class/net/{port.netdev}/statistics/rx_packets"


def received(port):
    return int(port.guest.run(["cat", counter(port)]).stdout)


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def ports(request):
    with Cluster([verbs.node(request.param, roce.CARDS)] * 2) as cluster:
        yield [roce.bring_up(guest) for guest in cluster.guests]


@pytest.mark.parametrize("card", roce.CARDS)
def test_raw_qps(programs, ports, card):
    verbs.run_between(programs, ports[0][card], ports[1][card], ["raw"])


@pytest.mark.parametrize("card", MLX5)
def test_steering(programs, ports, card):
    """The frames are an mlx4 card's, whose own flows match less."""
    verbs.run_between(programs, ports[0][MLX4], ports[1][card],
                      ["mac-flow", "steering"])


def test_the_netdev_outlasts_a_table_that_stays_the_root(programs):
    """The first flow's table becomes the root, and firmware refuses to make
    the netdev's the root again. Later flows need that table's place."""
    nodes = [verbs.node("connectx", [card]) for card in (MLX4, "cx6dx-eth")]
    with Cluster(nodes) as cluster:
        near, far = (roce.bring_up(guest) for guest in cluster.guests)
        cluster.emulator.fault("fail=SET_FLOW_TABLE_ROOT,nth=2,card=1")
        verbs.run_between(programs, near[MLX4], far["cx6dx-eth"], ["steering"])
        assert cluster.emulator.fired("fail", 1) == 1


@pytest.mark.parametrize("card", ["cx4lx-eth", "cx6dx-eth"])
def test_groups_that_no_netdev_joined(programs, ports, card):
    """A virtual function is sent only the groups that its netdev asks for."""
    verbs.run_between(programs, ports[0][MLX4], ports[1][card],
                      ["group-flow", "leftovers"])


def test_passing_frames_on_needs_newer_firmware(programs, ports):
    ends = ports[0][MLX4], ports[1]["cx6dx-eth"]
    verbs.run_between(programs, *ends, ["pass-on"])
    job = verbs.start_between(programs, ends[0], ports[1]["cx4lx-eth"],
                              ["pass-on"])
    assert "Operation not supported" in job.wait(check=False).stdout


@pytest.mark.parametrize("ports", ["connectx"], indirect=True)
def test_flows_on_mlx4(programs, ports):
    """With its default parameters, stock has none."""
    verbs.run_between(programs, ports[0][MLX5[0]], ports[1][MLX4],
                      ["mac-flow", "group-flow"])


@pytest.mark.parametrize("ports", ["connectx"], indirect=True)
@pytest.mark.parametrize("card", roce.CARDS[:2])
def test_a_wq_needs_the_right_too(programs, ports, card):
    """Stock gives one to anybody."""
    verbs.run_alone(programs, ports[0][card], ["wq-rights"])


@pytest.mark.parametrize("ports, card", [
    ("stock", "cx6dx-eth"), ("connectx", "cx6dx-eth"), ("connectx", MLX4)],
    indirect=["ports"])
def test_perftest_sends(ports, card):
    """It will not run on a device without flows, as stock mlx4's is."""
    near, far = ports[0][card], ports[1][card]
    before = received(far)
    near.guest.run(["raw_ethernet_bw", "--client", "-F", "-d", near.device,
                    "-n", FRAMES, "-B", mac(near), "-E", mac(far)])
    far.guest.run(until(f"[ $(cat {counter(far)}) -ge {before + FRAMES} ]"))


def test_perftest_converses(ports):
    near, far = (end["cx6dx-eth"] for end in ports)

    def command(end, role, peer):
        return ["raw_ethernet_lat", role, "-F", "-d", end.device,
                "-n", FRAMES, "-B", mac(end), "-E", mac(peer)]

    server = far.guest.start(command(far, "--server", near), tty=True)
    server.wait_for_output("#bytes")
    text = near.guest.run(command(near, "--client", far)).stdout
    assert re.search(rf"^ *\d+ +{FRAMES} ", text, re.MULTILINE), text
    server.wait()


def test_perftest_makes_flows(ports):
    near, far = (end["cx6dx-eth"] for end in ports)
    text = near.guest.run(
        ["raw_ethernet_fs_rate", "--server", "-F", "-d", near.device,
         "-n", FRAMES, "-B", mac(near), "-E", mac(far), "-J", "198.18.0.1",
         "-j", "198.18.0.2", "-K", 5000, "-k", 4000]).stdout
    assert re.search(rf"^ *{FRAMES} ", text, re.MULTILINE), text
