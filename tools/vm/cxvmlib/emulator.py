# SPDX-License-Identifier: GPL-2.0
"""One cxemu process, which serves every card of a cluster."""
import json
import re
import select
import subprocess
import threading
from pathlib import Path
from typing import Any

from . import build
from .cache import Argv
from .errors import CxvmError
from .spec import PROFILES, Card
from .tree import HOST

ANSWER_SECONDS = 60
NOTE = re.compile("^cxemu: (note: .*)", re.MULTILINE)


def command() -> list[str | Path]:
    """The command that runs cxemu, built from the current sources."""
    return HOST.native(build.emulator())


def _vf_socket(card_socket: Path, number: int) -> Path:
    return Path(f"{card_socket}.vf{number}")


def _card_options(card: Card, sockets: list[Path]) -> list[str | Path]:
    options: list[str | Path] = []
    for function, socket in enumerate(sockets):
        options += ["--card", card.profile, "--socket", socket]
        options += [f"--set={setting}" for setting in card.settings]
        options += ["--second-function"] if function else []
        options += [f"--vf-socket={_vf_socket(socket, number)}"
                    for number in range(1, card.vfs + 1)]
    return options


class Emulator:
    def __init__(self, cards: list[Card], nics: int, options: Argv,
                 scratch: Path):
        # For each card, the sockets of its functions.
        self.sockets = [[scratch / f"card{n}.{f}" for f in range(c.functions)]
                        for n, c in enumerate(cards)]
        self.nic_sockets = [scratch / f"nic{n}" for n in range(nics)]
        arguments: list[str | Path] = ["--library", PROFILES, *options]
        for socket in self.nic_sockets:
            arguments += ["--nic-socket", socket]
        for card, sockets in zip(cards, self.sockets):
            arguments += _card_options(card, sockets)
        self._log = scratch.resolve() / "cxemu.log"
        self._one_caller = threading.Lock()
        with open(self._log, "w") as log:
            self._process = subprocess.Popen(
                [*command(), *arguments], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=log, bufsize=0,
                start_new_session=True)
        self._answer()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def log(self) -> str:
        """What the emulator has said so far, violations included."""
        return self._log.read_text(errors="replace")

    def notes(self) -> list[str]:
        """Its remarks on the cards, once each though several cards earn it."""
        return [*dict.fromkeys(NOTE.findall(self.log()))]

    def control(self, line: str) -> Any:
        """Sends one control command and returns its JSON answer."""
        assert self._process.stdin
        with self._one_caller:
            try:
                self._process.stdin.write(f"{line}\n".encode())
            except BrokenPipeError:
                raise CxvmError(self.stop()) from None
            answer = json.loads(self._answer())
        if "error" in answer:
            raise CxvmError(f"cxemu refused '{line}': {answer['error']}")
        return answer

    def number_of(self, socket: Path) -> int:
        """The emulator's number for the function that listens there."""
        return [one for card in self.sockets for one in card].index(socket)

    def virtual_functions(self, socket: Path) -> dict[int, Path]:
        """Those of the function that listens there: {devfn: socket}."""
        number = self.number_of(socket)
        return {card["devfn"]: _vf_socket(socket, card["function"])
                for card in self.control("status")["cards"]
                if card.get("physical") == number}

    def fault(self, spec: str) -> None:
        """Takes the spacing that --fault takes; a control line cannot."""
        self.control("fault " + re.sub(" ?([,=]) ?", r"\1",
                                       " ".join(spec.split())))

    def fired(self, kind: str | None = None, card: int | None = None) -> int:
        """How often the faults of that kind on that card have fired."""
        return sum(fault["fired"] for fault in self.control("status")["faults"]
                   if kind in (None, fault["kind"])
                   and card in (None, fault["card"]))

    def stop(self) -> str | None:
        """Ends the emulator and returns its complaint, if it has one."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            status = self._process.wait(ANSWER_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            status = self._process.wait()
        lines = self.log().splitlines()[:60]
        if status < 0 or not lines:
            lines.append(f"cxemu ended with status {status}")
        return "\n".join(lines) if status else None

    def _answer(self) -> bytes:
        output = self._process.stdout
        assert output
        if not select.select([output], [], [], ANSWER_SECONDS)[0]:
            self._process.kill()
        if line := output.readline():
            return line
        raise CxvmError(self.stop())
