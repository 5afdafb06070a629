# SPDX-License-Identifier: GPL-2.0
"""list, caps, diff and clone on live cards, and the replay of their clones."""
import json
import re

import pytest

from cxvmlib import Card, Cluster, Node, card_names
from cxvmlib.spec import PROFILES
from lib.compare.devinfo import devinfo, differences, parse
from lib.cxctl import cells, in_guest, on_host
from lib.reports import REAL, figures, report

# Unlike any shipped profile, so that a clone cannot pass on its base's values.
CARDS = {
    "mlx4_0": Card("cx3-vpi", """
        firmware.version=2.36.5150 firmware.board_id=TEST_MLX4
        caps.log_max_cq_sz=20 caps.log_reserved_cqs=5 caps.log_max_srq=12
        caps.log_reserved_mpts=6 caps.reserved_pds=7 caps.log_max_qp_sz=13
        caps.log_max_srq_sz=12 caps.log_max_ra_req_qp=5 caps.atomic=0
        caps.log_max_ra_res_qp=3 caps.local_ca_ack_delay=11 caps.qkv=0
        caps.log_max_msg=29 caps.max_sg_rq=16 port.log_max_gids=5
        port1.log_max_pkeys=6 port1.speed=FDR10 port1.max_vl=4
        port2.ethernet_speed=10000""".split()),
    "mlx5_0": Card("cx6-ib", """
        firmware.version=20.31.2006 firmware.board_id=TEST_MLX5 pci.revision=2
        firmware.vendor_id=0x15b3 pci.msix_vectors=24 caps.log_max_qp=13
        caps.log_max_qp_sz=13 caps.log_max_cq=20 caps.log_max_cq_sz=18
        caps.log_max_mkey=21 caps.log_max_pd=19 caps.log_max_srq=12
        caps.log_max_srq_sz=11 caps.log_max_ra_req_qp=3 caps.xrc=0
        caps.log_max_ra_res_qp=2 caps.log_max_mcg=10 caps.max_qp_mcg=48
        caps.local_ca_ack_delay=12 caps.log_max_msg=28 caps.imaicl=0
        caps.max_wqe_sz_rq=256 caps.gid_table_size=2 port.speed=EDR
        port.width=2x port.mtu=2048 port.vls=2""".split()),
    "mlx5_1": Card("cx5-eth", """
        pci.device=0x1019 caps.roce.roce_address_table_size=64 caps.dct=0
        caps.max_wqe_sz_sq=512 port.ethernet_speed=25000""".split()),
    "mlx5_2": Card("cib-ib", ["port2.plugged=no"]),
}
COMPLETE = """. tools/ctl/completion.sh; COMP_WORDBREAKS=:
    for COMP_LINE in "cxctl caps 0000:02" "cxctl bind -f mlx4"; do
        COMP_POINT=${#COMP_LINE}; _cxctl cxctl; echo "${COMPREPLY[@]}"
    done"""
IDENTITY = re.compile(r"guid|GID|port_lid")
# What a driver or the host decides, not firmware.
NOT_FIRMWARES = {
    "mlx4": """max_qp max_mr max_mw max_res_rd_atom max_mcast_grp max_ah
               max_mcast_qp_attach max_total_mcast_qp_attach max_sge_rd
               max_raw_ethy_qp""".split(),
    "mlx5": ["max_qp_wr", "max_pkeys"]}
# Flags for the kernel's own use and for raw packets; see devinfo/real.txt.
HOSTS_BITS = re.compile(
    r"device_cap_flags bit (15|18|19|22|23|26|27|29|30|31)"
    r"|port_cap_flags bit (1|19|26)")


def pci(number):
    return f"0000:{number + 1:02x}:00.0"


def replay(folder, profiles):
    """ibv_devinfo -v on each profile. They change places, and so GUIDs."""
    for number, profile in enumerate(profiles):
        (folder / f"{number}.card").write_text(profile)
    cards = [folder / f"{number}.card" for number in range(len(profiles))]
    with Cluster([Node(cards[::-1])]) as cluster:
        guest = cluster.guests[0]
        guest.raise_links()
        devices = devinfo(guest)
        names = guest.run("cd /sys/bus/pci/devices; "
                          "basename -a 0000:0[1-4]*/infiniband/*").stdout
    return [devices[name] for name in names.split()[::-1]]


def nameless(fields):
    return {name: value for name, value in fields.items()
            if not IDENTITY.search(name)}


