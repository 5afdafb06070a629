# SPDX-License-Identifier: GPL-2.0
"""Running things in guests: cards, programs and workloads."""
