# SPDX-License-Identifier: GPL-2.0
"""One cxemu process, which serves every card of a cluster."""
import json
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


def command() -> list[str | Path]:
    """The command that runs cxemu, built from the current sources."""
    return HOST.native(build.emulator())


class Emulator:
    def __init__(self, cards: list[Card], nics: int, options: Argv,
                 scratch: Path):
        self.sockets = [scratch / f"card{n}" for n in range(len(cards))]
        self.nic_sockets = [scratch / f"nic{n}" for n in range(nics)]
        arguments: list[str | Path] = ["--library", PROFILES, *options]
        for socket in self.nic_sockets:
            arguments += ["--nic-socket", socket]
        for card, socket in zip(cards, self.sockets):
            arguments += ["--card", card.profile]
            for setting in card.settings:
                arguments += ["--set", setting]
            arguments += ["--socket", socket]
        self._log = scratch / "cxemu.log"
        self._one_caller = threading.Lock()
        with open(self._log, "w") as log:
            self._process = subprocess.Popen(
                [*command(), *arguments], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=log, bufsize=0,
                start_new_session=True)
        self._answer()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def log(self) -> str:
        """What the emulator has said so far, violations included."""
        return self._log.read_text(errors="replace")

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
