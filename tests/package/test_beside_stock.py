# SPDX-License-Identifier: GPL-2.0
"""What a host's udev, and its demand for signatures, make of our driver."""
from cxvmlib import Cluster, Node
from cxvmlib.cache import SOURCE
from lib.compare.devinfo import devinfo

RULES = SOURCE / "tools/install/76-connectx.rules"
CARDS = ["cx3-vpi", "cx5-eth"]
# What rdma-core's rules decide: the description, and the units that follow.
DECIDED = ("ID_", "SYSTEMD_", "TAGS", "NAME")


def descriptions(guest):
    """Returns {the name that udev gave a device: what it says of it}."""
    guest.run("udevadm settle", timeout=300)
    return {name: {line for line in guest.run([
        "udevadm", "info", "--query=property", f"/sys/class/infiniband/{name}"
        ]).stdout.splitlines() if line.startswith(DECIDED)}
        for name in guest.run("ls /sys/class/infiniband").stdout.split()}


def test_udev_treats_our_devices_as_the_stock_ones():
    with Cluster([Node(CARDS, driver="none")]) as cluster:
        guest = cluster.guests[0]
        guest.run(["cp", RULES, "/usr/lib/udev/rules.d"])
        guest.run("/usr/lib/systemd/systemd-udevd --daemon")
        guest.load("stock")
        stock = descriptions(guest)
        guest.unload()
        guest.run("udevadm settle", timeout=300)

        # The rules must bring connectx_ib.
        guest.run("modprobe connectx_core")
        guest.run("until [ $(ls /sys/class/infiniband | wc -l) = 2 ]; "
                  "do sleep 0.5; done")
        assert descriptions(guest) == stock
        assert [*stock] == ["ibp1s0", "rocep2s0"]
        assert all("rdma-load-modules@infiniband" in " ".join(lines)
                   for lines in stock.values())


def test_stock_driver_works_after_ours_is_refused_its_signature():
    """Secure Boot turns this same demand on."""
    with Cluster([Node(CARDS, driver="none")]) as cluster:
        guest = cluster.guests[0]
        guest.run("echo 1 >/sys/module/module/parameters/sig_enforce")
        refusal = guest.run("modprobe connectx_ib", check=False).stderr
        assert "Key was rejected by service" in refusal
        guest.load("stock")
        assert [*devinfo(guest)] == ["mlx4_0", "mlx5_0"]
