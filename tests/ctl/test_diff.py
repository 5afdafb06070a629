# SPDX-License-Identifier: GPL-2.0
"""cxctl diff on profiles, whether they name their fields or hold raw pages."""
import json
import re

import pytest

from cxvmlib import build
from cxvmlib.cache import SOURCE
from cxvmlib.spec import PROFILES, card_names
from lib.bare.standalone import card, run
from lib.cxctl import cells

MINE = """\
[profile]
format = 1
base = cx5-ib
[pci]
bar0_size = 0x2000000
flr = YES
[firmware]
version = 16.023.1020
[caps]
log_max_cq = 16
log_max_qp = 12/19
log_max_rq = 5
[port 1]
speed = FDR
"""
MY_CHANGES = {"caps.log_max_cq": ("24", "16"), "caps.log_max_qp": ("18", "19"),
              "caps.log_max_rq": ("23", "5"), "port1.speed": ("EDR", "FDR")}
KEPT_PAGES = re.compile(r"(general|atomic|roce|ethernet)(_max)?|query_"
                        r"(fw|dev_cap|func|port\d)")


def differences(ctl, a, b):
    status, output, errors = ctl.attempt("diff", "--json", a, b)
    rows = json.loads(output)["differences"]
    assert (status, errors) == (int(bool(rows)), "")
    return {row["key"]: (row["a"], row["b"]) for row in rows}


def as_raw(cxemu, base, *settings):
    """A profile with the pages that the emulator makes of `base`."""
    pages = json.loads(run(cxemu, *card(base, *settings), "--pages").stdout)
    text = f"[profile]\nformat = 1\nbase = {base}\n[pages]\n"
    for name in filter(KEPT_PAGES.fullmatch, pages):
        text += (f"{name}.size = {len(pages[name]) // 2}\n"
                 f"{name}.0 = {pages[name][:512]}\n")
    return text


def test_only_values_that_differ_are_shown(ctl, tmp_path):
    (tmp_path / "mine").write_text(MINE)
    assert differences(ctl, "cx5-ib", "mine") == MY_CHANGES
    assert cells(ctl("diff", "cx5-ib", "mine", status=1)) == [
        {"key": key, "a": a, "b": b} for key, (a, b) in MY_CHANGES.items()]


def test_a_profile_as_people_save_it(ctl, tmp_path):
    (tmp_path / "mine").write_text("\ufeffMy card\r\n\r\n" + MINE.replace(
        "\n", " \r\n\r\n").replace(" = ", "=").replace("log_", "LOG_"))
    assert differences(ctl, "cx5-ib", "mine") == MY_CHANGES


def test_every_shipped_profile_equals_itself(ctl):
    for name in card_names():
        assert ctl("diff", name, name) == "They do not differ.\n"


def test_ports_and_families(ctl):
    found = differences(ctl, "cx3-ib", "cx3-vpi")
    assert found["port2.link_layer"] == ("ib", "eth")
    assert found["port1.supported_types"] == ("1", "3")
    assert "port1.link_layer" not in found

    found = differences(ctl, "cx3-ib", "cx7-ib")
    assert found["profile.family"] == ("mlx4", "mlx5")
    assert found["caps.num_ports"] == ("2", "1")
    assert found["caps.log_max_qp_sz"] == ("14", "15")
    assert not {"caps.log_max_mpt", "caps.imaicl", "port2.speed"} & set(found)


@pytest.mark.parametrize("base", ["cx3-vpi", "cx6dx-eth"])
def test_raw_pages_are_compared_with_names(ctl, cxemu, tmp_path, base):
    (tmp_path / "same").write_text(as_raw(cxemu, base))
    (tmp_path / "other").write_text(as_raw(cxemu, base, "caps.log_max_cq=9"))
    assert differences(ctl, base, "same") == {}
    assert differences(ctl, base, "other") == differences(
        ctl, "same", "other") == {"caps.log_max_cq": ("24", "9")}


def test_bits_with_no_name_here_are_compared_raw(ctl, cxemu, tmp_path):
    (tmp_path / "a").write_text(as_raw(cxemu, "cx5-eth"))
    (tmp_path / "b").write_text(as_raw(cxemu, "cx5-eth", "caps.vhca_id=7"))
    assert differences(ctl, "a", "b") == dict.fromkeys(
        ["pages.general.004", "pages.general_max.004"],
        ("0x00000000", "0x00000007"))


