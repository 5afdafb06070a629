# SPDX-License-Identifier: GPL-2.0
"""Joins the caller's standard streams to a command in each guest."""
import os
import select
import termios
import threading
import time
import tty
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress

from .agent import Job
from .cache import progress
from .errors import CommandTimeout, GuestError
from .guest import Guest

# Once one node has failed, its peers may be waiting for it for ever.
GRACE_SECONDS = 30
STACKS_SECONDS = 60
MAX_HELD_BYTES = 65536


class _Output:
    """With `whole_lines`, keeps several guests from mixing within a line."""
    _one_writer = threading.Lock()

    def __init__(self, fd: int, whole_lines: bool, prefix: str = ""):
        self._fd, self._whole_lines = fd, whole_lines
        self._prefix = prefix.encode()
        self._held, self._in_line = b"", False

    def write(self, data: bytes) -> None:
        data, self._held = self._held + data, b""
        if self._whole_lines and len(data) < MAX_HELD_BYTES:
            end = data.rfind(b"\n") + 1
            data, self._held = data[:end], data[end:]
        if data:
            self._send(self._prefixed(data))

    def finish(self) -> None:
        self._whole_lines = False
        self.write(b"")
        if self._prefix and self._in_line:
            self.write(b"\n")

    def _prefixed(self, data: bytes) -> bytes:
        start = b"" if self._in_line else self._prefix
        self._in_line = not data.endswith(b"\n")
        return (start + data[:-1].replace(b"\n", b"\n" + self._prefix)
                + data[-1:])

    def _send(self, data: bytes) -> None:
        """Unbuffered, so that no failed write is tried again at exit."""
        with self._one_writer:
            while data:
                select.select([], [self._fd], [])
                data = data[os.write(self._fd, data):]


def _forward_input(job: Job) -> None:
    def forward() -> None:
        # The wait for the job reports a lost guest; no need to do it twice.
        with suppress(GuestError):
            with suppress(OSError):
                while job.status is None and (data := os.read(0, 65536)):
                    job.write(data)
            job.end_input()

    threading.Thread(target=forward, daemon=True).start()


@contextmanager
def _raw_terminal(shared: bool) -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0)
    if shared:
        # Lines from the other guests still have to start at the left.
        raw = termios.tcgetattr(0)
        raw[tty.OFLAG] = saved[tty.OFLAG]
        termios.tcsetattr(0, termios.TCSANOW, raw)
    try:
        yield
    finally:
        # After a hang-up there is no terminal to restore.
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, saved)


def _describe_hang(guests: list[Guest], what: str) -> str:
    jobs = [guest.start(["cxvm-stacks"]) for guest in guests]
    deadline = time.monotonic() + STACKS_SECONDS
    for job in jobs:
        with suppress(GuestError):
            job.wait(max(deadline - time.monotonic(), 0))
    return "\n".join(
        str(guest.machine.failure(f"{what}\n--- processes\n"
                                  + job.stdout.rstrip()))
        for guest, job in zip(guests, jobs) if job.stdout) or what


class Session:
    """`env` is the command's, and that of any which it starts by cxvm-on."""

    def __init__(self, guests: list[Guest], env: Mapping[str, str],
                 prefix: bool):
        self._guests, self._env, self._prefix = guests, env, prefix
        self._outputs: list[_Output] = []
        if len(guests) > 1:
            for guest in guests:
                guest.accept_commands(env, (self._output(guest, 1).write,
                                            self._output(guest, 2).write))

    def run(self, numbers: Sequence[int], argv: list[str],
            timeout: float | None, terminal: bool) -> int:
        """Runs `argv` in those guests. The first gets standard input, or the
        whole `terminal`. Returns the status of the first to fail, or 0."""
        first, *others = (self._guests[number] for number in numbers)
        start = self._start_on_terminal if terminal else self._start
        jobs = {first: start(first, argv)}
        for guest in others:
            jobs[guest] = self._start(guest, argv)
            jobs[guest].end_input()
        shared = len(self._guests) > 1
        with _raw_terminal(shared) if terminal else nullcontext():
            # Reading a terminal would stop a cxvm that runs in the background.
            if terminal or not os.isatty(0):
                _forward_input(jobs[first])
            else:
                jobs[first].end_input()
            try:
                return self._wait(jobs, timeout,
                                  jobs[first] if terminal else None)
            finally:
                for output in self._outputs:
                    output.finish()

    def _output(self, guest: Guest, fd: int) -> _Output:
        self._outputs.append(_Output(
            fd, len(self._guests) > 1,
            f"{guest.name}: " if self._prefix else ""))
        return self._outputs[-1]

    def _start(self, guest: Guest, argv: list[str]) -> Job:
        return guest.start(argv, env=self._env, sinks=(
            self._output(guest, 1).write, self._output(guest, 2).write))

    def _start_on_terminal(self, guest: Guest, argv: list[str]) -> Job:
        columns, rows = os.get_terminal_size(0)
        output = _Output(1, whole_lines=False)
        return guest.start(
            ["/bin/sh", "-c",
             f'/bin/stty rows {rows} columns {columns}; exec "$@"', "sh",
             *argv], tty=True, sinks=(output.write, output.write),
            env={"TERM": os.environ.get("TERM", "dumb"), **self._env})

    def _wait(self, jobs: dict[Guest, Job], timeout: float | None,
              attended: Job | None) -> int:
        """A job that somebody is typing at is not hurried by its peers."""
        started = time.monotonic()
        status, failed_at = 0, 0.0
        while True:
            now = time.monotonic()
            running = [guest for guest in jobs if jobs[guest].status is None]
            for job in jobs.values():
                if job.status and not status:
                    status, failed_at = job.status, now
            if not running:
                return status
            for guest in self._guests:
                if guest in running or guest not in jobs:
                    guest.machine.agent.check_alive()
            if attended and attended.status is None:
                failed_at = now
            if status and now > failed_at + GRACE_SECONDS:
                progress(f"a node failed; not waiting for {running[0].name}")
                return status
            if timeout and now > started + timeout:
                raise CommandTimeout(_describe_hang(
                    self._guests,
                    f"the command did not end within {timeout:g} s"))
            time.sleep(0.05)
