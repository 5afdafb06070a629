# SPDX-License-Identifier: GPL-2.0
"""cxctl clone --from-devinfo, on text as people paste it."""
import random
import re
from functools import partial
from itertools import zip_longest

import pytest

from cxvmlib.spec import PROFILES
from lib.bare.standalone import card, run
from lib.reports import REAL, figures, report

CLONE = ("clone", "--from-devinfo", "-")
CX2, CX6 = (report(figures(name), name) for name in ("cx2-ib", "cx6-ib"))
VENDOR_FIELDS = """\
\tdevice_cap_exp_flags:\t\t0x5000401600000000
\t\t\t\t\tEXP_CROSS_CHANNEL
\tlog atomic arg sizes (mask)\t\t0x8
\tmax fetch and add bit boundary\t64
\tmax_device_ctx:\t\t\t1016
\tMulti-Packet RQ is not supported
\tDevice ports:
"""
IBSTAT = "$ ibstat\nCA 'mlx5_0'\n\tPort 1:\n\t\tState: Active\n\t\tRate: 200\n"

# What logs and parallel shells put before line number {n}, at second {s}.
PREFIXES = {
    "pdsh": "{host}: ",
    "domain": "{host}.ib-state.example.org: ",
    "address": "192.0.2.{rank}: ",
    "srun": " {rank}: ",
    "mpirun": "[1,{rank}]<stdout>:",
    "colour": "\x1b[94m{host}: \x1b[0m",
    "syslog": "Jan  1 03:12:{s:02} {host} check[812]: ",
    "logger": "Jan 01 03:12:{s:02} {host} root[9{n}]: ",
    "journal": "2027-01-01T03:12:{s:02}+01:00 {host} sh[812]: ",
    "monotonic": "[{n:5}.{s:06}] {host} sh[812]: ",
    "ci": "{host}\tRun tests\t2027-01-01T03:12:{s:02}.{n:07}Z ",
    "python": "2027-01-01 03:12:{s:02},{n:03} INFO {host} - ",
    "date": "[Fri Jan  1 03:12:{s:02} AM UTC 2027] {host}: ",
    "grep": "{host}.txt:{n}:",
    "quoted pdsh": "> {host}: ",
}


