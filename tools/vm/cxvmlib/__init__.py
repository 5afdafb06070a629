# SPDX-License-Identifier: GPL-2.0
"""Boots guests with emulated ConnectX cards, for cxvm and for the tests."""
