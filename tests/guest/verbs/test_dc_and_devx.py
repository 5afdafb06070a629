# SPDX-License-Identifier: GPL-2.0
"""DC and DEVX between two guests: our own cases, perftest, pyverbs and UCX.

A test that fails between two stock drivers is the emulator's fault.
"""
import re

import pytest

from lib.compare import pyverbs
from lib.guest import direct, roce, traffic, verbs

UCX_PORT = 13337
COMPLAINT = re.compile("UCX +(?:ERROR|WARN).*")
ITERATIONS = 30
UCX_RUNS = {"tag": "tag_bw -s 20000", "put": "ucp_put_bw -s 4096",
            "get": "ucp_get -s 4096", "add": "ucp_fadd -s 8",
            "swap": "ucp_swap -s 8", "compare": "ucp_cswap -s 4"}
PYVERBS = [
    *(f"test_mlx5_dc.DCTest.test_dc_{name}"
      for name in ("send", "rdma_write", "atomic")),
    "test_mlx5_devx.Mlx5DevxRcTrafficTest.test_devx_rc_qp_send_imm_traffic",
    *(f"test_mlx5_mkey.Mlx5MkeyTest.test_{name}" for name in (
        "mkey_list", "mkey_list_new_api", "mkey_list_bad_flow",
        "mkey_interleaved", "mkey_interleaved_new_api",
        "mkey_remote_invalidate", "odp_mkey_list_new_api"))]

pytestmark = pytest.mark.parametrize("card", direct.CARDS)


def with_drivers(*pairs):
    return pytest.mark.parametrize("rig", pairs, indirect=True, ids="+".join)


each_pair = with_drivers(*direct.DRIVER_PAIRS)
each_driver = with_drivers(*direct.DRIVER_PAIRS[:2])


@pytest.fixture(scope="module")
def rig(request):
    with direct.rig(request.param) as rig:
        yield rig


@each_pair
def test_own_cases_between(rig, card):
    verbs.run_between(direct.programs(), *rig.ends(card), ["dc/pair", "gpu"])


@each_driver
def test_own_cases_alone(rig, card):
    verbs.run_alone(direct.programs(), rig.ends(card)[0], ["dc/solo", "devx"])


@each_pair
def test_dc_outlasts_loss(rig, card):
    emulator = rig.cluster.emulator
    before = emulator.control("status")["dropped_packets"]
    emulator.fault("drop=3")
    try:
        verbs.run_between(direct.programs(), *rig.ends(card),
                          ["dc/pair/send", "dc/pair/read", "gpu/dc"])
    finally:
        emulator.fault("drop=0")
    assert emulator.control("status")["dropped_packets"] > before


@each_pair
@pytest.mark.parametrize("verb", ["send", "write", "read", "atomic"])
def test_perftest(rig, card, verb):
    before = rig.count(card, "CREATE_DCT", guest=1)
    traffic.perftest(*rig.ends(card), verb, "bw", "-c", "DC", "-s", 8)
    assert rig.count(card, "CREATE_DCT", guest=1) > before


@each_driver
def test_pyverbs(rig, card):
    end = rig.ends(card)[0]
    gid = ["--gid", end.gid_index()] if isinstance(end, roce.Port) else []
    results = pyverbs.run_in(end.guest, *PYVERBS, "--dev", end.device, *gid)
    pyverbs.assert_none_failed(results)
    assert sorted(pyverbs.having("passed", results)) == sorted(PYVERBS)


def ucx_info(end, devx):
    """What UCX says of the device: its memory domain, then its transports."""
    text = end.guest.run(f"UCX_IB_MLX5_DEVX={devx} ucx_info -d").stdout
    assert not COMPLAINT.findall(text)
    domains = re.split("# (?:Memory domain|Connection manager): ", text)
    return [line for domain in domains if domain.startswith(f"{end.device}\n")
            for line in domain.splitlines()]


@with_drivers(direct.DRIVER_PAIRS[2])
@pytest.mark.parametrize("devx", "yn")
def test_ucx_finds_the_same(rig, card, devx):
    ours, stock = (ucx_info(end, devx) for end in rig.ends(card))
    assert ours == stock
    text = "\n".join(stock)
    assert {"rc_mlx5", "dc_mlx5", "ud_mlx5"} <= {
        *re.findall(r"Transport: (\w+)", text)}
    assert bool(re.search("atomic_fadd: 32, 64 bit", text)) == (devx == "y")


def requests_served(end):
    names = ("write", "read", "atomic")
    counts = end.guest.run(
        f"cd /sys/class/infiniband/{end.device}/ports/1/hw_counters && cat "
        + " ".join(f"rx_{name}_requests" for name in names)).stdout
    return dict(zip(names, map(int, counts.split())))


@each_pair
@pytest.mark.parametrize("devx", "yn")
@pytest.mark.parametrize("transport", ["rc", "dc"])
def test_ucx_perftest(rig, card, transport, devx):
    """UCX falls back on sends unasked, so the server's counters judge it."""
    client, server = rig.ends(card)
    batch = "".join(f"{name} -t {test}\n" for name, test in UCX_RUNS.items())

    def start(end, *arguments):
        # Without a terminal, it takes itself for a process of an MPI job.
        return end.guest.start(" ".join([
            f"printf '{batch}' >/tmp/batch &&",
            *direct.ucx_settings(end, transport, devx),
            f"ucx_perftest -b /tmp/batch -n {ITERATIONS} -w 2 -f -v",
            *arguments]), tty=True)

    before, umems = requests_served(server), rig.count(card, "CREATE_UMEM")
    serving = start(server)
    server.guest.wait_listening(UCX_PORT)
    output = start(client, server.guest.address).wait(300).stdout
    assert not COMPLAINT.findall(output + serving.wait().stdout)
    assert re.findall(rf"^(\w+),\s*{ITERATIONS},", output, re.MULTILINE) == [
        *UCX_RUNS]
    # Even without DEVX queues, each run registers one.
    umems = rig.count(card, "CREATE_UMEM") - umems
    assert (umems > len(UCX_RUNS)) == (devx == "y")
    served = {name: count - before[name]
              for name, count in requests_served(server).items()}
    assert min(served["write"], served["read"]) >= ITERATIONS
    # Without DEVX it learns of no masked atomics, and so uses no atomics.
    assert served["atomic"] >= 3 * ITERATIONS or devx == "n"
