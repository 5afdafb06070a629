# SPDX-License-Identifier: GPL-2.0
"""Memory for the card is taken on use, in single pages, and given back."""
import json

from lib.guest.shell import until

from .rig import FAMILIES, slots_of

CARDS = ("cx3-ib", "cx5-ib")
PAGE_FAULTS = "/sys/kernel/debug/fail_page_alloc"
KDUMP = dict(debug_kernel=False, memory_mib=256, cpus=8,
             kernel_options=["elfcorehdr=0x1000"])
# mlx4 keeps a spare chunk of a table, and mlx5's firmware some pages.
KEPT_PAGES = 128


def assert_keys_and_pages_return(card, count):
    # The driver makes some objects of its own at first use, to keep.
    with card.hoarding("pages", 1):
        pass
    before = card.status()
    with card.hoarding("pages", count):
        during = card.status()
        shown = card.firmware_pages()
    assert (sum(during["objects"].values())
            >= sum(before["objects"].values()) + count)
    assert shown == during["pages"]
    assert card.status()["objects"] == before["objects"]
    until(lambda: card.status()["pages"] <= before["pages"] + KEPT_PAGES)
    return during["pages"] - before["pages"]


def test_regions_of_a_killed_process(card):
    assert_keys_and_pages_return(card, 100)


def test_100000_regions_of_a_killed_process(programs):
    """The debug kernel would take half an hour over this."""
    with slots_of(programs, CARDS, debug_kernel=False) as slots:
        for card in slots:
            assert assert_keys_and_pages_return(card, 100000) > 4 * KEPT_PAGES


def register_without_large_buffers(card, cases):
    """Meanwhile no allocation gets 64 KiB in one piece."""
    card.guest.run(f"cd {PAGE_FAULTS} && echo 4 >min-order && echo 0 >verbose "
                   "&& echo N | tee ignore-gfp-wait >ignore-gfp-highmem && "
                   "echo -1 >times && echo 100 >probability")
    card.run_cases(cases)
    card.guest.run(f"echo 0 >{PAGE_FAULTS}/probability")


def test_every_size(card):
    card.guest.run("echo 16 >/proc/sys/vm/nr_hugepages")
    register_without_large_buffers(card, "sizes/*-32MiB")


def largest_pages(log, card):
    """Of the regions that the card has been given since the last call."""
    records = [json.loads(line) for line in log.readlines()]
    return max(value for record in records if record["card"] == card.number
               for name, value in record["fields"].items()
               if name in ("mkc.log_page_size", "mpt.log_page_size"))


def test_every_size_to_a_gibibyte(programs, tmp_path):
    fields = tmp_path / "fields"
    with slots_of(programs, CARDS, fields, memory_mib=2048) as slots, \
            open(fields) as log:
        # These come first, since this kernel cannot compact its memory.
        slots[0].guest.run("echo 512 >/proc/sys/vm/nr_hugepages")
        for card in slots:
            log.readlines()
            register_without_large_buffers(card, "sizes/huge-1GiB")
            assert largest_pages(log, card) >= 21
        slots[0].guest.run("echo 0 >/proc/sys/vm/nr_hugepages")
        for card in slots:
            register_without_large_buffers(card, "sizes/small-1GiB")


def test_a_kdump_kernel_with_many_cpus(programs):
    """The debug kernel does not fit in its memory."""
    with slots_of(programs, CARDS, debug_kernel=False) as slots:
        ordinary = [card.status() for card in slots]
    with slots_of(programs, CARDS, **KDUMP) as slots:
        for card, other in zip(slots, ordinary):
            idle = card.status()
            assert idle["objects"] == other["objects"]
            assert idle["pages"] <= other["pages"]

        mlx4 = slots[FAMILIES.index("mlx4")]
        idle = mlx4.status()["pages"]
        with mlx4.hoarding("copies", 32, KDUMP["memory_mib"] * 2 // 32 - 2):
            assert mlx4.status()["pages"] > idle + KEPT_PAGES
