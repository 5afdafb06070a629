# SPDX-License-Identifier: GPL-2.0
"""Commands in a guest that start no process, and waiting for their effect."""
import time
from itertools import count

PATIENCE = 300


def until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
    return value


class Shell:
    """One bash for many lines, since the debug kernel is slow to start one."""

    def __init__(self, guest):
        self.guest = guest
        self._job = guest.start("cd / && exec bash 2>&1")
        self._marks = count()

    def attempt(self, line):
        """Returns the status and the output."""
        start, mark = len(self._job.stdout), f"<{next(self._marks)}>"
        self._job.write(f"{line}\necho \"?$?{mark}\"\n".encode())
        self._job.wait_for_output(mark, PATIENCE)
        output, _, status = self._job.stdout[start:].rpartition("?")
        return int(status.partition("<")[0]), output

    def __call__(self, line):
        status, output = self.attempt(line)
        assert not status, f"{line}: {output}"
        return output

    def read(self, path):
        return self(f'read -rd "" text <{path}; echo "$text"').strip()

    def seconds(self, line):
        """How long the line took by the guest's clock."""
        times = self(f"start=$EPOCHREALTIME; {line} && "
                     "echo $start $EPOCHREALTIME").split()
        return float(times[-1]) - float(times[-2])


def accepts(shell, path, text):
    return not shell.attempt(f"printf %s '{text}' >{path}")[0]


def glob(shell, pattern):
    return shell(f"shopt -s nullglob; echo {pattern}").split()
