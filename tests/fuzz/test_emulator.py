# SPDX-License-Identifier: GPL-2.0
"""The emulator's parsers, under libFuzzer with ASan and UBSan."""
import re
import struct
from functools import partial

import pytest

from cxvmlib import Card, card_names
from cxvmlib.cache import SOURCE
from fuzz.emulator import mlx4_scripts as mlx4, mlx5_scripts as mlx5
from fuzz.emulator.script import Script
from fuzz.targets import LENGTHS, Result, compile_targets
from lib.bare.standalone import Standalone, card

CARDS = [(mlx4, "cx3-ib", False), (mlx4, "cx3pro-eth", True),
         (mlx5, "cx5-ib", False), (mlx5, "cx6dx-eth", True)]
LONGEST_PATCHED = 2 + 6 * 4


def on_each_card(name, **options):
    return [(family, profile, partial(getattr(family, name),
                                      ethernet=ethernet, **options), 5)
            for family, profile, ethernet in CARDS]


def handlers(family, pattern):
    """The functions that a family's tables of commands name."""
    text = "".join(path.read_text()
                   for path in (SOURCE / "tools/emu" / family).glob("*.c"))
    return f"{family}/.*:({'|'.join(re.findall(pattern, text))})$"


# Each target's scripts, with their shares of the inputs, and the functions
# that it is for.
TARGETS = {
    "commands": (on_each_card("commands") + [
        (mlx4, "cx3-ib", mlx4.first_commands, 1),
        (mlx5, "cx5-ib", mlx5.first_commands, 1)],
        [handlers("mlx4", r"COMMAND\(\w+, (\w+), "),
         handlers("mlx5", r"COMMAND\(\w+, \w+, (\w+)"),
         r"mlx5/(eswitch_vport|flow_entry)\.c",
         r"mlx5/sriov\.c:mlx5_(en|dis)able", r"scheduling\.c:release_element",
         r"virtual_port\.c:port_set_"]),
    "wqes": (on_each_card("work"),
             [r"mlx4/(send|receive|wqe|wqe_raw)\.c",
              r"mlx5/(send|receive|umr|translate)\.c",
              r":(mlx5_page_fault|describe_(wqe|rdma)|resume_requester)$",
              r"mlx5/(bsf|signature)\.c"]),
    "packets": (on_each_card("work", packets=True),
                [r"engine/(packet|roce_packet|responder|acknowledge)\.c",
                 r"engine/dc\.c:(dc_receive|accept_initiator)$",
                 r"ethernet/parse\.c", r"fabric/(mad|sma)\.c",
                 r":(mlx5_eswitch_forward|mlx5_flow_count|port_deliver)$"]),
}


@pytest.fixture(scope="session")
def built():
    return compile_targets("emulator", ["tools/emu", "tools/lib"])


def write_script(cxemu, family, profile, write):
    with Standalone(cxemu, card(profile, *family.SETTINGS),
                    vfs=family.VFS) as emulator:
        script = Script(emulator, family.SETTINGS, family.VFS)
        write(script)
    return script


@pytest.mark.parametrize("inputs", LENGTHS)
@pytest.mark.parametrize("target", TARGETS)
def test_card(built, cxemu, tmp_path, target, inputs):
    scripts, functions = TARGETS[target]
    result, shares = Result(), sum(share for *_, share in scripts)
    for number, (family, profile, write, share) in enumerate(scripts):
        script = write_script(cxemu, family, profile, write)
        folder = tmp_path / f"{number}-{profile}"
        folder.mkdir()
        (folder / "script").write_bytes(script.data)
        result.fuzz(built / "card", folder,
                    [struct.pack("<H4x", move)[:size] for size in (2, 6)
                     for move in range(script.moves)],
                    -(-inputs * share // shares), LONGEST_PATCHED,
                    ["FUZZ_SCRIPT=script",
                     f"FUZZ_PROFILE=/mnt/cards/{profile}.card"])
    result.judge(inputs, functions, "rnr_wait_over|packet_traits|insert_tag")


def profile_seeds():
    """Profiles of profile.c's own keys, and each real line in its section."""
    for rest in b"number=2K", b"text='a' #":
        yield b"[profile]\nformat=1\n[port]\nchoice=no\n" + rest
    yield b"A\r\n[port 01]\nn = 2 @x\n[origins]\nx=y"
    lines = {}
    for name in card_names():
        text = Card(name).profile.read_text()
        for section, body in re.findall(r"^(\[.*\])\n([^[]*)", text, re.M):
            for key, value in re.findall(r"^([\w.]+) = (\w+)", body, re.M):
                lines[key] = f"{section}\n{key}={value}\n".encode()
    yield from lines.values()


@pytest.mark.parametrize("inputs", LENGTHS)
def test_profiles(built, tmp_path, inputs):
    result = Result()
    result.fuzz(built / "profile", tmp_path, profile_seeds(), inputs, 48,
                ["FUZZ_LIBRARY=/mnt/cards",
                 f"FUZZ_CARDS={' '.join(card_names())}"])
    result.judge(inputs, [r"settings\.c", r"profile\.c:profile_(load|check)"])
