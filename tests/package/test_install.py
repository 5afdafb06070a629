# SPDX-License-Identifier: GPL-2.0
"""The packages' life in a clean Debian 13, in the order of these tests.

apt, dpkg and DKMS run natively in a sandbox, since an emulated CPU would
compile for an hour. Between their steps, that same system is booted.
"""
import hashlib
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from cxvmlib import Cluster, Node, images, kernel
from cxvmlib.cache import CACHE, digest, entry, run
from cxvmlib.snapshot import snapshot
from cxvmlib.system import MINIMAL, System
from cxvmlib.tree import DISTROS, Tree
from lib.guest import traffic, verbs
from lib.guest.shell import until

SUITES = ("trixie", "trixie-backports")
KERNEL = ["linux-image-amd64", "linux-headers-amd64"]
HOST_PACKAGES = [*KERNEL, "systemd", "udev", "ibverbs-utils"]
OURS = {"connectx_core", "connectx_eth", "connectx_ib"}
# Guests bring their own initramfs. Debug information only takes time.
QUICK = ["INITRD=No", "KCFLAGS=-g0",
         "MAKEFLAGS=CONFIG_DEBUG_INFO_BTF_MODULES="]
DEVICES = "/sys/bus/pci/devices"
# udevd hangs up on a process that is outside its namespace.
SETTLE = "nsenter --pid=/run/systemd-pids udevadm settle"
BINDINGS = "etc/connectx/bindings"
MLX4, MLX5 = "0000:01:00.0", "0000:02:00.0"


@dataclass(frozen=True)
class Installed(Tree):
    """Lets guests boot a system, as if it were one of cxvm's trees."""
    system: System

    @property
    def root(self):
        return self.system.root

    @property
    def key(self):
        return digest(str(self.root), self.root / "var/log/dpkg.log")


@contextmanager
def booted(system):
    """The modules and tools in the guest are the installed ones alone."""
    tree = Installed("installed", (), (), system)
    kernel.find.cache_clear()
    node = Node(["cx3-ib", "cx5-ib"], "none", tree.name, install_driver=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(DISTROS, tree.name, tree)
        patch.chdir(system.root.parent / "work")
        once_only = [images.root_disk(tree), images.initramfs(node.kernel),
                     snapshot(node)]
        try:
            with Cluster([node]) as cluster:
                start_systemd(cluster.guests[0])
                yield cluster.guests[0]
        finally:
            for file in once_only:
                shutil.rmtree(file.parent)


def shell(system, line):
    return run(system.inside(["sh", "-ec", line]), line)


def modules(system):
    """Returns {file: checksum}, for every kernel."""
    return {path: hashlib.sha256(path.read_bytes()).digest()
            for path in (system.root / "usr/lib/modules").rglob("*.ko*")}


def added_modules(system, before):
    """Also makes sure that the distribution's are as they were."""
    now = modules(system)
    assert before.items() <= now.items()
    return {path.name.partition(".")[0] for path in now.keys() - before}


def clean_system():
    def install(directory):
        system = System(directory / "root", SUITES)
        system.bootstrap()
        system.apt("install", *HOST_PACKAGES, env=QUICK)
        shutil.rmtree(system.root / "var/cache/apt")

    key = digest(*SUITES, *MINIMAL, *HOST_PACKAGES)
    return entry("clean-system", key, install) / "root"


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    top = tmp_path_factory.mktemp("system")
    (top / "work").mkdir()
    run(["cp", "-a", clean_system(), top], "copying the clean system")
    yield System(top / "root", SUITES)
    shutil.rmtree(top)


def start_systemd(guest):
    """The guest's agent is its first process, so this one gets a namespace."""
    guest.start("ln -s /proc/$$/ns/pid_for_children /run/systemd-pids && "
                "exec unshare --pid --fork --mount-proc "
                "/usr/lib/systemd/systemd --unit=sysinit.target")
    until(lambda: re.search("Reached target.*sysinit", guest.console()))
    guest.run(SETTLE, timeout=600)


def drivers(guest):
    return [guest.run(f"basename $(readlink {DEVICES}/{card}/driver)"
                      ).stdout.strip() for card in (MLX4, MLX5)]


def use_the_driver(guest):
    """Follows Documentation/use.rst. The mlx4 card stays with connectx."""
    for card in (MLX4, MLX5):
        guest.run(f"cxctl bind --persist {card} && {SETTLE}", timeout=600)
    assert drivers(guest) == ["connectx_core"] * 2
    for end in verbs.ends(guest).values():
        traffic.pingpong(end, end, "rc", "events")
    guest.run(f"cxctl unbind {MLX5} && {SETTLE}", timeout=600)
    assert drivers(guest) == ["connectx_core", "mlx5_core"]


def test_install_replaces_no_module(system, packages):
    before = modules(system)
    system.apt("install", *packages.values(), env=QUICK)
    assert added_modules(system, before) == OURS
    assert shell(system, "dkms status connectx").endswith(": installed\n")


def test_modules_are_signed_with_the_key_that_the_manual_names(system):
    (module,) = system.root.glob("usr/lib/modules/*/*/dkms/connectx_ib.ko*")
    signer = shell(system, "modinfo -F signer "
                   f"/{module.relative_to(system.root)}").strip()
    key = (system.root / "var/lib/dkms/mok.pub").read_bytes()
    assert signer and signer.encode() in key


def test_driver_works(system):
    with booted(system) as guest:
        assert drivers(guest) == ["mlx4_core", "mlx5_core"]
        assert "connectx" not in guest.run("lsmod").stdout
        use_the_driver(guest)
        # What a guest writes is lost with it.
        saved = system.root / BINDINGS
        saved.parent.mkdir(exist_ok=True)
        saved.write_text(guest.run(f"cat /{BINDINGS}").stdout)


def test_cxvm_runs_for_an_ordinary_user(system):
    """From a system directory, with only its cache to write in."""
    user = ["--unshare-user", "--uid", "1000", "--gid", "1000",
            "--remount-ro", "/", "--setenv", "CXVM_CACHE", CACHE]
    output = run(system.inside(["cxvm", "--", "ibv_devinfo"],
                               {str(CACHE): CACHE}, "/usr", user), "cxvm")
    assert "mlx5_0" in output and "PORT_ACTIVE" in output


def test_driver_and_binding_follow_a_kernel_upgrade(system):
    (old,) = (system.root / "usr/lib/modules").iterdir()
    system.apt("install", "--target-release=trixie-backports", *KERNEL,
               env=QUICK)
    system.apt("purge", f"?installed?name(^linux-.*{old.name.split('+')[0]})",
               env=QUICK)
    assert not old.exists()
    with booted(system) as guest:
        assert drivers(guest) == ["connectx_core", "mlx5_core"]
        use_the_driver(guest)


def test_purge_leaves_nothing(system, packages):
    before = modules(system)
    assert (system.root / BINDINGS).exists()
    system.apt("purge", *packages, env=QUICK)
    stock = {path: total for path, total in before.items()
             if not path.name.startswith("connectx")}
    assert len(before) - len(stock) == len(OURS) and modules(system) == stock
    assert shell(system, "find /etc /usr /var/lib ! -path '/usr/src/linux*' "
                 r"\( -iname '*connectx*' -o -name 'cxctl*' \); "
                 "grep -l connectx /usr/lib/modules/*/modules.* || true") == ""
