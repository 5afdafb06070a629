# SPDX-License-Identifier: GPL-2.0
"""Card profiles: the shipped ones, and what people make of them."""
import random
import re

import pytest

from cxvmlib.spec import PROFILES, card_names
from lib.bare.standalone import CONFIG, Standalone, card, refusal, run

SAMPLE = """\
[profile]
format = 1
base = cx5-ib

[origins]
report = a report, https://example.org/lspci#card@1

[pci]
subsystem = 0x51 @report
bar0_size = 16M @assumed
part_number = MCX556A-ECAT @report

[caps]
num_ports = 2 @assumed
log_max_cq = 20 @report

[port 2]
plugged = no @assumed
"""
LIBRARY = ("--library", PROFILES)

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \t\n\n"),
    "title": lambda text: "My card: ConnectX-5\n=========\n\n" + text,
    "indented": lambda text: text.replace("\n", " \n\t "),
    "tight": lambda text: text.replace(" = ", "=").replace("t 2", "t2"),
    "wide": lambda text: text.replace(" ", "\u00a0\t").replace("[", "[ "),
    "upper case": lambda text: text.upper().replace("CX5-IB", "cx5-ib"),
    "comments": lambda text: text.replace("\n", "  # why\n; more\n"),
    "quotes": lambda text: re.sub(r"= (\S+) @", r'= "\1" @', text),
    "no marks": lambda text: re.sub(r" @\w+", "", text),
    "other numbers": lambda text: text.replace("0x51", "081")
    .replace("16M", "16384 k").replace("port 2", "port 02"),
}


def write(folder, text, name="my.card"):
    (folder / name).write_bytes(text if isinstance(text, bytes)
                                else text.encode())
    return folder / name


def observe(cxemu, options):
    """What a guest could see of a card."""
    with Standalone(cxemu, options, options=LIBRARY) as emulator:
        config = emulator.connect().read(CONFIG, 0, 4096)
        states = [port["state"] for port in emulator.ports()]
    return config, states, run(cxemu, *LIBRARY, *options, "--pages").stdout


def test_every_documented_card_is_shipped():
    assert card_names() == sorted("""
        cx1-ib cx2-ib cx3-ib cx3-vpi cx3pro-eth cib-ib cx4-ib cx4lx-eth cx5-ib
        cx5-eth cx5-vf cx6-ib cx6-ib-vf cx6dx-eth cx7-ib cx7-ib-fw41 cx8-ib
        bf2-eth bf3-ib bf4-eth""".split())


def unmarked_lines(text):
    """The emulator itself checks that a mark names a listed origin."""
    values = re.sub(r"^\[(profile|origins)\](.|\n(?!\[))*", "", text,
                    flags=re.MULTILINE)
    return [line for line in values.splitlines()
            if re.match(r"[^#]*=", line)
            and not re.match(r"[^#]* @[\w.-]+( +#.*)?$", line)]


def test_an_unmarked_value_is_found():
    assert unmarked_lines(SAMPLE) == []
    assert unmarked_lines(SAMPLE + "mtu = 2048 # @assumed\n") == [
        "mtu = 2048 # @assumed"]


@pytest.mark.parametrize("name", card_names())
def test_shipped_profile_opens_with_every_value_marked(cxemu, name):
    result = run(cxemu, *card(name), "--pages")
    assert (result.returncode, result.stderr) == (0, b"")
    assert unmarked_lines((PROFILES / f"{name}.card").read_text()) == []


def test_a_file_overrides_its_base_as_set_does(cxemu, tmp_path):
    config, states, pages = seen = observe(cxemu,
                                           card(write(tmp_path, SAMPLE)))
    assert config[:4] == bytes.fromhex("b3151710") and config[0x2e] == 0x51
    assert len(states) == 2
    assert pages != run(cxemu, *card("cx5-ib"), "--pages").stdout
    assert seen == observe(cxemu, card(
        "cx5-ib", "pci.subsystem=1", "PCI.Subsystem = 0x51",
        "caps.num_ports=2", "caps.log_max_cq=20", "port 2.plugged=no"))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it(cxemu, tmp_path, form):
    clean = write(tmp_path, SAMPLE, "clean.card")
    saved = write(tmp_path, SAVED_AS[form](SAMPLE))
    assert saved.read_bytes() != clean.read_bytes()
    assert observe(cxemu, card(saved)) == observe(cxemu, card(clean))


