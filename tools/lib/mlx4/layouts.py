# SPDX-License-Identifier: GPL-2.0
"""Turns the files of layouts/ into a C header.

They hold the registers, mailboxes, contexts and queue entries of ConnectX to
ConnectX-3 Pro, as Linux's mlx4 driver, libmlx4 and iPXE's hermon use them.

A layout is its name and size, then a row for each field: name, byte offset,
place, mark. The place is HIGH:LOW or one bit of the big-endian word at that
offset (of 64 bits if HIGH is above 31), a number of bytes such as 16B, or an
earlier layout of the file. The mark is for --fields: "address", "varies" for
another value that differs from run to run, or the kind of object it names.
"""

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path


@dataclass
class Field:
    name: str
    bit: int
    width: int
    mark: str = ""


@dataclass
class Layout:
    size: int
    fields: list[Field] = field(default_factory=list)


def parse_row(layouts: dict[str, Layout], name: str, offset: str, place: str,
              mark: str = "") -> list[Field]:
    """The fields of one row, with bits counted as get_bits() counts them."""
    start = int(offset, 16) * 8
    if place in layouts:
        return [replace(inner, name=f"{name}.{inner.name}",
                        bit=start + inner.bit)
                for inner in layouts[place].fields]
    if place.endswith("B"):
        return [Field(name, start, int(place[:-1]) * 8, mark)]
    bits = [int(bit) for bit in place.split(":")]
    high, low = bits[0], bits[-1]
    top = 63 if high > 31 else 31
    return [Field(name, start + top - high, high - low + 1, mark)]


def parse(text: str) -> dict[str, Layout]:
    layouts: dict[str, Layout] = {}
    for line in text.splitlines():
        words = line.partition("#")[0].split()
        if not words:
            continue
        if line[0].isspace():
            list(layouts.values())[-1].fields += parse_row(layouts, *words)
        else:
            layouts[words[0]] = Layout(int(words[1], 16))
    return layouts


def marks(row: Field) -> str:
    if row.mark == "address":
        return ".address = true"
    # A handle of a kind of its own says nothing, not even whether it is zero.
    kind = row.name if row.mark == "varies" else row.mark
    return f'.handle = "{kind}"' if kind else ""


def write(name: str, layout: Layout) -> None:
    print(f"enum {{\n\t{name}_SIZE = {layout.size},")
    for row in layout.fields:
        constant = f"{name}_{row.name.replace('.', '_')}"
        print(f"\t{constant}_BIT = {row.bit},")
        print(f"\t{constant}_WIDTH = {row.width},")
    print("};")
    print(f"static const struct field {name}_layout[] G_GNUC_UNUSED = {{")
    for row in layout.fields:
        print(f'\t{{ "{row.name}", {row.bit}, {row.width}, {marks(row)} }},')
    print("\t{}\n};")


def main() -> None:
    for path in sys.argv[1:]:
        for name, layout in parse(Path(path).read_text()).items():
            write(name, layout)


if __name__ == "__main__":
    main()
