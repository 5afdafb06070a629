# SPDX-License-Identifier: GPL-2.0
"""The reply to alloc_ucontext, in both ABIs, against the card's profile."""
import configparser
import errno
import struct

import pytest

from cxvmlib import Card, Cluster
from cxvmlib.spec import PROFILES
from lib.compare import devinfo
from lib.guest import verbs

UNWRITTEN = b"\xa5"
GUARD = 16 * UNWRITTEN
PAGE_SHIFT = 12
CACHE_LINE = 64

# rdma/mlx4-abi.h and rdma/mlx5-abi.h
REPLY = {
    "mlx4": dict(dev_caps="I", qp_tab_size="I", bf_reg_size="H",
                 bf_regs_per_page="H", cqe_size="I"),
    "mlx5": dict(
        qp_tab_size="I", bf_reg_size="I", tot_bfregs="I", cache_line_size="I",
        max_sq_desc_sz="H", max_rq_desc_sz="H", max_send_wqebb="I",
        max_recv_wr="I", max_srq_recv_wr="I", num_ports="H",
        flow_action_flags="H", comp_mask="I", response_length="I",
        cqe_version="B", cmds_supp_uhw="B", eth_min_inline="B",
        clock_info_versions="B", hca_core_clock_offset="Q", log_uar_size="I",
        num_uars_per_page="I", num_dyn_bfregs="I", dump_fill_mkey="I"),
}
MLX4_LARGE_CQE = 1
MLX5_DEVX, MLX5_4K_UAR, MLX5_DYN_UAR, MLX5_UHW_QUERY_DEVICE = 1, 1, 2, 1
MLX5_HAS_DUMP_FILL_MKEY, EMULATED_DUMP_FILL_MKEY = 2, 0x700
MLX5_HAS_CLOCK_OFFSET, MLX5_CLOCK_INFO_V1 = 1, 1
MLX5_HAS_ECE = 4

# The altered cards give each field a value that no other field has.
CARDS = [Card(name) for name in (*verbs.CARDS, "cib-ib")] + [
    Card("cx2-ib", ["caps.log_bf_reg_size=8", "caps.log_bf_regs_per_page=2",
                    "caps.log_max_qp=13"]),
    Card("cx4-ib", ["caps.log_max_qp=12", "caps.log_max_qp_sz=13",
                    "caps.log_max_srq_sz=11", "caps.max_wqe_sz_sq=768",
                    "caps.max_wqe_sz_rq=256", "caps.bf=0"]),
]
MLX5_CARD = "cx5-ib"
MLX4_CARD = "cx3-ib"


def profile_caps(name):
    profile = configparser.ConfigParser(interpolation=None)
    profile.read_string((PROFILES / f"{name}.card").read_text())
    base = profile["profile"].get("base")
    own = profile["caps"] if "caps" in profile else {}
    return (profile_caps(base) if base else {}) | dict(own)


def caps_of(card):
    """Of a value written "current/maximum", the maximum."""
    texts = profile_caps(card.name) | dict(
        text.removeprefix("caps.").split("=") for text in card.settings)
    return {key: int(text.split()[0].split("/")[-1], 0)
            for key, text in texts.items()
            if not key.startswith("device_memory.")}


def layout(family):
    return struct.Struct("=" + "".join(REPLY[family].values()))


def mlx5_request(flags=0, comp_mask=0, cqe_version=1, reserved=0):
    return struct.pack("=IIIIB3xIQ", 16, 4, flags, comp_mask, cqe_version,
                       reserved, MLX5_4K_UAR | MLX5_DYN_UAR)


def good_request(end):
    return mlx5_request() if end.family == "mlx5" else b""


@pytest.fixture(scope="module")
def ends():
    with Cluster([verbs.node("connectx", CARDS)]) as cluster:
        yield verbs.ends(cluster.guests[0])


@pytest.fixture(scope="module")
def attempt(programs):
    def run(end, *attempts):
        """Takes (room, request) pairs, and gives (errno, reply) pairs."""
        lines = end.guest.run([programs / "verbs-open", end.device, *(
            f"{room}:{request.hex()}" for room, request in attempts)]).stdout
        results = [(int(error), bytes.fromhex(reply))
                   for error, reply in map(str.split, lines.splitlines())]
        assert len(results) == len(attempts)
        assert all(reply.endswith(GUARD) for _, reply in results)
        return [(error, reply.removesuffix(GUARD)) for error, reply in results]
    return run


def whole_reply(attempt, end, request):
    shape = layout(end.family)
    [(error, reply)] = attempt(end, (shape.size, request))
    assert not error
    return dict(zip(REPLY[end.family], shape.unpack(reply)))


def mlx4_reply(caps):
    large = caps["flags"] >> 62 & 1
    return dict(dev_caps=MLX4_LARGE_CQE * large, cqe_size=32 << large,
                bf_regs_per_page=1 << caps["log_bf_regs_per_page"])


