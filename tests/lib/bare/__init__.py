# SPDX-License-Identifier: GPL-2.0
"""Drivers in Python that talk to the emulator, with no guest."""
