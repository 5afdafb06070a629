# SPDX-License-Identifier: GPL-2.0
"""Downloads Debian packages with a private apt state, as any user."""
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from .cache import Argv, run
from .errors import CxvmError

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
ARCHIVES = "var/cache/apt/archives"


def _mirror() -> str:
    if chosen := os.environ.get("CXVM_MIRROR"):
        return chosen
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    targets = run(["apt-get", "indextargets", "--no-release-info", "--format",
                   "$(RELEASE) $(COMPONENT) $(REPO_URI)"],
                  "reading apt's sources")
    for line in targets.splitlines():
        if line.startswith(f"{release} main "):
            return line.split()[2]
    raise CxvmError(f"apt has no source for '{release} main'; "
                    "set CXVM_MIRROR to the address of a Debian mirror")


def _host_settings() -> list[str]:
    """How the host's apt reaches its mirror, and how old it lets that be."""
    settings = run(["apt-config", "dump"], "reading apt's settings")
    return [line for line in settings.splitlines()
            if line.startswith(("Acquire::http",
                                "Acquire::Check-Valid-Until"))]


def _claim_installed(package: str) -> str:
    return (f"Package: {package}\nStatus: install ok installed\n"
            "Architecture: all\nVersion: 99:0\nMaintainer: none\n"
            "Description: left out\n\n")


def _configure(state: Path, suites: Sequence[str], status: Path,
               foreign: Sequence[str] = ()) -> dict[str, str]:
    for folder in ("etc/apt/apt.conf.d", "etc/apt/preferences.d",
                   "var/lib/apt/lists/partial", f"{ARCHIVES}/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    mirror, architectures = _mirror(), ",".join(sorted({"amd64", *foreign}))
    (state / "etc/apt/sources.list").write_text("".join(
        f"deb [signed-by={KEYRING}] {mirror} {suite} main\n"
        for suite in suites))
    (state / "apt.conf").write_text("\n".join([
        f'Dir "{state}";',
        f'Dir::State::status "{status}";',
        'APT::Architecture "amd64";',
        f'APT::Architectures "{architectures}";',
        'APT::Install-Recommends "false";',
        'APT::Sandbox::User "root";',
        'APT::Update::Error-Mode "any";',
        'Acquire::Languages "none";',
        'Acquire::Retries "3";',
        *_host_settings(), ""]))
    env = {"APT_CONFIG": str(state / "apt.conf")}
    run(["apt-get", "update"], "downloading package lists", env)
    run(["apt-get", "autoclean"], "dropping outdated downloads", env)
    return env


def _marked(mark: str, wanted: list[str]) -> list[str]:
    return [name[1:] for name in wanted if name.startswith(mark)]


def download(state: Path, suites: list[str], wanted: list[str]) -> list[Path]:
    """Fetches packages and what they depend on, except any named "!package".
    An "=pattern" comes without its dependencies, and may be foreign.

    What an interrupted call left in `state` is used again.
    """
    status = state / "status"
    state.mkdir(parents=True, exist_ok=True)
    status.write_text("".join(map(_claim_installed, _marked("!", wanted))))
    names = [name for name in wanted if name[0] not in "!="]
    run(["apt-get", "install", "--download-only", "--yes", *names],
        "downloading packages", _configure(state, suites, status))
    if alone := _marked("=", wanted):
        foreign = re.findall(r"\?architecture\((\w+)\)", " ".join(alone))
        run(["env", "-C", state / ARCHIVES, "apt-get", "download", *alone],
            "downloading packages", _configure(state, suites, status, foreign))
    return sorted((state / ARCHIVES).glob("*.deb"))


def prepare(root: Path, suites: Sequence[str], arguments: Argv) -> None:
    """Fetches into `root` what its own apt-get will need for `arguments`."""
    env = _configure(root, suites, root / "var/lib/dpkg/status")
    run(["apt-get", "--download-only", "--yes", *arguments],
        "downloading packages", env)