def mlx5_reply(caps):
    null_regions = caps.get("dump_fill_mkey", 0)
    clock = bool(caps.get("device_frequency_khz"))
    return dict.fromkeys(REPLY["mlx5"], 0) | dict(
        comp_mask=(MLX5_HAS_DUMP_FILL_MKEY * null_regions
                   | MLX5_HAS_CLOCK_OFFSET * clock
                   | MLX5_HAS_ECE * caps.get("ece_support", 0)),
        clock_info_versions=MLX5_CLOCK_INFO_V1 * clock,
        dump_fill_mkey=EMULATED_DUMP_FILL_MKEY * null_regions,
        cache_line_size=CACHE_LINE, num_ports=caps["num_ports"],
        max_sq_desc_sz=caps["max_wqe_sz_sq"],
        max_rq_desc_sz=caps["max_wqe_sz_rq"],
        max_send_wqebb=1 << caps["log_max_qp_sz"],
        max_recv_wr=1 << caps["log_max_qp_sz"],
        max_srq_recv_wr=1 << caps["log_max_srq_sz"],
        response_length=layout("mlx5").size, cqe_version=caps["cqe_version"],
        cmds_supp_uhw=MLX5_UHW_QUERY_DEVICE, log_uar_size=PAGE_SHIFT,
        num_uars_per_page=1)


@pytest.mark.parametrize("card", CARDS, ids=lambda card: card.name)
def test_reply_follows_the_profile(attempt, ends, card):
    end, caps = ends[card.name], caps_of(card)
    reply = whole_reply(attempt, end, good_request(end))
    wanted = (mlx5_reply if end.family == "mlx5" else mlx4_reply)(caps)
    wanted["bf_reg_size"] = caps["bf"] << caps["log_bf_reg_size"]
    # The driver chooses the table's size. Providers index it by QP number.
    table = wanted["qp_tab_size"] = reply["qp_tab_size"]
    assert reply == wanted

    shown = end.guest.run(["ibv_devinfo", "-v", "-d", end.device]).stdout
    max_qp = int(devinfo.parse(shown)[end.device]["max_qp"])
    assert table.bit_count() == 1
    assert table // 2 < max_qp <= table <= 1 << caps["log_max_qp"]


@pytest.mark.parametrize("card", (MLX4_CARD, MLX5_CARD))
def test_any_room_gets_only_what_fits(attempt, ends, card):
    end = ends[card]
    whole = whole_reply(attempt, end, good_request(end))
    shape = layout(end.family)
    rooms = range(0, shape.size + 24, 4)
    results = attempt(end, *((room, good_request(end)) for room in rooms))
    for room, (error, reply) in zip(rooms, results):
        if error:
            assert room < shape.size and error == errno.EINVAL
            continue
        if "response_length" in whole:
            whole["response_length"] = min(room, shape.size)
        assert reply[:shape.size] == shape.pack(*whole.values())[:room]
        assert set(reply[shape.size:]) <= {0, *UNWRITTEN}


def test_mlx5_cqe_version_is_the_lower_of_two(attempt, ends):
    assert [whole_reply(attempt, ends[MLX5_CARD],
                        mlx5_request(cqe_version=offered))["cqe_version"]
            for offered in (0, 1, 9)] == [0, 1, 1]


def test_mlx5_requests_of_every_length(attempt, ends):
    """An old request is a prefix of today's, and gets a fixed UAR."""
    padded = mlx5_request() + bytes(32)
    lengths = range(0, len(padded) + 1, 4)
    shape = layout("mlx5")
    results = attempt(ends[MLX5_CARD], *(
        (shape.size, padded[:length]) for length in lengths))
    for length, (error, data) in zip(lengths, results):
        assert error == (errno.EINVAL if length < 8 else 0)
        if not error:
            reply = dict(zip(REPLY["mlx5"], shape.unpack(data)))
            assert reply["cqe_version"] == (length > 16)
            assert reply["tot_bfregs"] == (0 if length > 24 else 2)


@pytest.mark.parametrize("odd", [
    mlx5_request(flags=MLX5_DEVX | 2), mlx5_request(flags=1 << 31),
    mlx5_request(comp_mask=1), mlx5_request(reserved=1),
    mlx5_request() + b"\0\0\0\1",
], ids=["beside-devx", "flag", "mask", "reserved", "unknown-tail"])
def test_mlx5_unsupported_request_fails_alike(attempt, ends, odd):
    room = layout("mlx5").size
    assert attempt(ends[MLX5_CARD], (room, odd), (room, odd)) == [
        (errno.EOPNOTSUPP, room * UNWRITTEN)] * 2


def test_devx_needs_firmware_that_has_it(attempt, ends):
    room, devx = layout("mlx5").size, mlx5_request(flags=MLX5_DEVX)
    assert [attempt(ends[card], (room, devx))[0][0]
            for card in (MLX5_CARD, "cib-ib")] == [0, errno.EOPNOTSUPP]
