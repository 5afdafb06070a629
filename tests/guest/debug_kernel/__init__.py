# SPDX-License-Identifier: GPL-2.0
"""Hard use of the verbs, on both families, under the kernel's checkers.

The debug kernel is slow to start and to scan for leaks, so these tests share
one guest, which conftest.py makes and judges.
"""
