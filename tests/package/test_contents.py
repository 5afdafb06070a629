# SPDX-License-Identifier: GPL-2.0
"""What the packages hold, and their tools run from where they are unpacked."""
import re
import subprocess
from pathlib import Path

import pytest

from cxvmlib import card_names
from cxvmlib.cache import SOURCE, run
from cxvmlib.tree import HOST, LIBRARIES, MANUAL

MAN_PAGES = {"cxctl": 8, "cxemu": 1, "cxvm": 1}


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    top = tmp_path_factory.mktemp("unpacked")
    for name, file in packages.items():
        run(["dpkg-deb", "--extract", file, top / name], "unpacking")
    return top


def files(top):
    return {path.relative_to(top) for path in top.rglob("*") if path.is_file()}


def test_two_packages(packages):
    assert {*packages} == {"connectx-dkms", "connectx-tools"}


def test_dkms_package_holds_the_sources_and_no_module(unpacked):
    top = unpacked / "connectx-dkms"
    (source,) = top.glob("usr/src/connectx-*")
    wanted = {path.relative_to(SOURCE) for folder in ("drivers", "include")
              for path in (SOURCE / folder).rglob("*")
              if re.fullmatch(r"\w+\.[ch]|Makefile", path.name)}
    assert files(source) == wanted | {Path("dkms.conf")}
    version = source.name.partition("-")[2]
    conf = (source / "dkms.conf").read_text()
    assert f'PACKAGE_VERSION="{version}"' in conf
    assert {path.parts[:2] for path in files(top)} == {("usr", "src"),
                                                       ("usr", "share")}


def test_tools_package_holds_what_a_host_needs(unpacked):
    top = unpacked / "connectx-tools"
    for name, section in MAN_PAGES.items():
        assert (top / f"usr/bin/{name}").stat().st_mode & 0o777 == 0o755
        assert (top / f"usr/share/man/man{section}/{name}.{section}.gz"
                ).is_file()
        assert (top / f"usr/share/bash-completion/completions/{name}"
                ).is_file()
    assert (top / "usr/lib/udev/rules.d/76-connectx.rules").is_file()
    assert (top / "usr/lib/systemd/system/sysinit.target.wants"
            / "cxctl-restore.service").is_file()
    assert not [path for path in files(top)
                if re.search(r"modprobe\.d|modules-load\.d", str(path))]


def test_cxvm_finds_its_cards_from_any_directory(unpacked):
    names = subprocess.check_output(
        [unpacked / "connectx-tools/usr/bin/cxvm", "--list-cards"], cwd="/",
        text=True, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert names.split() == card_names()


@pytest.mark.parametrize("name", ["cxemu", "cxvm"])
def test_man_page_is_sound_and_names_every_option(unpacked, name):
    top = unpacked / "connectx-tools"
    program = top / "usr/bin" / name
    usage = run([*HOST.native(program), "--help"] if name == "cxemu"
                else [program, "--help"], name)
    options = {*re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE)}
    page = run(MANUAL.inside(
        ["sh", "-c", f"zcat /mnt/man/{name}.1.gz | "
         "groff -man -ww -Tascii -P-cbu -rLL=200n -rHY=0"],
        {"/mnt/man": top / "usr/share/man/man1"}), "groff")
    assert "warning" not in page
    assert options and options == {*re.findall(r"--[a-z][a-z-]+", page)}


@pytest.mark.parametrize("line, completed", [
    ("cxvm --card cx3-", "cx3-ib cx3-vpi"),
    ("cxvm --distro ", "debian12 debian13 testing"),
    ("cxvm --nodes 2 --li", "--list-cards"),
    ("cxemu --so", "--socket")])
def test_completion(unpacked, line, completed):
    words = line.split(" ")
    script = f"""
        export PATH=/mnt/top/bin:$PATH LD_LIBRARY_PATH=/mnt/libraries
        . /usr/share/bash-completion/bash_completion
        . /mnt/top/share/bash-completion/completions/{words[0]}
        COMP_LINE='{line}' COMP_POINT={len(line)} COMP_CWORD={len(words) - 1}
        COMP_WORDS=({" ".join(map(repr, words))})
        _{words[0]} {words[0]} 2>/dev/null
        echo "${{COMPREPLY[@]}}"
    """
    binds = {"/mnt/top": unpacked / "connectx-tools/usr",
             "/mnt/libraries": HOST.root / LIBRARIES}
    assert run(MANUAL.inside(["bash", "-c", script], binds),
               "completing").strip() == completed
