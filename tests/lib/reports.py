# SPDX-License-Identifier: GPL-2.0
"""Texts of `ibv_devinfo -v`, set from the figures of real cards."""
import configparser
from pathlib import Path

REAL = configparser.ConfigParser()
REAL.read(Path(__file__).parents[1]
          / "guest/conformance/devinfo/real_cards.ini")

# What the figures leave out, as the fabric decides it.
LINK = {"state": "PORT_ACTIVE (4)", "sm_lid": "1", "port_lid": "7",
        "phys_state": "LINK_UP (5)",
        "GID[  0]": "fe80:0000:0000:0000:1234:5678:9abc:def1"}
# Lines that are no plain field. Tag matching has a max_sge of its own.
EXTRAS = """\
\tgeneral_odp_caps:
\t\t\t\t\tODP_SUPPORT
\ttso_caps:
\t\tmax_tso:\t\t\t0
\tmax_num_tags:\t\t\t127
\tmax_ops:\t\t\t32768
\tmax_sge:\t\t\t1
\tflags:
\t\t\t\t\tIBV_TM_CAP_RC

\tcq moderation caps:
\t\tmax_cq_period:\t4095 us

"""


def figures(card):
    return dict(REAL[card])


def report(fields, name="hca_0"):
    """`fields` is as lib.devinfo gives it, with "port N name" for a port's."""
    text = (f"hca_id:\t{name}\n\ttransport:\t\t\tInfiniBand (0)\n"
            "\tnode_guid:\t\t\t1234:5678:9abc:def0\n")
    ports = {}
    for field, value in fields.items():
        if field.startswith("port "):
            _, number, own = field.split(" ", 2)
            ports.setdefault(number, dict(LINK))[own] = value
        else:
            text += f"\t{field}:\t\t\t{value}\n"
    text += EXTRAS
    for number, own in ports.items():
        text += f"\t\tport:\t{number}\n" + "".join(
            f"\t\t\t{field}:\t\t{value}\n" for field, value in own.items())
    return text + "\n"
