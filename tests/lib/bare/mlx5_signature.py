# SPDX-License-Identifier: GPL-2.0
"""Keys with T10-DIF signatures, for the bare mlx5 driver."""
import struct

from .mlx5 import Fields
from .mlx5_bench import UMR

SET_PSV = 0x20
CRC, IP = 1, 2
BLOCK, APP_TAG, REF_TAG = 512, 0x1234, 0x89abcdef
# Length, the parity of errors, bsf_en and "free".
MASK = 1 << 0 | 1 << 9 | 1 << 12 | 1 << 29


class SignatureKey:
    def __init__(self, bench):
        made = bench.hca.run("CREATE_PSV", num_psv=2, pd=bench.pd)
        self.psvs = made["psv0_index"], made["psv1_index"]
        self.key = bench.hca.create("CREATE_MKEY", **bench.key_fields(
            access_mode_1_0=2, free=1, rr=1, rw=1, bsf_en=1,
            bsf_octword_size=4)) << 8

    @staticmethod
    def interleaved(count, key, data, fields):
        """Entries for blocks in one buffer and their fields in another."""
        return struct.pack(">III2xH HHIQ HHIQ", BLOCK + 8, 0x400, count, 2,
                           BLOCK, BLOCK, key, data, 8, 8, key, fields)

    def registration(self, entries, length, memory, wire, parity=1, check=0xff,
                     selector=1, escape=0, app_mask=0xffff):
        """Returns WQEs, as (opcode, body, key). A domain is its guard's type,
        or 0 if it has no fields."""
        same, selectors = 0, (wire and selector, memory and selector)
        if memory and wire:
            copied = 0xff if memory == wire else 0x3f
            same, selectors = 0x10, (copied, selector)
        bsf = struct.pack(">4B4xII16x", 0x80 | same, check, *selectors,
                          *self.psvs)
        for guard in wire, memory:
            bsf += struct.pack(">HHIBB3xBH", 0xc000 * bool(guard), APP_TAG,
                               REF_TAG, guard, 0x80, 0x40 | escape, app_mask)
        context = Fields("mkc", len=length, bsf_en=1,
                         expected_sigerr_count=parity).data
        return [(UMR, struct.pack(">B3xHHQ32x", 0x80, 4, 4, MASK) + context
                 + entries.ljust(64, b"\0") + bsf, self.key),
                *((SET_PSV, struct.pack(">I6xHI", psv, APP_TAG, REF_TAG), 0)
                  for psv, guard in zip(self.psvs, (wire, memory)) if guard)]
