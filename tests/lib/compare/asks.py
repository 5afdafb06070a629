# SPDX-License-Identifier: GPL-2.0
"""What a driver asks of firmware, as `cxemu --trace` records it.

An ask is a command with its modifier, and the register, attribute or special
index that it names. The numbers of objects and ordinary indexes are left out.
"""
import re
from difflib import SequenceMatcher

WHOLE_TABLE, SINK_COUNTER = 0xffff, 0xff
# These mlx4 commands have a number or a count below in_modifier's top byte.
NUMBERED = re.compile(r".*_(QP|CQ|SRQ|MPT|EQ|MCG)|(UN)?MAP_.*")
NUMBER = 0xffffff
# When a driver reads, lends memory or drops idle keys is its own affair.
NO_SETTING = re.compile(
    r"QUERY_|READ_|DUMP_|DIAG_|SENSE_|MGID_HASH|NOP|MAD_IFC|HW_HEALTH_CHECK|"
    r"(ACCESS_REG op_mod|CONFIG_DEV op_modifier)=0x1|"
    r"MANAGE_PAGES|(UN)?MAP_ICM\b|DESTROY_MKEY")
# Kernel threads write GIDs, a netdev's filters and stock's cache of keys while
# other commands run.
THREADS = [re.compile(r"SET_ROCE_ADDRESS|SET_PORT .*in_modifier=0x[5d]0"),
           re.compile(r"\w+_TABLE_ENTRY|MODIFY_NIC_VPORT|SET_\w+_FLTR"),
           re.compile("CREATE_MKEY")]


def _special(command, name, value):
    if name == "in_modifier" and NUMBERED.fullmatch(command):
        return value & ~NUMBER
    if (command, name) == ("QUERY_IF_STAT", "in_modifier"):
        return value if value & NUMBER == SINK_COUNTER else value & ~NUMBER
    if name in ("gid_index", "pkey_index") and value != WHOLE_TABLE:
        return 0
    return value


def _ask(line):
    _, command, _, *details = line.split()
    pairs = (detail.split("=") for detail in details)
    return " ".join([command, *(
        f"{name}={value:#x}" for name, text in pairs
        if (value := _special(command, name, int(text, 0))))])


def parse(lines):
    """Returns the distinct asks, in the order of their first use."""
    return [*dict.fromkeys(map(_ask, lines))]


def settings(lines):
    """Likewise, of those that change something."""
    return [ask for ask in parse(lines) if not NO_SETTING.match(ask)]


def _moved(mine, theirs):
    for kind, first, end, _, _ in SequenceMatcher(
            None, mine, theirs, autojunk=False).get_opcodes():
        for at in range(first, end) if kind != "equal" else ():
            before = theirs[theirs.index(mine[at]) - 1]
            if before != mine[at - 1]:
                yield mine[at], mine[at - 1], before


def out_of_order(ours, stock):
    """Of the asks that both drivers send from one thread, yields each that has
    another place, with the one that it follows in ours and in stock."""
    threads = {}
    for ask in filter(stock.__contains__, ours):
        thread = next((one for one in THREADS if one.match(ask)), None)
        threads.setdefault(thread, []).append(ask)
    for mine in threads.values():
        yield from _moved(["start", *mine],
                          ["start", *sorted(mine, key=stock.index)])
