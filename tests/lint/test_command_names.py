# SPDX-License-Identifier: GPL-2.0
"""An error line can name each firmware command that the driver sends."""
import re

import pytest

from cxvmlib.cache import SOURCE

DRIVER = SOURCE / "drivers/connectx"
OPCODES = {
    # Linux's header gives a timeout and two modifiers the opcodes' prefix.
    "mlx4": [r"\bMLX4_CMD_(?!TIME_|MAD_DEMUX_)([A-Z\d_]+)\b",
             r"cx_mlx4_run(?:_or_reset)?\([^,]+,\s+([A-Z\d_]+)\b"],
    "mlx5": [r"\bMLX5_CMD_OP_(\w+)", r"= TYPE\((\w+)",
             r"= TYPE\(\w+, (\w+)"]}


@pytest.mark.parametrize("family", OPCODES)
def test_the_table_of_names_has_just_the_commands_in_use(family):
    code = "".join(path.read_text()
                   for path in DRIVER.glob(f"*/{family}/*.[ch]"))
    table = (DRIVER / "core" / family / "cmd.c").read_text()
    named = re.findall(r"\bOP\(([A-Z\d_]+)\)", table)
    assert named and set(named) == {name for pattern in OPCODES[family]
                                    for name in re.findall(pattern, code)}
