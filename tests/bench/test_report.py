# SPDX-License-Identifier: GPL-2.0
"""The benchmark's arithmetic, verdicts and output, on made-up figures."""
import json
import re

import pytest

from bench import cli, memory, report
from bench.figures import Figure, Target, times
from bench.session import interleave


def figure(rounds, target=None, **options):
    return Figure("key", "Title", "ms", rounds, target, **options)


def cells(one):
    return re.split(" {2,}", report.table([one]).splitlines()[1])


@pytest.mark.parametrize("target, rounds, met", [
    (Target("<=", 60), [(60, 1)], True),
    (Target("<=", 60), [(61, 6000)], False),
    (times("<=", 1 / 4), [(25, 100)], True),
    (times("<", 1), [(5, 5)], False),
    (times("<=", 1), [(0, 0)], True),
    (times("<=", 1), [(1, 0)], False),
    (times("=", 1), [(7, 8)], False),
    (times(">=", 10), [(99, 10)], False),
    (times("<", 1), [(1, 2), (3, 2), (1, 2)], True),
    (times("<", 1), [(1, 2), (3, 2)], False),
    (None, [(1, 2)], None)])
def test_verdict(target, rounds, met):
    assert figure(rounds, target).met is met


def test_ratios_are_taken_within_each_round():
    row = figure([(1, 4), (3000, 4000), (10, 20)], times("<=", 1 / 3))
    assert cells(row) == ["Title", "ms", "10", "20", "0.5 (0.25 to 0.75)",
                          "ratio <= 0.333", "MISSED (holds in 1 of 3)"]


def test_row_without_a_ratio():
    row = figure([(0, 0)], Target("=", 0), against="before")
    assert cells(row) == ["Title, against before", "ms", "0", "0", "= 0",
                          "met"]


@pytest.mark.parametrize("value, text", [
    (6494, "6,494"), (99.96, "100"), (1.2345, "1.23"), (-250.4, "-250")])
def test_number(value, text):
    assert report.number(value) == text


def test_table_and_json_are_labelled_and_agree():
    results = {"a": [figure([(1, 2), (3, 4)], times("<", 1)),
                     figure([(1, 0)])],
               "b": [figure([(9, 1)], Target("<=", 2))]}
    text = report.text(results)
    assert "Emulated" in text and text.endswith("1 targets met, 1 missed")

    document = json.loads(json.dumps(report.document(results, "6.12")))
    assert document["emulated"] is True
    assert [(row["card"], row["met"]) for row in document["figures"]] == [
        ("a", True), ("a", None), ("b", False)]
    assert document["figures"][0] == {
        "card": "a", "key": "key", "title": "Title", "unit": "ms",
        "rounds": [[1, 2], [3, 4]], "ours": 2, "baseline": 3,
        "against": "stock", "commands": {}, "met": True,
        "target": {"relation": "<", "bound": 1, "relative": True},
        "ratio": {"median": 0.625, "min": 0.5, "max": 0.75}}


def test_sides_take_turns_to_go_first():
    clock = iter(range(6))
    assert interleave(3, lambda side: (side, next(clock))) == [
        ((0, 0), (1, 1)), ((0, 3), (1, 2)), ((0, 4), (1, 5))]


def test_kernel_memory_counts_objects_and_not_free_pages():
    text = """
      nr_anon_pages 10
      nr_file_pages 20
      nr_slab_reclaimable 3
      nr_slab_unreclaimable 4
      nr_page_table_pages 5
  pages free     100
        managed  200
              count: 6
  pages free     700
        managed  800
              count: 2
kmalloc-64  30  64  64  64  1 : tunables  0  0  0 : slabdata  1  1  0
"""
    assert memory.kernel_bytes(text) == 150 * 4096 + 30 * 64
    with pytest.raises(ValueError, match="nr_anon_pages"):
        memory.kernel_bytes(text.replace("anon", "other"))


@pytest.mark.parametrize("arguments, complaint", [
    (["probes"], "no row is called 'probes'"),
    (["--rounds", "0"], "--rounds takes 1 to 100"),
    (["--card", "cx5-eth"], "invalid choice")])
def test_bad_arguments(arguments, complaint, capsys):
    with pytest.raises(SystemExit):
        cli.parse(arguments)
    assert complaint in capsys.readouterr().err
