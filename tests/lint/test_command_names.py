# SPDX-License-Identifier: GPL-2.0
"""An error line can name each firmware command that the driver sends."""
import re

import pytest

from cxvmlib.cache import SOURCE

DRIVER = SOURCE / "drivers/connectx"
OPCODES = {
    # Linux's header gives a timeout and two modifiers the opcodes' prefix.
    "mlx4": r"(?:\bMLX4_CMD_(?!TIME_|MAD_DEMUX_)"
            r"|cx_mlx4_(?:run|must)\([^,]+,\s+)([A-Z\d_]+)\b",
    "mlx5": r"\bMLX5_CMD_OP_(\w+)"}


@pytest.mark.parametrize("family", OPCODES)
def test_the_table_of_names_has_just_the_commands_in_use(family):
    code = "".join(path.read_text() for path in [
        SOURCE / f"include/connectx/{family}.h",
        *DRIVER.glob(f"*/{family}/*.[ch]")])
    table = (DRIVER / "core" / family / "cmd.c").read_text()
    named = re.findall(r"\bOP\(([A-Z\d_]+)\)", table)
    assert named and set(named) == set(re.findall(OPCODES[family], code))
