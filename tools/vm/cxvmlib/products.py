# SPDX-License-Identifier: GPL-2.0
"""`make deb` and `make docs`, with nothing installed on the host."""
import shutil
import sys
from pathlib import Path

from . import build
from .cache import BUILD, JOBS, SOURCE, digest, entry, run
from .errors import CxvmError
from .kernel import DEFAULT_DISTRO, distro
from .system import MINIMAL, System
from .tree import MANUAL

# What is built on the oldest release installs on the later ones too.
SUITES = ("bookworm",)
# That release's kernel headers are too old for the emulator.
PROFILE = "-Ppkg.connectx.own-headers"
PACKAGED = ["Documentation", "Makefile", "README.md", "debian", "dkms.conf",
            "drivers", "include", "tools"]


def _packager() -> System:
    def install(directory: Path) -> None:
        system = System(directory / "root", SUITES)
        system.bootstrap()
        system.apt("build-dep", PROFILE, SOURCE)
        shutil.rmtree(system.root / "var/cache/apt")

    control = (SOURCE / "debian/control").read_text()
    key = digest(*SUITES, *MINIMAL, control.partition("\n\n")[0])
    return System(entry("packager", key, install) / "root", SUITES)


def packages() -> list[Path]:
    packager, headers = _packager(), distro(DEFAULT_DISTRO)
    (include,) = headers.root.glob("usr/src/*-common/include")
    output = BUILD / "deb"

    def make(top: Path) -> None:
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        run(packager.inside(
            ["env", "KHEADERS=/mnt/include", "DEB_BUILD_OPTIONS=noautodbgsym",
             "dpkg-buildpackage", "--build=binary", "--no-sign", f"-j{JOBS}",
             PROFILE],
            {"/mnt/deb": output, "/mnt/deb/source": top,
             "/mnt/include": include}, "/mnt/deb/source"),
            "building the packages")
        (output / "source").rmdir()

    if not output.exists():
        shutil.rmtree(BUILD / "packages", ignore_errors=True)
    build.from_sources("packages", PACKAGED,
                       digest(str(packager.root), headers.key), make)
    return sorted(output.glob("*.deb"))


def manual(top: Path = SOURCE, output: Path = BUILD / "docs") -> Path:
    """Returns the first page. Any warning is an error."""
    output.mkdir(parents=True, exist_ok=True)
    run(MANUAL.inside(
        ["python3", "-B", "-m", "sphinx", "-q", "-W", "--keep-going", "-n",
         "-E", "-d", "/tmp/doctrees", "/mnt/code/Documentation", "/mnt/out"],
        {"/mnt/code": top, "/mnt/out": output}), "building the manual")
    return output / "index.html"


if __name__ == "__main__":
    try:
        print(*packages() if sys.argv[1] == "deb" else [manual()], sep="\n")
    except (CxvmError, OSError) as error:
        sys.exit(str(error))
