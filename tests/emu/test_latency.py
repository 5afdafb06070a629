# SPDX-License-Identifier: GPL-2.0
"""The tally of a card's commands, and the time that --latency gives them."""
import pytest

from lib.bare.mlx5 import DOORBELL, Request
from lib.bare.mlx5 import function_fixture  # noqa: F401

SLOTS = 32


def status(hca):
    return hca.emulator.control("status")["cards"][0]


def wait_for_answers(hca):
    """Each turn is a round trip to the emulator."""
    for _ in range(1_000_000):
        if not status(hca)["unanswered"]:
            return
    pytest.fail("a command was never answered")


def patient(hca):
    """Makes the bare driver wait for each answer."""
    def attempt(name, **values):
        request = Request(hca, name, **values).ring()
        wait_for_answers(hca)
        return request.output

    hca.attempt = attempt
    return hca


def test_commands_are_counted_by_name(function):
    counted = status(function().boot().initialise())
    assert counted["command_counts"] == {
        "ENABLE_HCA": 1, "SET_ISSI": 1, "QUERY_PAGES": 2, "MANAGE_PAGES": 2,
        "INIT_HCA": 1}
    assert counted["commands"] == 7
    assert not any(counted["command_us"].values())


def test_time_follows_the_command_and_its_pages(function):
    hca = patient(function("firmware.boot_pages=1000",
                           "firmware.init_pages=2000", options=["--latency"]))
    assert status(hca.boot().initialise())["command_us"] == {
        "ENABLE_HCA": 118, "SET_ISSI": 118, "QUERY_PAGES": 2 * 118,
        "MANAGE_PAGES": 2 * 118 + 3 * 1554, "INIT_HCA": 189_000}


@pytest.mark.parametrize("latency", [False, True])
def test_slots_overlap_only_when_commands_take_time(function, latency):
    hca = patient(function(options=["--latency"] * latency)).boot()
    requests = [Request(hca, "NOP", slot) for slot in range(SLOTS)]
    hca.write(DOORBELL, (1 << SLOTS) - 1)
    wait_for_answers(hca)
    assert [request.output["status"] for request in requests] == [0] * SLOTS
    assert bool(status(hca)["overlapped_commands"]) == latency
