# SPDX-License-Identifier: GPL-2.0
"""Compares what two drivers gave the card, as `cxemu --fields` records it."""
import json


def normalise(record):
    """Returns the record's name and fields, without addresses and handles.

    Of an address there remains whether it is set; of a handle, which others in
    the record are the same.
    """
    fields = dict(record["fields"])
    for name in record.get("addresses", []):
        if fields.get(name):
            fields[name] = "address"
    seen = {}
    for name, kind in sorted(record.get("handles", {}).items()):
        same_kind = seen.setdefault(kind, {})
        number = same_kind.setdefault(fields.get(name, 0), len(same_kind))
        fields[name] = f"{kind}#{number}"
    return record["name"], frozenset(
        (name, hex(value) if isinstance(value, int) else value)
        for name, value in fields.items() if value)


def parse(lines):
    """Returns {name: distinct sets of fields}. How often a driver repeats
    itself is a matter for benchmarks."""
    records = {}
    for name, fields in map(normalise, map(json.loads, lines)):
        records.setdefault(name, set()).add(fields)
    return records


def _field_differences(name, ours, stock):
    mine, theirs = dict(ours), dict(stock)
    return {f"{name} {field} ours={mine.get(field, 0)} "
            f"stock={theirs.get(field, 0)}" for field, _ in ours ^ stock}


def _closest(fields, candidates):
    return min(candidates, key=lambda other: (
        len({field for field, _ in fields ^ other}), sorted(other)))


def differences(ours, stock):
    """Holds each of our records against stock's closest of the same name."""
    found = set()
    for name in ours.keys() | stock.keys():
        if name not in stock:
            found.add(f"{name} only ours")
            continue
        unmatched = set(stock[name])
        for fields in ours.get(name, ()):
            closest = _closest(fields, stock[name])
            unmatched.discard(closest)
            found |= _field_differences(name, fields, closest)
        if unmatched:
            found.add(f"{name} {'more in' if name in ours else 'only'} stock")
    return found
