# SPDX-License-Identifier: GPL-2.0
"""Joins the caller's standard streams to a command in each guest."""
import os
import sys
import termios
import threading
import time
import tty
from contextlib import suppress
from typing import BinaryIO

from .agent import Job
from .cache import progress
from .errors import GuestError
from .guest import Guest

# Once one node has failed, its peers may be waiting for it for ever.
GRACE_SECONDS = 30
MAX_HELD_BYTES = 65536


class _Output:
    """With `whole_lines`, keeps several guests from mixing within a line."""

    def __init__(self, stream: BinaryIO, whole_lines: bool):
        self._stream, self._whole_lines = stream, whole_lines
        self._held = b""

    def write(self, data: bytes) -> None:
        data, self._held = self._held + data, b""
        if self._whole_lines and len(data) < MAX_HELD_BYTES:
            end = data.rfind(b"\n") + 1
            data, self._held = data[:end], data[end:]
        self._stream.write(data)
        self._stream.flush()

    def finish(self) -> None:
        self._whole_lines = False
        self.write(b"")


def _forward_input(job: Job) -> None:
    def forward() -> None:
        # The wait for the job reports a lost guest; no need to do it twice.
        with suppress(GuestError):
            with suppress(OSError):
                while job.status is None and (data := os.read(0, 65536)):
                    job.write(data)
            job.end_input()

    threading.Thread(target=forward, daemon=True).start()


def _wait_for_all(guests: list[Guest], jobs: list[Job],
                  timeout: float | None) -> int:
    """Returns the status of the first job to fail, or 0."""
    started = time.monotonic()
    status, failed_at = 0, 0.0
    while True:
        now = time.monotonic()
        running = [guest for guest, job in zip(guests, jobs)
                   if job.status is None]
        for job in jobs:
            if job.status and not status:
                status, failed_at = job.status, now
        if not running:
            return status
        for guest in running:
            guest.machine.agent.check_alive()
        if status and now > failed_at + GRACE_SECONDS:
            progress(f"a node failed; not waiting for {running[0].name}")
            return status
        if timeout and now > started + timeout:
            raise running[0].machine.failure(
                f"the command did not end within {timeout:g} s")
        time.sleep(0.05)


def run_command(guests: list[Guest], argv: list[str],
                timeout: float | None) -> int:
    """Runs `argv` in every guest. Standard input goes to the first."""
    outputs = [[_Output(stream.buffer, len(guests) > 1)
                for stream in (sys.stdout, sys.stderr)] for _ in guests]
    jobs = [guest.start(argv, sinks=(out.write, err.write))
            for guest, (out, err) in zip(guests, outputs)]
    for job in jobs[1:]:
        job.end_input()
    # Reading a terminal would stop a cxvm that runs in the background.
    if os.isatty(0):
        jobs[0].end_input()
    else:
        _forward_input(jobs[0])
    try:
        return _wait_for_all(guests, jobs, timeout)
    finally:
        for out, err in outputs:
            out.finish()
            err.finish()


def run_shell(guest: Guest) -> int:
    """Gives the caller's terminal a shell in `guest`."""
    columns, rows = os.get_terminal_size(0)
    output = _Output(sys.stdout.buffer, whole_lines=False)
    job = guest.start(
        ["env", f"TERM={os.environ.get('TERM', 'dumb')}", "sh", "-c",
         f"stty rows {rows} columns {columns}; exec bash"],
        tty=True, sinks=(output.write, output.write))
    saved = termios.tcgetattr(0)
    tty.setraw(0)
    try:
        _forward_input(job)
        return job.wait(timeout=None, check=False).status
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
