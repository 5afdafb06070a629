# SPDX-License-Identifier: GPL-2.0
"""Turns FOLDER/pages/NAME.json, from `cxemu --pages`, into C initialisers."""
import json
import sys
from pathlib import Path


def page(name: str, text: str) -> str:
    data = bytes.fromhex(text)
    head = data.rstrip(b"\0")
    escaped = "".join(f"\\x{byte:02x}" for byte in head)
    return f'\t{{ "{name}", "{escaped}", {len(head)}, {len(data)} }},\n'


def card(file: Path) -> str:
    pages = "".join(page(*item)
                    for item in json.loads(file.read_text()).items())
    return (f'{{ "{file.stem}", (const struct cx_test_page[]){{\n'
            f"{pages}\t{{}}\n}} }},\n")


def main(folder: Path) -> None:
    cards = map(card, sorted(folder.glob("pages/*.json")))
    (folder / "cards.inc").write_text("".join(cards))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