@pytest.fixture(scope="module")
def seen():
    """All that the tests ask of one guest, so that it is gone for the next."""
    with Cluster([Node([*CARDS.values()])]) as cluster:
        guest = cluster.guests[0]
        ctl = in_guest(guest)
        guest.raise_links()
        clones = [ctl("clone", name) for name in CARDS]
        for name, clone in zip(CARDS, clones):
            guest.run(["sh", "-c", 'echo "$0" >/tmp/$1.card', clone, name])
        diff = ("diff", "--library", PROFILES)
        return {
            "clones": clones,
            "text": guest.run("ibv_devinfo -v").stdout,
            "macs": guest.run("cat /sys/bus/pci/drivers/connectx_core/*/net/"
                              "*/address").stdout.split(),
            "list": ctl.json("list")["devices"],
            "table": ctl("list", under="setpriv --reuid=65534".split()),
            "caps": {name: ctl.json("caps", name) for name in CARDS},
            "caps table": ctl("caps", "2:00.0"),
            "own clone": [ctl(*diff, name, f"/tmp/{name}.card")
                          for name in ("mlx4_0", "mlx5_0")],
            "diff": ctl.json(*diff, "mlx5_0", "mlx5_2", status=1),
            "shipped": ctl.json(*diff, "cx3-vpi", "mlx4_0", status=1),
            "completed": guest.run(COMPLETE).stdout.split(),
            "devlink": json.loads(guest.run("devlink -j dev info").stdout),
            "rdma": json.loads(guest.run("rdma -j dev").stdout),
        }


def test_list(seen):
    assert [(device["pci"], device["chip"], device["hardware_id"],
             device["firmware"], device["driver"], device["rdma_device"])
            for device in seen["list"]] == [
        (pci(0), "ConnectX-3", "0x101f5", "2.36.5150", "connectx_core",
         "mlx4_0"),
        (pci(1), "ConnectX-6", "0x20f", "20.31.2006", "connectx_core",
         "mlx5_0"),
        (pci(2), "ConnectX-5 Ex", "0x20d", "16.31.1014", "connectx_core",
         "mlx5_1"),
        (pci(3), "Connect-IB", "0x1ff", "10.16.1006", "connectx_core",
         "mlx5_2")]
    ports = [(device["rdma_device"], str(port["port"]), port["link_layer"],
              port["state"], port["rate"] or "-")
             for device in seen["list"] for port in device["ports"]]
    assert ports == [
        ("mlx4_0", "1", "InfiniBand", "active", "40 Gb/s (4X FDR10)"),
        ("mlx4_0", "2", "Ethernet", "active", "10 Gb/s"),
        ("mlx5_0", "1", "InfiniBand", "active", "50 Gb/s (2X EDR)"),
        ("mlx5_1", "1", "Ethernet", "active", "25 Gb/s"),
        ("mlx5_2", "1", "InfiniBand", "active", "56 Gb/s (4X FDR)"),
        ("mlx5_2", "2", "InfiniBand", "down", "-")]
    assert ports == [(row["rdma_device"], row["port"], row["link_layer"],
                      row["state"], row["rate"])
                     for row in cells(seen["table"])]


def test_completion_offers_the_cards(seen):
    assert seen["completed"] == ["02:00.0", "mlx4_0"]


def caps(seen, name):
    return {row["capability"]: (row["firmware"], row["advertised"], row["why"])
            for row in seen["caps"][name]["capabilities"]}


def test_caps_gives_both_values_and_the_reason(seen):
    mlx4, mlx5 = caps(seen, "mlx4_0"), caps(seen, "mlx5_0")
    assert mlx5["max_cq"] == (1 << 20, 1 << 20, None)
    assert mlx5["max_cqe"] == (1 << 18, (1 << 18) - 1,
                               "one entry is kept free")
    assert mlx5["xrc"] == mlx4["atomics"] == (False, False, None)
    assert mlx4["max_cq"][:2] == (1 << 24, (1 << 16) - 32)
    assert (mlx4["completion_timestamps"] == mlx5["completion_timestamps"]
            == caps(seen, "mlx5_1")["raw_packet_queues"]
            == (True, True, None))
    assert mlx5["on_demand_paging"] == (True, True, None)
    assert mlx5["device_memory"] == (True, True, None)
    assert mlx5["signature_offload"] == (True, True, None)
    for name, dc, devx in [("mlx5_0", True, True), ("mlx5_1", False, True),
                           ("mlx5_2", True, False)]:
        assert caps(seen, name)["dc_transport"] == (dc, dc, None)
        assert caps(seen, name)["devx"] == (devx, devx, None)
    assert "byte order" in caps(seen, "mlx5_2")["atomics"][2]
    assert {"capability": "max_cq", "port": "-", "field": "log_max_cq",
            "firmware": "1048576", "advertised": "1048576",
            "why": "-"} in cells(seen["caps table"])


def test_caps_explains_every_difference(seen):
    for name, fields in parse(seen["text"]).items():
        for row in seen["caps"][name]["capabilities"]:
            assert (row["firmware"] == row["advertised"]) != bool(row["why"])
            assert "unexplained" not in (row["why"] or ""), row
            if row["capability"] in fields:
                assert str(row["advertised"]) == fields[row["capability"]]


