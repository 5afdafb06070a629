# SPDX-License-Identifier: GPL-2.0
"""Recording what a driver does, and holding it against stock's record."""
