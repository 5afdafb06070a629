# SPDX-License-Identifier: GPL-2.0
"""cxctl, built from the checkout: run with no card in sight, or in a guest."""
import functools
import json
import subprocess

from cxvmlib import build
from cxvmlib.kernel import DEFAULT_DISTRO, distro

WORK = "/mnt/work"


@functools.cache
def program():
    return build.guest_programs("tools/ctl", DEFAULT_DISTRO,
                                *build.EMULATOR_SOURCES) / "cxctl"


def inside(folder, argv, text=None):
    """Runs `argv` in a tree that has no sysfs, with `folder` as its home."""
    binds = {build.MOUNT: program().parents[1], WORK: folder}
    return subprocess.run(distro(DEFAULT_DISTRO).inside(argv, binds, WORK),
                          input=text or "", text=True, errors="replace",
                          capture_output=True, timeout=300)


class Ctl:
    """`run` takes an argv and returns a status, an output and an error."""

    def __init__(self, run):
        self._run = run

    def attempt(self, *words, **how):
        return self._run([*map(str, words)], **how)

    def __call__(self, *words, status=0, **how):
        """Returns what it printed, and keeps its remarks."""
        found, output, errors = self.attempt(*words, **how)
        assert found == status, output + errors
        self.remarks = errors
        return output

    def json(self, *words, **how):
        return json.loads(self(*words, "--json", **how))

    def refusal(self, *words, **how):
        """Returns the one line with which it refuses."""
        assert self(*words, status=2, **how) == ""
        [line] = self.remarks.splitlines()
        assert line.startswith("cxctl: ")
        return line.removeprefix("cxctl: ")


def on_host(folder):
    def run(words, text=None):
        result = inside(folder, [f"{build.MOUNT}/out/cxctl", *words], text)
        return result.returncode, result.stdout, result.stderr

    return Ctl(run)


def in_guest(guest):
    def run(words, under=()):
        result = guest.run([*under, "cxctl", *words], 400, check=False)
        return result.status, result.stdout, result.stderr

    guest.run(["cp", program(), "/usr/local/bin"])
    return Ctl(run)


def cells(table):
    """An aligned table's rows, cut where the titles of its columns start."""
    titles, *lines = table.splitlines()
    starts = [at for at, letter in enumerate(titles)
              if letter != " " and titles[at - 1:at] in ("", " ")]
    assert all(line[at - 2:at] == "  " for line in lines for at in starts[1:])
    return [{title.lower(): line[start:end].rstrip() for title, start, end
             in zip(titles.split(), starts, [*starts[1:], None])}
            for line in lines]
