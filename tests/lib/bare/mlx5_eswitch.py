# SPDX-License-Identifier: GPL-2.0
"""The embedded switch's tables and rates, for the bare mlx5 driver."""
import struct

EGRESS, INGRESS, FDB = 2, 3, 4
ALLOW, DROP, FORWARD, COUNT = 1, 2, 4, 8
UPLINK = 0xffff
ESWITCH_HIERARCHY = 2


def vport(number):
    return {"other_vport": int(number > 0), "vport_number": number}


class Table:
    """The root of its kind, with one group that matches every frame."""

    def __init__(self, hca, kind, number=0):
        self.hca, self.names = hca, {"table_type": kind, **vport(number)}
        self.names["table_id"] = hca.create("CREATE_FLOW_TABLE", log_size=2,
                                            **self.names)
        self.group = hca.create("CREATE_FLOW_GROUP", end_flow_index=3,
                                **self.names)
        hca.run("SET_FLOW_TABLE_ROOT", **self.names)

    def entry(self, action, *vports, counter=None):
        counters = [counter] if counter else []
        return {**self.names, "group_id": self.group,
                "action": action | COUNT * len(counters),
                "destination_list_size": len(vports),
                "flow_counter_list_size": len(counters),
                "tail": b"".join(struct.pack(">I4x", number)
                                 for number in (*vports, *counters))}

    def add(self, *arguments, **options):
        self.hca.run("SET_FLOW_TABLE_ENTRY",
                     **self.entry(*arguments, **options))


def element(number, parent):
    return {"scheduling_hierarchy": ESWITCH_HIERARCHY, "element_type": 1,
            "element_attributes": number, "parent_element_id": parent}


def add_root(hca):
    return hca.run("CREATE_SCHEDULING_ELEMENT",
                   scheduling_hierarchy=ESWITCH_HIERARCHY,
                   )["scheduling_element_id"]


def add_element(hca, number, parent):
    return hca.run("CREATE_SCHEDULING_ELEMENT",
                   **element(number, parent))["scheduling_element_id"]
