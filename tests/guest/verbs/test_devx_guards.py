# SPDX-License-Identifier: GPL-2.0
"""A process misuses DEVX: no card is reset, and nothing is left behind.

The IOMMU makes it a violation if a card still reaches a dead process's memory.
"""
import pytest

from lib.guest import direct, verbs

RAW_TX, INTERNAL_RESOURCES = 1, 2

pytestmark = pytest.mark.parametrize("card", direct.CARDS)


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def rig(request):
    with direct.rig([request.param], iommu=True) as rig:
        yield rig


def holdings(rig, card):
    """Drivers keep some keys for reuse."""
    status = rig.status(card)
    return (status["objects"] | {"mkey": None}, status["function_resets"],
            status["chip_resets"], verbs.pinned_pages(rig.guests[0]))


def assert_harmless(programs, rig, card, cases):
    (end,) = rig.ends(card)
    # A driver may make objects of its own for its first SRQ and DCI.
    end.guest.run([programs / "verbs-tour", "srq-send", end.device])
    verbs.run_alone(direct.programs(), end, ["dc/solo/query"])
    before = holdings(rig, card)
    verbs.run_alone(direct.programs(), end, cases)
    assert holdings(rig, card) == before


def test_misuse_and_death(programs, rig, card):
    assert_harmless(programs, rig, card, ["guard"])


@pytest.mark.parametrize("rig", ["connectx"], indirect=True)
def test_short_commands(programs, rig, card):
    assert_harmless(programs, rig, card, ["short-commands"])


@pytest.mark.parametrize("without, rights", [
    ("kill", RAW_TX | INTERNAL_RESOURCES), ("net_raw", INTERNAL_RESOURCES),
    ("sys_rawio", RAW_TX)])
def test_rights_follow_capabilities(programs, rig, card, without, rights):
    (end,) = rig.ends(card)
    before = rig.status(card)["uctx_rights"]
    job = end.guest.start(["setpriv", f"--bounding-set=-{without}",
                           programs / "verbs-hold", "--small", end.device])
    job.wait_for_output("holding")
    during = rig.status(card)["uctx_rights"]
    job.kill()
    job.wait(check=False)
    assert sorted(during) == sorted([*before, rights])
