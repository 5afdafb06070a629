# SPDX-License-Identifier: GPL-2.0
"""The cache of everything that is slow to make.

An entry is a directory named after its inputs, so checkouts can share the
cache and a changed input never meets a stale result. An entry counts only once
it holds a stamp, so an interrupted build is taken up again by the next run.
"""
import fcntl
import hashlib
import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import CxvmError

SOURCE = Path(__file__).resolve().parents[3]
VM_DIR = SOURCE / "tools/vm"
CACHE = Path(os.environ.get("CXVM_CACHE") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "connectx"
)).resolve()
# An installed copy has no Makefile, and is not the user's to write in.
BUILD = (SOURCE if (SOURCE / "Makefile").exists() else CACHE) / "build"
JOBS = len(os.sched_getaffinity(0))

Argv = Sequence[str | Path]


def progress(message: str) -> None:
    """Nobody can be told that the terminal is gone or the log is full."""
    with suppress(OSError):
        os.write(2, f"cxvm: {message}\n".encode(errors="replace"))


def digest(*inputs: str | Path) -> str:
    """Names a set of inputs. A path stands for its file's contents."""
    total = hashlib.sha256()
    for item in inputs:
        data = item.read_bytes() if isinstance(item, Path) else item.encode()
        total.update(b"%d:%b" % (len(data), data))
    return total.hexdigest()[:12]


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / ".lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"waiting for another process to finish {directory}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def refresh(directory: Path, key: str, build: Callable[[Path], None]) -> Path:
    """Calls build(directory) unless it last finished there with this key."""
    stamp = directory / ".stamp"

    def current() -> bool:
        # Whoever has the lock may remove the stamp at any moment.
        with suppress(FileNotFoundError):
            return stamp.read_text() == key
        return False

    if not current():
        with locked(directory):
            if not current():
                stamp.unlink(missing_ok=True)
                build(directory)
                stamp.write_text(key)
    return directory


def entry(name: str, key: str, build: Callable[[Path], None]) -> Path:
    return refresh(CACHE / f"{name}-{key}", key, build)


def run(argv: Argv, what: str, env: dict[str, str] | None = None) -> str:
    """Runs one set-up step and returns its output, shown only on failure."""
    started = time.monotonic()
    try:
        child = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, errors="replace",
            env=os.environ | (env or {}))
    except OSError as error:
        raise CxvmError(f"{what}: {error}") from error
    with child:
        while True:
            try:
                output, _ = child.communicate(timeout=30)
                break
            except subprocess.TimeoutExpired:
                progress(f"still {what} ({time.monotonic() - started:.0f} s)")
            except BaseException:
                child.terminate()
                raise
    if child.returncode:
        tail = "\n".join(output.splitlines()[-80:])
        raise CxvmError(f"{what} failed:\n{tail}")
    return output
