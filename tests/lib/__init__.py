# SPDX-License-Identifier: GPL-2.0
"""What several tests share."""
