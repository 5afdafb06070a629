# SPDX-License-Identifier: GPL-2.0
"""Downloads Debian packages with a private apt state, as any user."""
import os
import platform
from pathlib import Path

from .cache import run
from .errors import CxvmError

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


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


def _configure(state: Path, suites: list[str], left_out: list[str]) -> Path:
    for folder in ("etc/apt/apt.conf.d", "etc/apt/preferences.d",
                   "var/lib/apt/lists/partial",
                   "var/cache/apt/archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    mirror = _mirror()
    (state / "etc/apt/sources.list").write_text("".join(
        f"deb [signed-by={KEYRING}] {mirror} {suite} main\n"
        for suite in suites))
    (state / "status").write_text("".join(map(_claim_installed, left_out)))
    (state / "apt.conf").write_text("\n".join([
        f'Dir "{state}";',
        f'Dir::State::status "{state}/status";',
        'APT::Architecture "amd64";',
        'APT::Architectures "amd64";',
        'APT::Install-Recommends "false";',
        'APT::Sandbox::User "root";',
        'APT::Update::Error-Mode "any";',
        'Acquire::Languages "none";',
        'Acquire::Retries "3";',
        *_host_settings(), ""]))
    return state / "apt.conf"


def download(state: Path, suites: list[str], wanted: list[str]) -> list[Path]:
    """Fetches packages and what they depend on, except any named "!package".

    What an interrupted call left in `state` is used again.
    """
    left_out = [name[1:] for name in wanted if name.startswith("!")]
    names = [name for name in wanted if not name.startswith("!")]
    env = {"APT_CONFIG": str(_configure(state, suites, left_out))}
    run(["apt-get", "update"], "downloading package lists", env)
    run(["apt-get", "autoclean"], "dropping outdated downloads", env)
    run(["apt-get", "install", "--download-only", "--yes", *names],
        "downloading packages", env)
    return sorted((state / "var/cache/apt/archives").glob("*.deb"))
