# SPDX-License-Identifier: GPL-2.0
"""The host's end of guest/cxvm-request: a guest's own cables and faults."""
import queue
import re
import threading
from contextlib import suppress

from .emulator import Emulator
from .errors import CxvmError, GuestError
from .guest import HELPER, Guest

CABLE = re.compile(r"cable (up|down) 0000:(\w\w):00\.(\d) (\S+)")


def _carry_out(guest: Guest, emulator: Emulator, request: str) -> None:
    if cable := CABLE.fullmatch(request):
        state, bus, function, port = cable.groups()
        card = guest.card_number(int(bus, 16) - 1, int(function))
        emulator.control(f"link {card} {port} {state}")
    elif request.startswith("fault "):
        emulator.fault(request.removeprefix("fault "))
    else:
        raise CxvmError(f"'{request}' names no emulated port")


def serve(guest: Guest, emulator: Emulator) -> None:
    """Answers cxvm-cable and cxvm-fault for as long as the guest runs."""
    output: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    job = guest.start(["cxvm-request", "--serve"], env=HELPER,
                      sinks=(output.put, len))

    def read_line() -> str:
        line = b""
        while not line.endswith(b"\n"):
            line += output.get()
        return line.decode(errors="replace").removesuffix("\n")

    def answer(request: str) -> str:
        try:
            _carry_out(guest, emulator, request)
        except (CxvmError, OSError) as error:
            return " ".join(str(error).split())
        return "done"

    def answer_all() -> None:
        with suppress(GuestError):
            while True:
                job.write(f"{answer(read_line())}\n".encode())

    threading.Thread(target=answer_all, daemon=True).start()