def prefixed(text, prefix, rank=1):
    return "".join(
        prefix.format(host=f"node0{rank}", rank=rank, n=n, s=n // 3) + line
        for n, line in enumerate(text.splitlines(True)))


PASTED = {
    **{name: partial(prefixed, prefix=prefix)
       for name, prefix in PREFIXES.items()},
    "clock": partial(prefixed, prefix="[03:12:{s:02}] "),
    "epoch": partial(prefixed, prefix="17987731{s:02} "),
    "numbered": partial(prefixed, prefix="{n:6}\t"),
    "rsyslog": lambda text: prefixed(text.replace("\t", "#011"),
                                     PREFIXES["syslog"]),
    "prose": lambda text: text + "but I want max_qp: 5\nand max_cq: 3\n",
    "spaces": lambda text: text.expandtabs(8),
    "one space": lambda text: re.sub("\t+", " ", text),
    "no space": lambda text: text.replace("\t", ""),
    "web page": lambda text: text.replace("\t", "\u00a0 ").replace(
        "\n", "\n\n"),
    "crlf": lambda text: text.replace("\n", " \r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "upper case": lambda text: text.upper(),
    "prompt": lambda text: f"[me@a ~]$ ibv_devinfo -v\n{text}[me@a ~]$ ",
    "fence": lambda text: f"It fails: see\n```console\n{text}```\nThanks",
    "question": lambda text: "max_qp: 5 or more?\nstate: odd\n" + text,
    "tight fence": lambda text: f"```{text.strip()}```",
    "mail": lambda text: "A wrote:\n> > " + text.replace("\n", "\n> > "),
    "vendor fields": lambda text: text.replace("\t\tport:",
                                               VENDOR_FIELDS + "\t\tport:"),
    "no link layer": lambda text: re.sub(".*link_layer.*\n", "", text),
    "old link layer": lambda text: text.replace("\tInfiniBand\n", "\tIB\n"),
    "no hca_id": lambda text: text.partition("\n")[2],
    "ibstat around": lambda text: IBSTAT + text + IBSTAT,
    "brief first": lambda text: text[:text.index("\tmax_mr_size")] + text,
}


@pytest.mark.parametrize("form", PASTED)
def test_pasted_text_gives_the_same_profile(ctl, form):
    for text in (CX2, CX6, report(figures("cx6dx-eth"))):
        assert ctl(*CLONE, text=PASTED[form](text)) == ctl(*CLONE, text=text)


def test_a_file_is_read_and_written(ctl, tmp_path):
    (tmp_path / "a report").write_bytes(b"Gr\xfc\xdfe\n" + CX6.encode())
    assert ctl("clone", "--from-devinfo", "a report", "-o", "my.card") == ""
    profile = (tmp_path / "my.card").read_text()
    assert "\nlog_max_pd = 23 @devinfo\n" in profile
    assert "9abc" not in profile

    result = ctl.json(*CLONE, text=CX6)
    assert (result["chip"], result["base"], result["profile"]) == (
        "ConnectX-6", "cx6-ib", profile)
    assert "max_qp_wr" in result["notes"][-1]


@pytest.mark.parametrize("name", REAL.sections())
def test_the_emulator_opens_each_real_cards_profile(ctl, cxemu, tmp_path,
                                                    name):
    ctl(*CLONE, "--partial", "-o", "my.card", text=report(figures(name)))
    result = run(cxemu, "--library", PROFILES, *card(tmp_path / "my.card"),
                 "--pages")
    assert (result.returncode, result.stderr) == (0, b"")


def test_one_of_several_devices_must_be_chosen(ctl):
    assert ctl.refusal(*CLONE, text=CX2 + CX6) == (
        "-: it has several devices: cx2-ib (1), cx6-ib (2); "
        "choose one with --device, by name or number")
    for choice in ("cx6-ib", "2"):
        assert ctl(*CLONE, "--device", choice, text=CX2 + CX6) == ctl(
            *CLONE, text=CX6)
    assert "no device mlx5_9, only cx2-ib (1), cx6-ib (2)" in ctl.refusal(
        *CLONE, "-d", "mlx5_9", text=CX2 + CX6)

    two_hosts = CX2.replace("cx2-ib", "cx6-ib") + CX6
    assert ctl.refusal(*CLONE, "-d", "cx6-ib", text=two_hosts).endswith(
        "by its number")
    assert "fw_ver differs from line 4" in ctl.refusal(
        *CLONE, text=CX2 + PASTED["no hca_id"](CX6))


@pytest.mark.parametrize("form", PREFIXES)
def test_the_mixed_lines_of_two_hosts_are_told_apart(ctl, form):
    texts = [report(figures(name), "hca") for name in ("cx2-ib", "cx6-ib")]
    mixed = "".join(map("".join, zip_longest(*(
        prefixed(text, PREFIXES[form], rank).splitlines(True)
        for rank, text in enumerate(texts, 1)), fillvalue="")))
    refusal = ctl.refusal(*CLONE, text=mixed)
    assert re.search(r": hca from .+ \(1\), hca from .+ \(2\);", refusal)
    if form == "pdsh":
        assert "hca from node01 (1), hca from node02 (2)" in refusal
    for number, text in enumerate(texts, 1):
        assert ctl(*CLONE, "-d", number, text=mixed) == ctl(*CLONE, text=text)


def test_cards_that_differ_only_by_board_are_not_merged(ctl):
    text = "".join(report(figures("cx6-ib") | {"board_id": board})
                   for board in ("MT_1", "MT_2"))
    assert "several devices" in ctl.refusal(*CLONE, text=text)


def test_another_makers_device_matters_only_if_chosen(ctl):
    other = report({"fw_ver": "1.57", "vendor_part_id": "5522", "max_qp": "0"},
                   "irdma0")
    assert ctl(*CLONE, "-d", "cx6-ib", text=other + CX6 + other) == ctl(
        *CLONE, text=CX6)
    assert ctl.refusal(*CLONE, "-d", "irdma0", text=other + CX6) == (
        "-: vendor_part_id 5522 is not a ConnectX")


def test_missing_fields_are_named(ctl):
    text = re.sub(r".*\t(max_cq|max_srq_wr|gid_tbl_len):.*\n", "", CX6)
    assert ctl.refusal(*CLONE, text=text).startswith(
        "-: it lacks max_cq, max_srq_wr, gid_tbl_len; ")
    assert "log_max_cq =" not in ctl(*CLONE, "--partial", text=text)
    assert "from cx6-ib: max_cq, max_srq_wr, gid_tbl_len\n" in ctl.remarks

    # Tag matching's max_sge must not stand in for the device's.
    assert "it lacks max_sge;" in ctl.refusal(
        *CLONE, text=CX6.replace("\tmax_sge:\t\t\t30\n", ""))
    assert "run with -v" in ctl.refusal(*CLONE, text=report(figures("cx7-ib")))
    assert ctl.refusal(*CLONE, "--partial", text=CX6.replace(
        "vendor_part_id", "part")) == "-: it lacks vendor_part_id"


def test_a_port_that_is_not_shown_follows_the_other(ctl):
    profile = ctl(*CLONE, text=report(figures("cx1-ib")))
    first, second = re.split(r"\n\[port \d\]\n", profile)[1:]
    assert first == second and "speed = DDR" in second
    assert "port 2 is taken from port 1" in ctl.remarks


@pytest.mark.parametrize("field, value, complaint", [
    ("max_qp", "131,072", 'max_qp is "131,072"; expected a number'),
    ("max_qp", "131 072", 'max_qp is "131 072"; expected a number'),
    ("max_qp", "", 'max_qp is ""; expected a number'),
    ("max_qp", "9" * 30, "expected a number"),
    ("max_qp", "1310", "max_qp is 1310, but a ConnectX-6 gives a power of"),
    ("max_cqe", "4194304", "gives one less than a power of two"),
    ("phys_port_cnt", "200", "phys_port_cnt is 200, which no ConnectX"),
    ("fw_ver", "20.37", "expected three numbers"),
    ("port 1 max_mtu", "4096", "expected a name and then its code"),
    ("port 1 link_layer", "\x1b[2J", 'link_layer is "?[2J"'),
])
def test_a_bad_value_is_refused_with_its_line(ctl, field, value, complaint):
    text = report(figures("cx6-ib") | {field: value})
    line = text[:text.index(f"\t{field.split()[-1]}:")].count("\n") + 1
    refusal = ctl.refusal(*CLONE, text=text)
    assert refusal.startswith(f"-: line {line}: ") and complaint in refusal


@pytest.mark.parametrize("changes, complaint", [
    ({"vendor_part_id": "25204"}, "vendor_part_id 25204 is not a ConnectX"),
    ({"vendor_part_id": "4100"}, "the emulator has no ConnectX-3 VF"),
    ({"port 2 max_mtu": "4096 (5)"}, "shows port 2, but phys_port_cnt is 1"),
    ({"port 9 max_mtu": "4096 (5)"}, "port is 9; expected 1 to 8"),
])
def test_what_cannot_be_emulated_is_refused(ctl, changes, complaint):
    assert complaint in ctl.refusal(
        *CLONE, text=report(figures("cx6-ib") | changes))


def test_text_does_not_become_part_of_the_profile(ctl):
    text = report(figures("cx6-ib") | {"board_id": "x @y # [pci]"})
    assert "[pci]\n" in (profile := ctl(*CLONE, text=text))
    assert "@y" not in profile and "board_id is not a PSID" in ctl.remarks


def test_other_input_is_refused(ctl, tmp_path):
    for text in ("", "No IB devices found\n", IBSTAT):
        assert "no output of ibv_devinfo -v" in ctl.refusal(*CLONE, text=text)
    (tmp_path / "wide").write_text(CX6, "utf-16")
    for name, complaint in (("wide", "not UTF-8"), ("gone", "No such file"),
                            (".", "Is a directory")):
        assert complaint in ctl.refusal("clone", "--from-devinfo", name)
    assert "more than 256 devices" in ctl.refusal(*CLONE,
                                                  text="hca_id: a\n" * 300)


def test_the_limit_is_1_mib(ctl):
    for filler in ("\n", " ", "a"):
        assert ctl(*CLONE, text=CX6.ljust(1 << 20, filler)) == ctl(*CLONE,
                                                                   text=CX6)
    assert ctl.refusal(*CLONE, text=CX6.ljust((1 << 20) + 1)) == (
        "-: too large; the limit is 1 MiB")
    # It never ends, so only a reader that stops can refuse it.
    assert "1 MiB" in ctl.refusal("clone", "--from-devinfo", "/dev/zero")


def test_whatever_is_written_the_emulator_opens(ctl, cxemu, tmp_path):
    """Seeded changes to the numbers: each is refused, or gives a profile."""
    dice, written = random.Random(1), 0
    for _ in range(60):
        fields = figures(dice.choice(["cx2-ib", "cx6-ib", "cx6dx-eth"]))
        for field in dice.sample(sorted(fields), 3):
            number = (1 << dice.randrange(32)) - dice.randrange(2)
            fields[field] = f"{number} ({number % 40})"
        status, profile, _ = ctl.attempt(*CLONE, text=report(fields))
        assert status in (0, 2)
        if profile:
            written += 1
            (tmp_path / "my.card").write_text(profile)
            assert run(cxemu, "--library", PROFILES, "--card",
                       tmp_path / "my.card", "--pages").stderr == b""
    assert written > 10
