# SPDX-License-Identifier: GPL-2.0
"""`make in-tree`: puts the driver and its unit tests into a Linux tree."""
import shutil
import subprocess
import sys
from pathlib import Path

from . import build, emulator
from .cache import SOURCE, run
from .errors import CxvmError
from .spec import Card, card_names

TESTS = f"{build.DRIVER}/tests"
FOLDERS = {build.DRIVER: build.DRIVER, "tests/kunit": TESTS,
           "include/connectx": "include/connectx"}
FILES = {"Kconfig": f"{build.DRIVER}/Kconfig",
         "tools/install/kunitconfig": f"{build.DRIVER}/.kunitconfig"}
HOOKS = {"drivers/Kconfig": f'source "{build.DRIVER}/Kconfig"\n',
         "drivers/Makefile": "obj-$(CONFIG_CONNECTX)\t\t+= connectx/\n"}


def _hook(file: Path, line: str) -> None:
    """Adds `line` once, at the end but within any menu."""
    text = file.read_text()
    if line not in text:
        end = text.rfind("endmenu") if "endmenu" in text else len(text)
        # The tree may be a copy made of hard links.
        file.unlink()
        file.write_text(text[:end] + line + text[end:])


def _generate_cards(folder: Path, pages: dict[str, bytes]) -> None:
    (folder / "pages").mkdir()
    for name, text in pages.items():
        (folder / f"pages/{name}.json").write_bytes(text)
    for generator in folder.glob("gen_*.py"):
        run([sys.executable, generator, folder], generator.name)
    shutil.rmtree(folder / "pages")
    for script in folder.glob("*.py"):
        script.unlink()


def add_to(linux: Path) -> None:
    """Replaces the copy that an earlier call left."""
    for name in HOOKS:
        if not (linux / name).is_file():
            raise CxvmError(f"{linux} is not a Linux source tree: "
                            f"it has no {name}")
    cxemu = emulator.command()
    pages = {name: subprocess.check_output(
        [*cxemu, "--card", Card(name).profile, "--pages"])
        for name in card_names()}
    for source, target in FOLDERS.items():
        if (linux / target).exists():
            shutil.rmtree(linux / target)
        # With new dates, or make could take old objects for current.
        shutil.copytree(SOURCE / source, linux / target,
                        copy_function=shutil.copy,
                        ignore=shutil.ignore_patterns(*build.PRODUCTS,
                                                      "__pycache__"))
    for source, target in FILES.items():
        shutil.copy(SOURCE / source, linux / target)
    _generate_cards(linux / TESTS, pages)
    for name, line in HOOKS.items():
        _hook(linux / name, line)


if __name__ == "__main__":
    try:
        add_to(Path(sys.argv[1]).expanduser())
    except (CxvmError, OSError) as error:
        sys.exit(str(error))
