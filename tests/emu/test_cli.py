# SPDX-License-Identifier: GPL-2.0
"""The emulator's command line and control channel."""
import json
import signal

import pytest

from lib.bare.mlx5 import Function
from lib.bare.standalone import Standalone, card, refusal, run

CARD = card("cx5-ib")


@pytest.mark.parametrize("arguments, message", [
    ([], "no --card"),
    (["--crad", "x"], "--crad"),
    (["--card"], "--card"),
    ([*CARD, "--pages", "stray"], "unexpected argument stray"),
    (CARD, "has no --socket"),
    ([*CARD, "--socket=a", "--socket=b"], "has two sockets"),
    (["--set=caps.num_ports=1", *CARD], "--set must follow the --card"),
    ([*CARD, *CARD, "--pages"], "--pages takes one --card"),
    (CARD * 65, "at most 64 cards"),
    (["--card=absent.card", "--pages"], "absent.card: No such file"),
    (["--card=.", "--pages"], ".: Is a directory"),
    ([*CARD, "--socket=absent/s"], "--socket absent/s: No such file"),
    ([*CARD, "--socket=" + "s" * 200], "File name too long"),
    ([*CARD, "--socket=s", *CARD, "--socket=s"], "already in use"),
    ([*CARD, "--socket=s", "--trace=absent/t"], "--trace absent/t: No such"),
    ([*CARD, "--socket=s", "--fields=absent/f"], "--fields absent/f: No such"),
    ([*CARD, "--socket=s", "--capture=absent/c"], "absent/c: No such"),
    ([*CARD, "--socket=s", "--fault=dorp=1"], 'unknown fault "dorp=1"'),
    ([*CARD, "--socket=s", "--fault="], 'unknown fault ""'),
    ([*CARD, "--socket=s", "--fault=drop=101"], "from 0 to 100"),
    ([*CARD, "--socket=s", "--fault=drop=nan"], "from 0 to 100"),
    ([*CARD, "--socket=s", "--fault=drop=0,5"], '"5" is not seed=N'),
])
def test_bad_options_leave_nothing_behind(cxemu, tmp_path, monkeypatch,
                                          arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(cxemu, *arguments)
    assert not list(tmp_path.iterdir())


def test_a_file_in_the_sockets_place_is_kept(cxemu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("mine")
    assert "already in use" in refusal(cxemu, *CARD, "--socket=notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("name", ["cx3-ib", "cx5-ib"])
def test_pages_are_json_of_hexadecimal(cxemu, name):
    pages = json.loads(run(cxemu, *card(name), "--pages").stdout)
    assert any(any(bytes.fromhex(page)) for page in pages.values())


def test_identities_follow_from_the_cards_place(cxemu):
    with Standalone(cxemu, card("cx3-ib"), CARD) as emulator:
        status = emulator.control("status")
    assert status["violations"] == 0
    assert [(each["card"], each["family"], each["pages"],
             [port["guid"] for port in each["ports"]])
            for each in status["cards"]] == [
        (0, "mlx4", 0, ["0x0002c90300e00001", "0x0002c90300e00002"]),
        (1, "mlx5", 0, ["0x0002c90300e00101"])]


@pytest.mark.parametrize("line, message", [
    (b"wire 0 1 pause 3 1", "not an Ethernet port"),
    (b"heat 0 hot", "a temperature is from"),
    (b"stats", 'unknown command "stats"'),
    (b'"\xff\\', 'unknown command ""\ufffd\\"'),
    (b"status now", "usage: status"),
    (b"link 0 1", "usage: link CARD PORT up|down"),
    (b"link 1 1 up", "there is no card 1"),
    (b"link 0 0 up", "card 0 has no port 0"),
    (b"link 0 2 up", "card 0 has no port 2"),
    (b"link 0 1 sideways", "not sideways"),
    (b"fault drop=x", "drop=x: expected a percentage"),
    (b"fault refuse=", "expected only a command's name"),
    (b"flash 1 caps.xrc=0", "there is no card 1"),
    (b"flash 0 caps.xrcc=0", "did you mean caps.xrc?"),
    (b"flash 0 caps.xrc=2", "expected a number from 0 to 1"),
    (b"flash 0 caps.num_ports=2", "up to the board's 1"),
    (b"flash 0 port.speed=sdr", "flashing does not change port.speed"),
    (b"flash 0 profile.base=x", "can only be set in the file"),
    (b"s" * 20000, "at most 1024 bytes"),
], ids=lambda value: ascii(value[:20]))
def test_a_bad_command_gets_one_answer(cxemu, line, message):
    with Standalone(cxemu, CARD) as emulator:
        assert message in emulator.control(line)["error"]
        assert emulator.control("status")["violations"] == 0


def test_commands_as_people_type_them(cxemu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(cxemu, *CARD, "--socket=s", commands=(
        b"\r\n  LINK  0\t1 Down \r\n\nfault drop=0.5%,seed=7"))
    assert (result.returncode, result.stdout) == (0, b"ready\n{}\n{}\n")


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM])
def test_the_end_removes_the_socket(cxemu, ending):
    with Standalone(cxemu, CARD) as emulator:
        assert emulator.sockets[0].is_socket()
        if ending:
            emulator.process.send_signal(ending)
            emulator.process.wait(60)
        assert emulator.stop() == (0, "")
        assert not emulator.sockets[0].exists()


def test_a_violation_is_traced_and_fails_the_run(cxemu, tmp_path):
    trace = tmp_path / "trace"
    with Standalone(cxemu, CARD, options=["--trace", trace]) as emulator:
        function = Function(emulator)
        function.run("ENABLE_HCA")
        refused = function.attempt("ALLOC_PD")["status"]
        assert emulator.control("status")["violations"] == 1
        assert [line.split()[:3] for line in trace.read_text().splitlines()
                ] == [["0", "ENABLE_HCA", "status=0"],
                      ["0", "ALLOC_PD", f"status={refused}"]]
        status, errors = emulator.stop()
    assert status == 1
    assert errors.startswith("cxemu: violation: card 0: ALLOC_PD")


@pytest.mark.parametrize("option", ["--trace", "--capture"])
def test_a_log_that_could_not_be_written_fails_the_run(cxemu, option):
    with Standalone(cxemu, CARD, options=[option, "/dev/full"]) as emulator:
        Function(emulator).run("ENABLE_HCA")
        assert emulator.stop() == (
            2, "cxemu: /dev/full: could not be written in full\n")
