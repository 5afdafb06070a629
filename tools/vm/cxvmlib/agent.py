# SPDX-License-Identifier: GPL-2.0
"""The host's end of guest/agent.c: jobs in a guest, and their output."""
import enum
import itertools
import signal
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .errors import CxvmError, GuestError

HEADER = struct.Struct("<III")
MAX_PAYLOAD = 256 * 1024
MAX_CHUNK = 16384
# The agent speaks every two seconds; the margin is for a loaded host.
SILENCE_SECONDS = 120
# The debug kernel needs most of a CPU-minute before its agent can speak.
BOOT_SECONDS = 600

Sink = Callable[[bytes], object]


class Kind(enum.IntEnum):
    START = 0
    START_ON_TTY = 1
    INPUT = 2
    SIGNAL = 3
    ALIVE = 4
    INPUT_TAKEN = 5
    OUTPUT = 6
    ERROR_OUTPUT = 7
    EXITED = 8


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


class Job:
    """A process in a guest. Its output is kept, unless sinks take it."""

    def __init__(self, agent: "Agent", number: int, title: str,
                 sinks: tuple[Sink, Sink] | None):
        self.status: int | None = None
        self._agent, self._number, self._title = agent, number, title
        self._stdout, self._stderr = bytearray(), bytearray()
        self._sinks = sinks or (self._stdout.extend, self._stderr.extend)
        self._input_taken = True

    @property
    def stdout(self) -> str:
        return self._stdout.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    def wait(self, timeout: float | None = 120, check: bool = True) -> Result:
        """Waits for the end; with `check`, any status but 0 is an error."""
        self._wait(lambda: self.status is not None, timeout, "end")
        assert self.status is not None
        if check and self.status:
            raise self._failure(f"ended with status {self.status}")
        return Result(self.status, self.stdout, self.stderr)

    def wait_for_output(self, text: str, timeout: float = 120) -> None:
        def seen() -> bool:
            return text in self.stdout or text in self.stderr

        self._wait(lambda: seen() or self.status is not None, timeout,
                   f"print '{text}'")
        if not seen():
            raise self._failure(f"ended without printing '{text}'")

    def write(self, data: bytes) -> None:
        """Feeds standard input, as fast as the job takes it."""
        for at in range(0, len(data), MAX_CHUNK):
            self._input_taken = False
            self._agent.send(Kind.INPUT, self._number, data[at:at + MAX_CHUNK])
            self._wait(lambda: self._input_taken or self.status is not None,
                       None, "read its input")

    def end_input(self) -> None:
        self._agent.send(Kind.INPUT, self._number, b"")

    def kill(self, number: int = signal.SIGKILL) -> None:
        """Signals the job's whole process group."""
        self._agent.send(Kind.SIGNAL, self._number, bytes([number]))

    def receive(self, kind: int, payload: bytes) -> None:
        if kind == Kind.EXITED:
            self.status = payload[0]
        elif kind == Kind.INPUT_TAKEN:
            self._input_taken = True
        else:
            self._sinks[kind == Kind.ERROR_OUTPUT](payload)

    def _wait(self, done: Callable[[], bool], timeout: float | None,
              goal: str) -> None:
        if not self._agent.wait(done, timeout):
            self.kill()
            raise self._failure(f"did not {goal} within {timeout:g} s")

    def _failure(self, what: str) -> GuestError:
        output = (self.stdout[-6000:] + self.stderr[-6000:]).rstrip()
        return self._agent.failure(f"'{self._title}' {what}\n{output}")


class Agent:
    def __init__(self, port: socket.socket,
                 failure: Callable[[str], GuestError], booting: bool):
        self.failure = failure
        self._port = port
        self._jobs: dict[int, Job] = {}
        self._numbers = itertools.count(1)
        self._changed = threading.Condition()
        self._one_sender = threading.Lock()
        self._booted = False
        self._lost = ""
        port.settimeout(BOOT_SECONDS if booting else SILENCE_SECONDS)
        threading.Thread(target=self._listen, daemon=True).start()

    def wait_for_boot(self) -> None:
        """Only a cold boot needs this; a restored agent is ready at once."""
        self.wait(lambda: self._booted, None)

    def check_alive(self) -> None:
        if self._lost:
            raise self.failure(self._lost)

    def start(self, argv: Sequence[str], title: str, tty: bool = False,
              sinks: tuple[Sink, Sink] | None = None) -> Job:
        words = "\0".join([*argv, ""]).encode(errors="surrogateescape")
        if len(words) > MAX_PAYLOAD:
            raise CxvmError(f"the command has {len(words)} bytes; "
                            f"the limit is {MAX_PAYLOAD}")
        number = next(self._numbers)
        job = self._jobs[number] = Job(self, number, title, sinks)
        self.send(Kind.START_ON_TTY if tty else Kind.START, number, words)
        return job

    def send(self, kind: Kind, job: int, payload: bytes) -> None:
        try:
            with self._one_sender:
                self._port.sendall(HEADER.pack(kind, job, len(payload))
                                   + payload)
        except OSError:
            raise self.failure(self._lost or "the guest stopped") from None

    def wait(self, done: Callable[[], bool], timeout: float | None) -> bool:
        """Returns False on timeout, and fails if the guest is lost first."""
        with self._changed:
            self._changed.wait_for(lambda: done() or self._lost, timeout)
            if done():
                return True
        self.check_alive()
        return False

    def _listen(self) -> None:
        lost = "the guest stopped"
        started = time.monotonic()
        try:
            self._receive_frames()
        except TimeoutError:
            lost = ("the guest hung: no sign of life for "
                    f"{self._port.gettimeout():g} s, "
                    f"{time.monotonic() - started:.0f} s after its start")
        except BrokenPipeError:
            lost = "nobody is reading the command's output"
        except ConnectionError:
            pass
        except OSError as error:
            lost = f"cannot write the command's output: {error.strerror}"
        finally:
            self._port.close()
            with self._changed:
                self._lost = lost
                self._changed.notify_all()

    def _receive_frames(self) -> None:
        with self._port.makefile("rb") as stream:
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                kind, number, length = HEADER.unpack(header)
                payload = stream.read(length)
                if not self._booted:
                    self._port.settimeout(SILENCE_SECONDS)
                if len(payload) == length and number in self._jobs:
                    self._jobs[number].receive(kind, payload)
                if kind == Kind.EXITED:
                    del self._jobs[number]
                with self._changed:
                    self._booted = True
                    self._changed.notify_all()
