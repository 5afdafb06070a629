# SPDX-License-Identifier: GPL-2.0
"""A clone names the card's features that the emulator hides."""
import re

import pytest

from cxvmlib.cache import SOURCE
from lib.bare.standalone import Standalone, card
from lib.reports import EXTRAS, figures, report

NOTE = "the emulator hides these features of the card: "
FEATURES = re.findall(r'{ (MLX\d), "[^"]+", "([^"]+)"',
                      (SOURCE / "tools/ctl/clone/hidden.c").read_text())


def clone(ctl, name, extras, flags):
    text = report(figures(name) | {"device_cap_flags": hex(flags)})
    return ctl("clone", "--from-devinfo", "-",
               text=text.replace(EXTRAS, extras))


def hidden(ctl, name, extras="", flags=0):
    profile = clone(ctl, name, extras, flags)
    said = re.findall(f"note: {NOTE}(.*)", ctl.remarks)
    assert re.findall(rf"# Note: {NOTE}(.*)\.", profile) == said
    return said


@pytest.mark.parametrize("extras, features", [
    (EXTRAS, "tag matching"),
    ("\t\tqp_rate_limit_max:\t25000000kbps\n", "rate limits"),
    ("\t\tqp_rate_limit_max:\t0kbps\n\tmax_dct:\t0\n\tmax_num_tags: ?\n",
     None),
], ids=range(3))
def test_lines_of_a_report(ctl, extras, features):
    assert hidden(ctl, "cx6-ib", extras) == ([features] if features else [])


@pytest.mark.parametrize("name, flags, features", [
    ("cx6-ib", 0xe97e1c36, "IPoIB offloads"),
    ("cx2-ib", 0x2d7e9c66, "IPoIB segmentation, flow steering")])
def test_flags_of_a_report(ctl, name, flags, features):
    assert hidden(ctl, name, flags=flags) == [features]


@pytest.mark.parametrize("extras, flags, keys", [
    ("general_odp_caps:\nrc_odp_caps:\n\tNO SUPPORT\n", 0, []),
    (EXTRAS, 0, ["pg"]),
    ("general_odp_caps: ODP_SUPPORT ODP_SUPPORT_IMPLICIT\n", 0, ["pg"]),
    ("", 1 << 31, ["pg"]),
    ("", 1 << 30, ["sho"]),
    ("\tmax_dct:\t\t\t262144\n", 0, ["dct"]),
    ("\tMaximum available  device memory:\t131072Bytes\n", 0,
     ["device_memory"]),
])
def test_what_is_emulated_goes_into_the_profile(ctl, extras, flags, keys):
    assert re.findall(r"(?m)^(pg|sho|dct|device_memory) = 1 @devinfo",
                      clone(ctl, "cx6-ib", extras, flags)) == keys


@pytest.mark.parametrize("family, name", [("MLX4", "cx3pro-eth"),
                                          ("MLX5", "cx5-eth")])
def test_the_emulator_does_hide_each(cxemu, family, name):
    keys = {key for owner, key in FEATURES if owner == family}
    with Standalone(cxemu, card(name, *(f"{key}=1" for key in keys))) as one:
        _, note = one.stop()
    assert keys and {*re.findall(r"caps\.[\w.]+", note)} == keys
