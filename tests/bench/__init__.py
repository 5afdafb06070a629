# SPDX-License-Identifier: GPL-2.0
"""`make bench`: our driver against the stock one, on emulated cards."""
