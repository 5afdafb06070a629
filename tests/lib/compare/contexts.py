# SPDX-License-Identifier: GPL-2.0
"""Compares what two drivers told the card in each step of tour.py."""
import json
import re

from cxvmlib.cache import digest
from . import asks

# Longer contents are given as a digest, and spelled out only in a failure.
LONGEST_CONTENTS = 100
# These commands do one of several jobs, which a field's name tells apart.
JOBS = {"ACCESS_REG": r"([A-Z_]+)", "SET_HCA_CAP": r"(\w+)\..*",
        "MODIFY_NIC_VPORT_CONTEXT": r"field_select\.(.*)"}
# The name says the first two. The others are places that a driver picks.
IGNORED = {"opcode", "register_id", "flow_index", "table_index"}
# These steps change many addresses at once, and the filters follow in no fixed
# sequence. The netdev's own steps change one at a time.
GID_STEPS = ("addresses", "no-addresses")
GID_RECORDS = re.compile("roce|gid", re.IGNORECASE)
# The kernel also sends through these queues at times of its own choosing.
ONLY_IN = {"qp1": "qp1", "ethernet": "netdev-send"}
# Stock makes these ahead of need, so ours are held against those of any step.
CACHED = "CREATE_MKEY/free-mtt"
SHARED_UID = 0xffff


def _text(value):
    """A wide field is hexadecimal text of fixed length, mostly zeros."""
    if isinstance(value, int):
        return hex(value)
    return value.rstrip("0") + ".." if value.endswith("00000000") else value


def normalise(record):
    """Returns the record's name and fields, without addresses and handles.

    Of an address there remains whether it is set; of a handle, which others in
    the record are the same.
    """
    name, fields = record["name"], dict(record["fields"])
    if name in JOBS:
        name = "/".join([name, *sorted({
            job[1] for field in fields
            if (job := re.fullmatch(JOBS[name], field))})])
    for field in record.get("addresses", []):
        if fields.get(field):
            fields[field] = "address"
    # A key's tag comes from a counter, which also passes through zero.
    for key in "mkc", "memory_key_mkey_entry":
        if f"{key}.qpn" in fields:
            fields[f"{key}.mkey_7_0"] = "address"
    if fields.get("uid", 0) not in (0, SHARED_UID):
        fields["uid"] = "user"
    seen = {}
    for field, kind in sorted(record.get("handles", {}).items()):
        same_kind = seen.setdefault(kind, {})
        number = same_kind.setdefault(fields.get(field, 0), len(same_kind))
        fields[field] = f"{kind}#{number}"
    return name, frozenset(
        (field, _text(value)) for field, value in fields.items()
        if value and field not in IGNORED)


def _is_compared(step, name):
    if step in GID_STEPS:
        return GID_RECORDS.search(name)
    return ONLY_IN.get(name.partition("/")[0], step) == step


def parse(step, lines):
    """Returns {name: distinct sets of fields}. How often a driver repeats
    itself is a matter for benchmarks."""
    records = {}
    for name, fields in map(normalise, map(json.loads, lines)):
        if name.endswith("/addresses_list"):
            # How far a list grows between two writes is a matter of timing.
            kind = dict(fields).get("nic_vport_context.allowed_list_type", 0)
            name += f"/{kind}"
            records.pop(name, None)
        if _is_compared(step, name):
            records.setdefault(name, set()).add(fields)
    return records


def _field_differences(name, ours, stock):
    mine, theirs = dict(ours), dict(stock)
    return {f"{name} {field} ours={mine.get(field, 0)} "
            f"stock={theirs.get(field, 0)}": "" for field, _ in ours ^ stock}


def _closest(fields, candidates):
    return min(candidates, key=lambda other: (
        len({field for field, _ in fields ^ other}), sorted(other)))


def _unmatched(name, driver, records):
    texts = sorted(" ".join(f"{field}={value}" for field, value in sorted(one))
                   for one in records)
    contents = " | ".join(texts)
    if len(contents) <= LONGEST_CONTENTS:
        return {f"{name} only {driver} {contents}".strip(): ""}
    return {f"{name} only {driver} forms={len(texts)} "
            f"digest={digest(contents)[:6]}": "\n".join(texts)}


def _record_differences(name, ours, stock):
    """Holds each of our records against stock's closest."""
    if not stock:
        return _unmatched(name, "ours", ours)
    found, unmatched = {}, set(stock)
    for fields in ours:
        closest = _closest(fields, stock)
        unmatched.discard(closest)
        found |= _field_differences(name, fields, closest)
    return found | (_unmatched(name, "stock", unmatched) if unmatched else {})


def _command_differences(ours, stock, recorded):
    """Covers the order, and the commands that have no record of fields."""
    found = [f"{ask} follows ours=[{mine}] stock=[{theirs}]"
             for ask, mine, theirs in asks.out_of_order(ours, stock)]
    found += [f"{ask} only {'ours' if ask in ours else 'stock'}"
              for ask in set(ours) ^ set(stock)
              if ask.split()[0] not in recorded or "in_modifier" in ask]
    return dict.fromkeys(found, "")


def _step_differences(step, ours, stock, cached):
    if ours["ran"] != stock["ran"]:
        return {f"the step runs only {'ours' if ours['ran'] else 'stock'}": ""}
    if not ours["ran"]:
        return {}
    mine, theirs = parse(step, ours["fields"]), parse(step, stock["fields"])
    found = {} if step in GID_STEPS else _command_differences(
        asks.settings(ours["trace"]), asks.settings(stock["trace"]),
        {name.partition("/")[0] for name in mine | theirs})
    theirs[CACHED] = {_closest(fields, cached)
                      for fields in mine.get(CACHED, ()) if cached}
    for name in mine.keys() | filter(theirs.get, theirs):
        found |= _record_differences(name, mine.get(name, set()),
                                     theirs.get(name, set()))
    return found


def differences(ours, stock):
    """Returns {(step, difference): the contents behind its digest}."""
    cached = {fields for step in stock for fields in
              parse(step, stock[step]["fields"]).get(CACHED, ())}
    return {(step, difference): contents for step in ours
            for difference, contents in sorted(_step_differences(
                step, ours[step], stock[step], cached).items())}