def test_diff(seen):
    assert seen["own clone"] == 2 * ["They do not differ.\n"]
    assert {"key": "caps.log_max_cq", "a": "20", "b": "24"} in seen["diff"][
        "differences"]
    found = {row["key"] for row in seen["shipped"]["differences"]}
    assert {setting.partition("=")[0] for setting in CARDS["mlx4_0"].settings
            if not setting.startswith("port.")} <= found
    assert not {"caps.log_max_qp", "pci.bar2_size", "port1.mtu"} & found


def test_devlink_and_rdma_describe_the_card(seen):
    for number, (name, fields) in enumerate(parse(seen["text"]).items()):
        info = seen["devlink"]["info"][f"pci/{pci(number)}"]
        assert info["driver"] == "connectx_core"
        assert info["versions"]["fixed"] == {"fw.psid": fields["board_id"]}
        # The stock driver gives it under both names.
        assert info["versions"]["running"] == dict.fromkeys(
            ["fw", "fw.version"], fields["fw_ver"])

        [device] = [item for item in seen["rdma"] if item["ifname"] == name]
        assert (device["node_type"], device["fw"], device["node_guid"],
                device["sys_image_guid"]) == (
            "ca", fields["fw_ver"], fields["node_guid"],
            fields["sys_image_guid"])


def test_a_clone_replays_its_card_with_new_identities(seen, tmp_path):
    originals = parse(seen["text"]).values()
    for original, copy in zip(originals, replay(tmp_path, seen["clones"])):
        assert nameless(copy) == nameless(original)
        assert copy["node_guid"] != original["node_guid"]

    assert len(seen["macs"]) == 2
    digits = re.sub(r"[\s:]", "", "".join(seen["clones"]))
    for identity in [*seen["macs"], *re.findall(r"(?:\w{4}:){3}\w{4}\b(?!:)",
                                                seen["text"])]:
        assert identity.replace(":", "") not in digits
    assert "CXEMU" not in digits and digits.count("[pages]") == len(CARDS)


def test_a_clone_of_an_emulated_card_lacks_nothing(seen):
    clones = dict(zip(CARDS, seen["clones"]))
    assert "hides" not in clones["mlx5_0"] + clones["mlx4_0"]
    assert "odp_max.size" in clones["mlx5_0"]


def test_a_clone_of_text_replays_it(seen, tmp_path):
    profiles = [on_host(tmp_path)("clone", "--from-devinfo=-", "-d", name,
                                  text=seen["text"]) for name in CARDS]
    originals = parse(seen["text"]).values()
    for original, copy in zip(originals, replay(tmp_path, profiles)):
        assert nameless(copy) == nameless(original)


def groups_of_four(names, first):
    """`first` is a group of its own."""
    rest = [name for name in names if name not in first]
    return [*([first] if first else []),
            *(rest[at:at + 4] for at in range(0, len(rest), 4))]


def firmwares_differences(ours, real):
    family = "mlx5" if int(real["vendor_part_id"]) in (
        *range(0x1011, 0x2102), *range(0xa2d2, 0xa2e0)) else "mlx4"
    found = differences(ours, {name: value for name, value in real.items()
                               if name in ours or "port" in name})
    if "page_size_cap" in found and not (int(ours["page_size_cap"], 16) ^ int(
            real["page_size_cap"], 16)) & 0xffffffff:
        del found["page_size_cap"]  # Stock mlx4 works it out in 32 bits.
    if ours["port 1 link_layer"] == "Ethernet":
        found.pop("port 1 max_vl_num", None)
    return {name: values for name, values in found.items()
            if name not in NOT_FIRMWARES[family]
            and not HOSTS_BITS.fullmatch(re.sub(r"^port \d ", "", name))}


@pytest.mark.parametrize("names", groups_of_four(
    REAL.sections(), ["cx1-ib", "cx3pro-eth", "cx6-ib", "cx6dx-eth"]),
    ids="+".join)
def test_real_cards_figures_replay(ctl, tmp_path, names):
    profiles = [ctl("clone", "--from-devinfo=-", "--partial",
                    text=report(figures(name))) for name in names]
    assert {name: firmwares_differences(fields, figures(name))
            for name, fields in zip(names, replay(tmp_path, profiles))
            } == dict.fromkeys(names, {})


@pytest.mark.parametrize("names", groups_of_four(card_names(), []),
                         ids="+".join)
def test_every_card_is_named_explained_and_cloned(tmp_path, names):
    with Cluster([Node(names)]) as cluster:
        guest = cluster.guests[0]
        ctl = in_guest(guest)
        guest.raise_links()
        devices, originals = ctl.json("list")["devices"], devinfo(guest)
        for device in devices:
            assert f"{device['pci']}: {device['chip']}" in guest.dmesg()
            assert "unexplained" not in ctl("caps", device["pci"])
            ctl("check", device["pci"])
        clones = [ctl("clone", device["pci"]) for device in devices]
    assert [*map(nameless, replay(tmp_path, clones))] == [
        nameless(originals[device["rdma_device"]]) for device in devices]