def test_mlx5_fields_lie_where_the_kernels_header_has_them(ctl, cxemu,
                                                           tmp_path):
    table = (SOURCE / "tools/ctl/host/fields.c").read_text()
    rows = re.findall(r'\t(?:GENERAL\(|OF\((\w+), |\{ "caps\.)(\w+).*, (\d+)',
                      table)
    widths = {".".join(filter(None, ["caps", page, name])): int(width)
              for page, name, width in rows}
    assert len(widths) > 50

    zeros = [f"{key}=0" for key in widths]
    (tmp_path / "zeros").write_text(as_raw(cxemu, "cx5-eth", *zeros))
    # No two keys are set in the same rounds, so none can pass for another.
    for bit in range(len(widths).bit_length()):
        # The emulator would make a table as large as a size says.
        values = {key: 1 if re.search("(gid|pkey)_table", key)
                  else (1 << width) - 1
                  for number, (key, width) in enumerate(widths.items(), 1)
                  if number >> bit & 1}
        (tmp_path / "some").write_text(as_raw(
            cxemu, "cx5-eth", *zeros,
            *(f"{key}={value}" for key, value in values.items())))
        assert differences(ctl, "zeros", "some") == {
            key: ("0", str(value)) for key, value in values.items()}


@pytest.mark.parametrize("text, complaint", [
    ("hello\n", 'mine: not a card profile: it lacks "format = 1"'),
    (MINE.replace("format = 1", "format = 2"), "mine:2: profile.format = 2"),
    (MINE.replace("= 16\n", "= 99\n"),
     "mine:10: caps.log_max_cq = 99: expected a number from 0 to 31"),
    (MINE.replace("cx5-ib", "cx55"), "there is no cx55.card"),
    ("[profile]\nformat = 1\n", "profile.family must be mlx4 or mlx5"),
    (MINE + "[pages]\ngeneral.0 = 00\n", "needs pages.general.size"),
])
def test_a_bad_profile_is_refused(ctl, tmp_path, text, complaint):
    (tmp_path / "mine").write_text(text)
    assert complaint in ctl.refusal("diff", "cx5-ib", "mine")


@pytest.mark.parametrize("base, section, key", [
    ("cx5-ib", "caps", "log_max_cqq"), ("cx5-ib", "caps", "log_max"),
    ("cx5-ib", "cap", "log_max_cq"), ("cx5-ib", "pci", "log_max_cq"),
    ("cx5-ib", "caps", "log_max_mpt"), ("cx3-ib", "caps", "log_max_mkey"),
    ("cx5-ib", "caps", "roce.log_max_cq"), ("cx5-ib", "caps", "rocee.l3_type"),
    ("cx5-ib", "caps", "general.log_max_cq"), ("cx3-ib", "caps", "func.x"),
    ("cx5-ib", "pci", "bar0size"), ("cx5-ib", "firmware", "verison"),
    ("cx5-ib", "firmware", "inta_pin"), ("cx3-ib", "firmware", "boot_pages"),
    ("cx5-ib", "port", "sped"), ("cx3-ib", "port2", "sped"),
    ("cx5-ib", "port0", "mtu"), ("cx5-ib", "ports", "mtu"),
    ("cx5-ib", "profile", "bse"), ("cx5-ib", "pages", "genral.size"),
    ("cx3-ib", "pages", "general.size"),
])
def test_a_misspelt_key_is_refused_as_by_the_emulator(ctl, cxemu, tmp_path,
                                                      base, section, key):
    (tmp_path / "mine").write_text(
        f"[profile]\nformat = 1\nbase = {base}\n[{section}]\n{key} = 1\n")
    complaint = ctl.refusal("diff", base, "mine")
    assert complaint.split(";")[0] == f"mine:5: unknown key {section}.{key}"
    assert ctl.refusal("diff", "mine", base) == complaint
    assert run(cxemu, "--library", PROFILES, "--card", tmp_path / "mine",
               "--pages").stderr.decode().endswith(f"{complaint}\n")


def test_every_mlx5_field_of_the_emulator_is_a_key(ctl, tmp_path):
    source = (SOURCE / "tools/emu/mlx5/caps.c").read_text()
    layouts = (build.emulator().parent / "mlx5_layouts.h").read_text()
    keys = [f"{page}.{field}".removeprefix("general.") for page, layout
            in re.findall(r'\[PAGE_\w+\] = { "(\w+)", "(\w+)"', source)
            for field in re.findall(rf"IFC_PLACE\({layout}, (.*?)\)", layouts)]
    assert len(keys) > 1000
    for at in range(0, len(keys), 400):
        (tmp_path / "all").write_text(
            "[profile]\nformat = 1\nbase = cx5-ib\n[caps]\n"
            + "".join(f"{key} = 0\n" for key in keys[at:at + 400]))
        assert differences(ctl, "all", "all") == {}


def test_another_library(ctl, tmp_path):
    assert "cx55 is no file, no profile in " in ctl.refusal("diff", "cx55",
                                                            "cx5-ib")
    (tmp_path / "cards").mkdir()
    (tmp_path / "cards/cx55.card").write_text(
        (PROFILES / "cx2-ib.card").read_text())
    ctl("diff", "--library=cards", "cx55", "cx55")
