# SPDX-License-Identifier: GPL-2.0
"""Takes gcov's counters out of debug-kernel guests, if CXVM_COVERAGE asks."""
import base64
import os
import uuid
from pathlib import Path

from .build import DRIVER, MOUNT
from .errors import GuestError
from .guest import Guest

# They outlive the modules. Debugfs gives them no size, so tar needs copies.
PACK = f"""cd /sys/kernel/debug/gcov{MOUNT}/{DRIVER} || exit 0
shopt -s globstar && mkdir /tmp/gcov && cp --parents **/*.gcda /tmp/gcov &&
tar -czC /tmp/gcov . | base64"""


def _shut_down(guest: Guest) -> bool:
    try:
        guest.machine.agent.check_alive()
    except GuestError:
        return True
    # QEMU outlives a kernel that halts, so the agent only falls silent.
    return "reboot: System halted" in guest.console()


def collect(guest: Guest) -> None:
    """Leaves an archive in the folder that the variable names."""
    folder = os.environ.get("CXVM_COVERAGE")
    if not folder or not guest.node.debug_kernel or _shut_down(guest):
        return
    if packed := guest.run(PACK, timeout=300).stdout:
        Path(folder, f"{uuid.uuid4()}.tar.gz").write_bytes(
            base64.b64decode(packed))
