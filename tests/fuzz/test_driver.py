# SPDX-License-Identifier: GPL-2.0
"""The driver's decoders and checks, under libFuzzer with ASan and UBSan."""
import json
import struct
import subprocess

import pytest

from cxvmlib import Card, build, card_names
from fuzz.targets import LENGTHS, Result, compile_targets
from lib.bare.standalone import Standalone, card


@pytest.fixture(scope="session")
def built():
    return compile_targets("driver", build.DRIVER_SOURCES)


def pages_of(cxemu, name):
    """In the format that caps.c reads."""
    with Standalone(cxemu, card(name)) as emulator:
        device = emulator.connect().config(2, 2)
    pages = json.loads(subprocess.check_output(
        [*cxemu, "--card", Card(name).profile, "--pages"]))
    return b"".join(
        struct.pack("=32sHH", page.encode(), device, len(text) // 2)
        + bytes.fromhex(text) for page, text in [*pages.items(), ("", "")])


@pytest.mark.parametrize("inputs", LENGTHS)
def test_capabilities(built, cxemu, tmp_path, inputs):
    names, result = card_names(), Result()
    (tmp_path / "cards").write_bytes(
        b"".join(pages_of(cxemu, name) for name in names))
    seeds = [struct.pack("B5x", number) for number in range(len(names))]
    result.fuzz(built / "caps", tmp_path, seeds, inputs, 2 + 8 * 4)
    result.judge(inputs, ["core/caps.c", "core/decode.c:cx_(decode|refuse)",
                          "mlx4/decode.c", "mlx4/layout.c",
                          "mlx4/port_pages.c", "mlx5/decode.c"])


@pytest.mark.parametrize("inputs", LENGTHS)
def test_events(built, tmp_path, inputs):
    seeds = [bytes([queue]) + bytes([0, kind] + [0] * 30) * 2
             for queue in range(4) for kind in range(64)]
    result = Result()
    result.fuzz(built / "events", tmp_path, seeds, inputs, 1 + 64)
    result.judge(inputs, ["mlx4/event.c", "mlx5/event.c"], "control_events")


@pytest.mark.parametrize("inputs", LENGTHS)
def test_devx_commands(built, tmp_path, inputs):
    create_mkey, listing_keys = 0x200, bytes([18, 0, 2, 0])
    seeds = [struct.pack("<BHH", use, length, opcode)
             + listing_keys * (opcode == create_mkey)
             for use in range(4) for length in (16, 288)
             for group in (0x100, 0x200, 0x400, 0x500, 0x600, 0x700, 0x750,
                           0x760, 0x770, 0x800, 0x840, 0x900)
             for opcode in range(group, group + 0x1a)]
    result = Result()
    result.fuzz(built / "devx", tmp_path, seeds, inputs, 5 + 8 * 4)
    result.judge(inputs, ["mlx5/devx_rules.c"])


@pytest.mark.parametrize("inputs", LENGTHS)
def test_commands_of_virtual_functions(built, tmp_path, inputs):
    seeds = [bytes([script, 0, 200, 0, 0, twist])
             for script in range(6) for twist in range(5)]
    result = Result()
    result.fuzz(built / "vf_commands", tmp_path, seeds, inputs, 2 + 4 * 4)
    result.judge(inputs, [f"mlx4/pf_{name}.c" for name in (
        "commands", "contexts", "objects", "port", "qp", "query", "steering")],
        "vf_init|share_of")


@pytest.mark.parametrize("inputs", LENGTHS)
def test_wqes_of_page_faults(built, tmp_path, inputs):
    seeds = [bytes([kind, 0, 0, 0, 0, 0, 0, 0, opcode, 0, 0, 0, 9])
             for kind in range(5) for opcode in range(0x13)]
    result = Result()
    result.fuzz(built / "wqes", tmp_path, seeds, inputs, 5 + 1024)
    result.judge(inputs, ["mlx5/odp_wqe.c"])
