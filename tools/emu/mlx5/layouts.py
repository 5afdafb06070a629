# SPDX-License-Identifier: GPL-2.0
"""Lists mlx5_ifc.h's command inputs and capability pages as C field tables.

Only names come from here: the compiler finds each field's place and width.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

WANTED = re.compile(
    r"\w+_in|mkc|cmd_hca_cap(_2)?|atomic_caps|roce_cap"
    r"|per_protocol_networking_offload_caps|flow_table_nic_cap|qos_cap"
    r"|odp_scheme_cap|device_mem_cap")
STRUCT = re.compile(
    r"^struct mlx5_ifc_(\w+)_bits\s*\{(.*?)^\};", re.S | re.M)
MEMBER = re.compile(
    r"(?:struct\s+mlx5_ifc_(\w+)_bits|union\s+\w+|u8)\s+(\w+)\s*(\[.*\])?")

# Addresses, and what else depends on where memory happens to lie or on chance.
ADDRESSES = re.compile(
    r"dbr_addr|db_record_addr_[hl]|start_addr|page_offset|log_page_size"
    r"|log_wq_pg_sz|translations_octword(_actual)?_size|mkey_7_0|sw_owner_id"
    r"|driver_version|rx_hash_toeplitz_key|range_start_addr")
HANDLES = {
    "pd": "pd", "uar_page": "uar", "xrcd": "xrcd", "intr": "vector",
    "c_eqn_or_apu_element": "eq", "counter_set_id": "counter_set",
    "cqn": "cq", "cqn_snd": "cq", "cqn_rcv": "cq",
    "srq_number": "srq", "rmpn": "srq", "xrc_srqn": "srq",
    "srqn_rmpn_xrqn": "srq", "qpn": "qp", "sqn": "qp", "remote_qpn": "qp",
    "rqn": "qp", "inline_rqn": "qp", "transport_domain": "transport_domain",
    "tisn": "tis", "tis_num_0": "tis", "tirn": "tir",
    "rqtn": "rqt", "indirect_table": "rqt", "group_id": "flow_group",
    "table_id": "flow_table", "table_miss_id": "flow_table",
    "scheduling_element_id": "scheduling_element",
    "parent_element_id": "scheduling_element",
    "dctn": "dct", "srqn_xrqn": "srq", "wq_umem_id": "umem",
    "dbr_umem_id": "umem",
}

Structs = dict[str, str]


def leaves(structs: Structs, layout: str) -> Iterator[tuple[str, str, str]]:
    """Yields the path, name and layout of each named field of fixed size."""
    for declaration in structs[layout].split(";"):
        member = MEMBER.fullmatch(declaration.strip())
        if not member:
            continue
        inner, name, dimensions = member.groups("")
        if name.startswith("reserved_") or re.match(r"\[0?\]", dimensions):
            continue
        if inner in structs and not dimensions:
            for path, leaf, owner in leaves(structs, inner):
                yield f"{name}.{path}", leaf, owner
        else:
            yield name, name, layout


def marks(name: str, owner: str) -> str:
    if ADDRESSES.fullmatch(name):
        return ", .address = true"
    # A key's QP number is a handle only in a window: see mlx5_log_mkc().
    if name in HANDLES and (owner, name) != ("mkc", "qpn"):
        return f', .handle = "{HANDLES[name]}"'
    return ""


def without_inline_unions(body: str) -> str:
    count = 1
    while count:
        body, count = re.subn(r"\{[^{}]*\}", "?", body)
    return body


def main(header: Path) -> None:
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    structs = {name: without_inline_unions(body)
               for name, body in STRUCT.findall(text)}
    wanted = [name for name in structs if WANTED.fullmatch(name)]
    for layout in wanted:
        print(f"static const struct field {layout}_fields[] = {{")
        for path, name, owner in leaves(structs, layout):
            print(f"\t{{ IFC_PLACE({layout}, {path}){marks(name, owner)} }},")
        print("\t{ }\n};")
    print("static const struct layout layouts[] = {")
    for layout in wanted:
        print(f'\t{{ "{layout}", {layout}_fields }},')
    print("};")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
