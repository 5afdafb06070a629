# SPDX-License-Identifier: GPL-2.0
"""Timestamps on completions and frames, and the PTP clock."""
import re

import pytest

from cxvmlib import Cluster
from cxvmlib.spec import Card
from lib.guest import ethernet, roce, verbs
from lib.guest.function import Function
from lib.guest.shell import until

MLX4, MLX5 = CARDS = "cx3pro-eth", "cx6dx-eth"
PTP4L = ("ptp4l -2 -H -m -i {} --logSyncInterval -3 --logAnnounceInterval -2 "
         "--logMinDelayReqInterval -3 --tx_timestamp_timeout 5000 "
         "--announceReceiptTimeout 20 --summary_interval -3 "
         "--domainNumber {domain} --uds_address /tmp/ptp{domain} "
         "--uds_ro_address /tmp/ptpro{domain}")
# The emulator stamps a frame when it gets to it, which a busy host delays.
LOCKED_NS = 1e6

each_card = pytest.mark.parametrize("card", CARDS)
only_ours = pytest.mark.parametrize("cluster", ["connectx"], indirect=True)


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def cluster(request):
    cards = [Card(MLX4, ["caps.map_clock_to_user=1"]), MLX5]
    with Cluster([verbs.node(request.param, cards,
                             packages=["linuxptp"])] * 2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ports(cluster):
    return [roce.bring_up(guest) for guest in cluster.guests]


def phc(port, orders):
    return port.guest.run(f"phc_ctl -q {port.netdev} -- {orders}").stdout


def readings(text):
    return [*map(float, re.findall(r"clock time is ([\d.]+)", text))]


@each_card
def test_completions_are_stamped(programs, ports, card):
    phc(ports[0][card], "set")
    verbs.run_alone(programs, ports[0][card],
                    ["clock" if card == MLX5 else "clock/stamps"])


@each_card
def test_pingpong_with_stamps(ports, card):
    near, far = ports[0][card], ports[1][card]

    def command(end):
        return ["ibv_rc_pingpong", "-t", "-n", 20, "-d", end.device,
                "-g", end.gid_index()]

    server = far.guest.start(command(far))
    far.guest.wait_listening(18515)
    text = near.guest.run([*command(near), far.guest.address]).stdout
    server.wait()
    least, most = (int(re.findall(rf"{name} receive .* = (\d+)", text)[0])
                   for name in ("Min", "Max"))
    assert 0 < least <= most


@each_card
def test_ethtool_names_the_clock(ports, card):
    port = ports[0][card]
    text = port.guest.run(f"ethtool -T {port.netdev}").stdout
    assert {"hardware-transmit", "hardware-receive", "hardware-raw-clock",
            "on", "all"} <= {*text.split()}
    fields = ethernet.fields(text)
    index = (fields.get("PTP Hardware Clock")
             or fields["Hardware timestamp provider index"])
    port.guest.run(f"test -c /dev/ptp{index}")


@each_card
def test_the_clock_is_set_and_stepped(ports, card):
    first, second = readings(phc(ports[0][card], "set 1000 get adj 500 get"))
    assert 1000 <= first < 1100 and 1500 <= second < 1600


@each_card
def test_the_clock_follows_its_frequency(ports, card):
    """Against the guest's own, so that a slow host does not matter."""
    port = ports[0][card]
    text = port.guest.run(
        f"phc_ctl -q {port.netdev} -- freq 0 cmp wait 1 cmp "
        "freq 50000000 cmp wait 1 cmp freq 0").stdout
    taken = [(float(at), int(offset) / 1e9) for at, offset in re.findall(
        r"\[([\d.]+)\]: offset from CLOCK_REALTIME is\D*?(-?\d+)ns", text)]
    plain, fast = ((before[1] - after[1]) / (after[0] - before[0])
                   for before, after in (taken[:2], taken[2:]))
    assert fast - plain == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize("leads, follows", [CARDS, CARDS[::-1]])
def test_ptp4l_locks(ports, leads, follows):
    leader, follower = ports[0][leads], ports[1][follows]
    domain = CARDS.index(leads)
    phc(leader, "set freq 0")
    phc(follower, "set 1000 freq 20000")
    jobs = [end.guest.start(
        "exec " + PTP4L.format(end.netdev, domain=domain) + role, tty=True)
        for end, role in ((leader, " --serverOnly 1"), (follower, " -s"))]
    try:
        jobs[1].wait_for_output("UNCALIBRATED to SLAVE", ethernet.PATIENCE)
        until(lambda: sum(abs(int(offset)) < LOCKED_NS for offset in
                          re.findall(r"offset +(-?\d+) s2", jobs[1].stdout))
              >= 10)
    finally:
        for job in jobs:
            job.kill()


@only_ours
@each_card
def test_the_clock_outlasts_a_reset(cluster, ports, card):
    port, function = ports[0][card], Function(cluster, CARDS.index(card))
    phc(port, "set 5000")
    with function.recovering():
        function.fault("fatal")
    (after,) = readings(phc(port, "get"))
    assert 5000 < after < 5100
