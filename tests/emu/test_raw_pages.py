# SPDX-License-Identifier: GPL-2.0
"""The [pages] of a profile."""
import json

import pytest

from cxvmlib.spec import PROFILES
from lib.bare.standalone import card, refusal, run


def options(folder, base, text, *settings):
    (folder / "my.card").write_text(
        f"[profile]\nformat = 1\nbase = {base}\n[pages]\n{text}")
    return "--library", PROFILES, *card(folder / "my.card", *settings)


def pages(cxemu, *arguments):
    result = run(cxemu, *options(*arguments), "--pages")
    return {name: text.rstrip("0")
            for name, text in json.loads(result.stdout).items()}


@pytest.mark.parametrize("base, page", [("cx5-ib", "general"),
                                        ("cx3-ib", "query_dev_cap")])
def test_a_page_hides_its_base_and_yields_to_names(cxemu, tmp_path, base,
                                                   page):
    # In both families, log_max_cq is in byte 0x1b.
    text = f"{page}.size = 256\n{page}.018 = ABCDef 13\n"
    start = "00" * 0x18 + "abcdef"
    assert pages(cxemu, tmp_path, base, text)[page] == start + "13"
    assert pages(cxemu, tmp_path, base, text + "[caps]\nlog_max_cq = 7\n")[
        page] == start + "07"
    assert pages(cxemu, tmp_path, base, text, "caps.log_max_cq=5")[
        page] == start + "05"
    assert pages(cxemu, tmp_path, base, text, f"pages.{page}.1b=04")[
        page] == start + "04"


def test_maxima_are_the_current_values_unless_given(cxemu, tmp_path):
    text = "roce.size = 4096\nroce.0 = 11\n"
    assert pages(cxemu, tmp_path, "cx5-eth", text)["roce_max"] == "11"
    found = pages(cxemu, tmp_path, "cx5-eth",
                  text + "roce_max.size = 4096\nroce_max.0 = 22\n")
    assert (found["roce"], found["roce_max"]) == ("11", "22")


@pytest.mark.parametrize("text, complaint", [
    ("general.size = 8\n", ":5: unknown key pages.general.size"),
    ("query_fw.size = 257\n", "expected a number from 0 to 256"),
    ("query_fw.0 = 00\n", ":5: pages.query_fw.0 needs pages.query_fw.size"),
    ("query_fw.size = 8\nquery_fw.7 = 0000\n", "beyond the page's 8 bytes"),
    ("query_fw.size = 8\nquery_fw.0 = 000\n", ":6: pages.query_fw.0: expect"),
    ("query_fw.size = 8\nquery_fw.x = 00\n", "both in hexadecimal"),
    ("query_fw = 00\n", "both in hexadecimal"),
])
def test_a_bad_page_is_refused(cxemu, tmp_path, text, complaint):
    assert complaint in refusal(cxemu, *options(tmp_path, "cx3-ib", text),
                                "--pages")
