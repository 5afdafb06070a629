# SPDX-License-Identifier: GPL-2.0
"""The output of `ibv_devinfo -v` as flat tables, and their differences."""
import re

# Each bit of these is compared by itself, so one reason cannot cover another.
MASKS = ("device_cap_flags", "device_cap_flags_ex", "port_cap_flags",
         "port_cap_flags2")


def parse(text):
    """Returns {device: {field: value}}, a port's fields as "port N field"."""
    devices = {}
    for line in text.splitlines():
        name, colon, value = (part.strip() for part in line.partition(":"))
        if name == "hca_id":
            fields, port = devices.setdefault(value, {}), ""
        elif name == "port":
            port = f"port {value} "
        elif colon:
            last = port + re.sub(r"\[ +", "[", name)
            fields[last] = value
        elif name.endswith(" not supported"):
            continue  # The field that it stands for is missing.
        elif name and not last.endswith(MASKS):
            fields[last] = f"{fields[last]} {name}".strip()
    return devices


def devinfo(guest):
    return parse(guest.run("ibv_devinfo -v").stdout)


def differences(ours, theirs):
    """Returns {field: (our value, theirs)} over the fields of `theirs`.

    A mask that differs appears as "field bit N", and ports' numbers are kept.
    """
    found = {}
    for name, value in theirs.items():
        if name.endswith(MASKS) and value and ours.get(name):
            mine, other = int(ours[name], 16), int(value, 16)
            # The extended mask repeats the plain one in its lower half.
            for bit in range(32 if name.endswith("_ex") else 0, 64):
                if (mine ^ other) >> bit & 1:
                    found[f"{name} bit {bit}"] = (mine >> bit & 1,
                                                  other >> bit & 1)
        elif ours.get(name) != value:
            found[name] = (ours.get(name), value)
    return found
