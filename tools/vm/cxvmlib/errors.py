# SPDX-License-Identifier: GPL-2.0
"""Failures that are reported as a message, without a traceback."""


class CxvmError(Exception):
    """Set-up, the emulator or a guest failed. The message names the cause."""
