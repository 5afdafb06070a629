# SPDX-License-Identifier: GPL-2.0
"""Failures that are reported as a message, without a traceback."""


class CxvmError(Exception):
    """Set-up, the emulator or a guest failed. The message names the cause."""


class GuestError(CxvmError):
    """A guest, or a command in it, failed. The message has its console."""


class CommandTimeout(CxvmError):
    """The user's command outlasted --timeout."""
