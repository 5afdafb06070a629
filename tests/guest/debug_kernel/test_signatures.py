# SPDX-License-Identifier: GPL-2.0
"""Each way to hand signatures over, under the checkers and the IOMMU."""
from cxvmlib import kernel
from lib.guest.modules import build_modules

from .rig import slots_of

STEP = "modprobe kernel_tour step=rc-{}-signatures && rmmod kernel_tour"
WAYS = ("insert", "strip", "pass", "convert")


def test_each_way_and_each_failed_command(programs):
    tour = build_modules("tests/guest/kernel_tour", kernel.DEBUG)
    with slots_of(programs, ["cx5-ib"], iommu=True,
                  extra_modules=tour) as (card,):
        for way in WAYS:
            card.guest.run(STEP.format(way))
        status = card.status()
        assert status["command_counts"]["CREATE_PSV"] == len(WAYS)

        # The step's PD and plain region take the first two keys.
        for spec in ("CREATE_PSV", "CREATE_MKEY,nth=3", "CREATE_MKEY,nth=4"):
            card.fault(f"fail={spec}")
            assert card.guest.run(STEP.format("pass"), check=False).status
            card.fault("clear")
            assert card.status()["objects"] == status["objects"]
