# SPDX-License-Identifier: GPL-2.0
"""The manual builds, and holds what the code says of itself."""
import re
import shutil

import pytest

from cxvmlib import CxvmError, products
from cxvmlib.cache import SOURCE

MANUAL = SOURCE / "Documentation"


def test_builds_without_warning():
    page = products.manual().with_name("architecture.html").read_text()
    assert "driver_override" in page, "pci.c's comment is missing"


def test_shows_every_doc_comment():
    written = {(str(file.relative_to(SOURCE)), title)
               for top in ("drivers", "include")
               for file in (SOURCE / top).rglob("*.[ch]")
               for title in re.findall(r"\* DOC: (.*)", file.read_text())}
    shown = {pair for page in MANUAL.glob("*.rst") for pair in re.findall(
        r"kernel-doc:: (.*)\n +:doc: (.*)", page.read_text())}
    assert written and written == shown


def test_a_comment_that_is_gone_fails_the_build(tmp_path):
    manual = tmp_path / "Documentation"
    shutil.copytree(MANUAL, manual, ignore=shutil.ignore_patterns("*.rst"))
    (tmp_path / "a.c").write_text("/**\n * DOC: New\n *\n * Text.\n */\n")
    (manual / "index.rst").write_text(".. kernel-doc:: a.c\n   :doc: Old\n")
    with pytest.raises(CxvmError, match="a.c has no 'DOC: Old'"):
        products.manual(tmp_path, tmp_path / "out")
