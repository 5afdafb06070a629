# SPDX-License-Identifier: GPL-2.0
"""Boots guests with emulated ConnectX cards, for cxvm and for the tests."""
from .cluster import Cluster
from .errors import CxvmError, GuestError
from .guest import Guest
from .spec import Card, Node, card_names

__all__ = ["Card", "Cluster", "CxvmError", "Guest", "GuestError", "Node",
           "card_names"]
