# SPDX-License-Identifier: GPL-2.0
"""Downloads Debian packages with a private apt state, as any user."""
import difflib
import os
import platform
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from .cache import Argv, run
from .errors import CxvmError

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
ARCHIVES = "var/cache/apt/archives"
STATUS = "var/lib/dpkg/status"


def _mirror() -> str:
    if chosen := os.environ.get("CXVM_MIRROR"):
        return chosen
    host = platform.freedesktop_os_release()
    if host["ID"] != "debian":
        raise CxvmError(f"this host is {host['NAME']}, and guests are made of "
                        "Debian's packages; set CXVM_MIRROR to the address of "
                        "a Debian mirror")
    release = host.get("VERSION_CODENAME")
    targets = run(["apt-get", "indextargets", "--no-release-info", "--format",
                   "$(RELEASE) $(COMPONENT) $(REPO_URI)"],
                  "reading apt's sources")
    for line in targets.splitlines():
        if line.startswith(f"{release} main "):
            return line.split()[2]
    raise CxvmError(f"apt has no source for '{release} main'; "
                    "set CXVM_MIRROR to the address of a Debian mirror")


def _keyring() -> Path:
    keyring = Path(os.environ.get("CXVM_KEYRING") or KEYRING).absolute()
    if not keyring.is_file():
        raise CxvmError(f"Debian's keys are not at {keyring}; install "
                        "debian-archive-keyring, or set CXVM_KEYRING to a "
                        "file that holds them")
    return keyring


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
    # Signed-By would not take a path with a space in it.
    keyring, keys = _keyring(), state / "var/lib/apt/keys"
    shutil.rmtree(keys, ignore_errors=True)
    keys.mkdir()
    shutil.copyfile(keyring, keys / (
        "debian.asc" if keyring.suffix == ".asc" else "debian.gpg"))
    (state / "etc/apt/sources.list").write_text("".join(
        f"deb {mirror} {suite} main\n" for suite in suites))
    (state / "apt.conf").write_text("\n".join([
        f'Dir "{state}";',
        f'Dir::State::status "{status}";',
        f'Dir::Etc::TrustedParts "{keys}";',
        'APT::Architecture "amd64";',
        f'APT::Architectures "{architectures}";',
        'APT::Install-Recommends "false";',
        'APT::Sandbox::User "root";',
        'APT::Update::Error-Mode "any";',
        'Acquire::Languages "none";',
        'Acquire::Retries "3";',
        # Debian 12's apt can wait for ever for a retry that it has put off.
        'Acquire::Retries::Delay "false";',
        *_host_settings(), ""]))
    env = {"APT_CONFIG": str(state / "apt.conf")}
    try:
        run(["apt-get", "update"], "downloading package lists", env)
    except CxvmError as error:
        raise CxvmError(
            f"{error}\nIf the mirror lacks Debian {suites[0]}, or {keyring} "
            "its keys, set CXVM_MIRROR or CXVM_KEYRING.") from None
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
    env = _configure(root, suites, root / STATUS)
    run(["apt-get", "--download-only", "--yes", *arguments],
        "downloading packages", env)


def check_names(root: Path, suites: Sequence[str], names: list[str]) -> None:
    """apt-get itself would take an unknown name for a pattern or an option."""
    known = run(["apt-cache", "pkgnames", "--all-names"], "listing packages",
                _configure(root, suites, root / STATUS)).split()
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, 1, 0.75)
            raise CxvmError(
                f"Debian {suites[0]} has no package called '{name}'"
                + (f"; did you mean '{close[0]}'?" if close else ""))


def forget(root: Path) -> None:
    """Removes what prepare() left, the host's proxy settings among it."""
    for folder in ("var/cache/apt", "var/lib/apt"):
        shutil.rmtree(root / folder)
    for file in ("apt.conf", "etc/apt/sources.list"):
        (root / file).unlink()


def _without(status: str, names: Sequence[str]) -> str:
    """dpkg's records, less those packages and all need of them."""
    def needs(field: re.Match[str]) -> str:
        kept = [need for need in field[2].split(", ")
                if set(names).isdisjoint(re.split("[ :]", need))]
        return f"{field[1]}: {', '.join(kept)}\n" if kept else ""

    records = (f"{record}\n\n" for record in status.strip().split("\n\n")
               if _name(record) not in names)
    return re.sub(r"(?m)^(Depends|Pre-Depends): (.*)\n", needs,
                  "".join(records))


def _name(record: str) -> str:
    return str(re.findall(r"(?m)^Package: (.*)", record)[0])


def status_of(debs: list[Path], wanted: list[str]) -> str:
    """dpkg's records of what download() gave, as if that were installed."""
    records = (run(["dpkg-deb", "--field", deb], f"reading {deb.name}")
               for deb in debs)
    return _without("".join(f"{record}Status: install ok installed\n\n"
                            for record in records), _marked("!", wanted))


def declare_installed(root: Path, status: str, but: Sequence[str]) -> None:
    """Gives `root` the database that dpkg wants for status_of()'s packages."""
    status = _without(status, but)
    info = (root / STATUS).with_name("info")
    info.mkdir(parents=True)
    (root / STATUS).write_text(status, "utf-8")
    (info / "format").write_text("1\n")
    for record in status.strip().split("\n\n"):
        arch = ":amd64" if "\nMulti-Arch: same" in record else ""
        (info / f"{_name(record)}{arch}.list").touch()
