# SPDX-License-Identifier: GPL-2.0
"""On-demand paging under the checkers. Behind the IOMMU, the emulator reports
any access to a page whose invalidation has returned."""
import pytest

from cxvmlib import kernel
from lib.guest import verbs
from lib.guest.modules import build_modules
from lib.guest.shell import PATIENCE, until

from .rig import slots_of

SLAB_FAULTS = "/sys/kernel/debug/failslab"
MOST_FAILURES = 10 ** 6


@pytest.fixture(scope="module")
def paging(programs):
    mover = build_modules("tests/guest/mover", kernel.DEBUG)
    with slots_of(programs, ["cx6-ib"], iommu=True, cpus=2,
                  extra_modules=mover) as (slot,):
        yield slot


@pytest.fixture
def card(paging):
    yield paging
    paging.assert_no_complaint()


def test_cases(card):
    card.guest.run("modprobe mover")
    card.run_cases("odp", "odp-own", "odp-dmabuf")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_stress(card, seed):
    card.run_cases("--seed", seed, "odp-stress/short")


def test_without_memory_that_can_be_had_at_once(card):
    """The driver then has no item for a fault, and no list for a table."""
    card.guest.run(f"""set -e; cd {SLAB_FAULTS}
        echo 0 >verbose; echo {MOST_FAILURES} >times
        echo Y | tee ignore-gfp-wait >cache-filter
        echo 1 | tee /sys/kernel/slab/kmalloc-{{96,128,2k}}/failslab
        echo 100 >probability""")
    card.run_cases("odp/rc", "odp/lists", "odp/huge")
    left = card.guest.run(f"cd {SLAB_FAULTS}; echo 0 >probability; cat times")
    assert int(left.stdout) < MOST_FAILURES


def test_a_card_that_dies_with_a_fault_pending(card):
    before = card.resets()
    card.fault("delay=PAGE_FAULT_RESUME,ms=forever")
    job = verbs.start(card.programs, card.end, "odp-death")
    until(lambda: card.fired("delay"))
    card.fault("fatal")
    verbs.judge(job.wait(PATIENCE, check=False), card.end)
    card.fault("clear")
    until(lambda: card.resets() > before)
    assert card.await_device() == card.end.device
    card.await_port()
    card.run_cases("odp/implicit/rc")
