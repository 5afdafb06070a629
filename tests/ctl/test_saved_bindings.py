# SPDX-License-Identifier: GPL-2.0
"""The file of saved bindings, as people edit it."""
import pytest

SHOW = ("restore", "--dry-run", "--bindings=saved")
FORMAT_1 = """\
# Cards that move to the connectx driver at boot; see cxctl(8).
format 1
0000:0a:00.0 15b3:101b
0000:0b:00.1
"""
SAVED_AS = {
    "as written": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text.partition("\n")[2],
    "spaced": lambda text: text.replace("\n", " \n\n\t").replace(" ", " \t"),
    "upper case": str.upper,
    "title": lambda text: "Rack 7\n======\n" + text,
    "comments": lambda text: text.replace("\n", " # why\n# more\n"),
    "as lspci": lambda text: text.replace("0000:", "").rstrip(),
    "as a profile": lambda text: text.replace("format 1", "format = 1"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_format_1_opens(ctl, tmp_path, form):
    (tmp_path / "saved").write_bytes(SAVED_AS[form](FORMAT_1).encode())
    absent = {"outcome": "absent", "reason": None}
    assert ctl.json(*SHOW)["bindings"] == [
        {"pci": "0000:0a:00.0", "pci_id": "15b3:101b"} | absent,
        {"pci": "0000:0b:00.1", "pci_id": None} | absent]


def test_none_is_saved(ctl, tmp_path):
    assert ctl(*SHOW) == "No binding is saved.\n"
    (tmp_path / "saved").write_text("\n# nothing\n")
    assert ctl.json(*SHOW) == {"bindings": []}


@pytest.mark.parametrize("text, complaint", [
    ("format 2\n", "saved:1: format 2: this cxctl reads format 1"),
    ("0a:00.0\n", 'saved:1: "format 1" must come before the first card'),
    ("hello\n", 'saved: not saved bindings: it lacks the line "format 1"'),
    ("format 1\nmlx5_0\n", 'saved:2: "mlx5_0" is not a PCI address'),
    ("format 1\n0a:00.0 0b:00.0\n", 'saved:2: "0b:00.0" is not a ConnectX'),
    (FORMAT_1 + "A:0.0\n", "saved:5: 0000:0a:00.0 is listed twice"),
    (FORMAT_1 + "\n" * 65536, "saved: too large; the limit is 64 KiB"),
], ids=lambda text: text[:20])
def test_a_bad_file_is_refused(ctl, tmp_path, text, complaint):
    (tmp_path / "saved").write_text(text)
    assert ctl.refusal(*SHOW).startswith(complaint)