@pytest.mark.parametrize("old, new, message", [
    ("log_max_cq", "log_max_qc", "my.card:15: unknown key caps.log_max_qc"),
    ("[caps]", "[cpas]", "my.card:14: unknown key cpas.num_ports"),
    ("[port 2]", "[port 0]", "my.card:18: unknown key port0.plugged"),
    ("= no", "= nope", "port2.plugged = nope: expected one of yes, no"),
    ("= 20", "= 32", "caps.log_max_cq = 32: expected a number from 0 to 31"),
    ("= 20", "= -1", "caps.log_max_cq = -1: expected a number"),
    ("= 20", "= 2,0", "caps.log_max_cq = 2,0: expected a number"),
    ("= 20", "=", "caps.log_max_cq = : expected a number"),
    ("0x51", "0x", "pci.subsystem = 0x: expected a number"),
    ("0x51", "9" * 30, "expected a number from 0 to 65535"),
    ("0x51", "17179869184G", "expected a number from 0 to 65535"),
    ("16M", "24M", "my.card:10: pci.bar0_size = 24M: expected a power of two"),
    ("MCX556A", "M" * 70, "expected a text of at most 64 bytes"),
    ("MCX556A", "M" * 2000, "my.card:11: a line holds at most 1024 bytes"),
    ("log_max_cq = 20", "NUM_PORTS = 1", "caps.num_ports is already set at"),
    ("plugged = no", "plugged no", 'my.card:18: "plugged no @assumed" is'),
    ("20 @report", "20 @raport", "my.card:15: @raport is neither"),
    ("[profile]\n", "", "stands above the first [section]"),
    ("format = 1\n", "", 'lacks "format = 1"'),
    ("format = 1", "format = 2", "format = 2: this cxemu reads format 1"),
    ("base = cx5-ib", "base = cx55", "there is no cx55.card"),
    ("base = cx5-ib", "base = my", "the bases form a loop"),
    ("base = cx5-ib", "", "profile.family is missing"),
    ("base = cx5-ib", "family = mlx6", "expected one of mlx4, mlx5"),
])
def test_a_mistake_is_named(cxemu, tmp_path, old, new, message):
    path = write(tmp_path, SAMPLE.replace(old, new))
    assert message in refusal(cxemu, *LIBRARY, *card(path), "--pages")


@pytest.mark.parametrize("content, message", [
    (b"", "not a card profile"),
    (SAMPLE.encode("utf-16"), "not UTF-8 text"),
    (SAMPLE.encode() + b"\0", "not UTF-8 text"),
    (SAMPLE.encode() + b"\n" * 65536, "at most 64 KiB"),
], ids=["empty", "utf-16", "nul", "large"])
def test_a_file_that_is_no_profile(cxemu, tmp_path, content, message):
    assert message in refusal(cxemu, *card(write(tmp_path, content)),
                              "--pages")


@pytest.mark.parametrize("setting, message", [
    ("caps.num_prots=2", "--set: unknown key caps.num_prots"),
    ("num_ports=2", "--set: unknown key num_ports"),
    ("caps.num_ports", "expected SECTION.KEY=VALUE"),
    ("caps.num_ports=1\nport.mtu=256", "expected SECTION.KEY=VALUE"),
    ("port.speed=\x1b[2J", "port.speed = ?[2J: expected one of SDR, DDR"),
    ("profile.family=mlx4", "can only be set in the file"),
    ("firmware.version=16.35", "expected three numbers"),
    ("pci.capabilities=pcie:60 msi:50", "msi:50 is not a known NAME:OFFSET"),
    ("pci.capabilities=pcie:60 pm:64", "pm:64 cannot stand there"),
    ("pci.capabilities=pcie:f0", "pcie:f0 cannot stand there"),
    ("pci.capabilities=aer:200", "aer:200 cannot stand there"),
    ("pci.bar0_size=4K", "must lie inside it"),
    ("pci.msix_vectors=2048", "overlap"),
])
def test_a_bad_override_is_named(cxemu, setting, message):
    assert message in refusal(cxemu, *card("cx5-ib", setting), "--pages")


@pytest.mark.parametrize("name, ports", [
    ("cx3-ib", 0), ("cx3-ib", 3), ("cx5-ib", 0), ("cx5-ib", 200)])
def test_bad_firmware_can_be_described(cxemu, name, ports):
    with Standalone(cxemu, card(name, f"caps.num_ports={ports}")) as emulator:
        assert len(emulator.ports()) == ports
        assert emulator.stop() == (0, "")


def test_a_damaged_profile_opens_or_gets_one_line(cxemu, tmp_path):
    chance = random.Random(1)
    statuses = set()
    for _ in range(60):
        text = list(SAMPLE)
        text[chance.randrange(len(text))] = chance.choice("[]=@#.\n 09xK\"")
        path = write(tmp_path, "".join(text))
        result = run(cxemu, *LIBRARY, *card(path), "--pages")
        outcome = result.returncode, len(result.stderr.splitlines())
        assert outcome in ((0, 0), (2, 1)), path.read_text()
        statuses.add(result.returncode)
    assert statuses == {0, 2}
