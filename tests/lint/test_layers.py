# SPDX-License-Identifier: GPL-2.0
"""The core's files call each other one way, and clients see none of them."""
import re

from cxvmlib import build, kernel
from cxvmlib.cache import SOURCE, run

DRIVER = SOURCE / build.DRIVER


def test_each_core_file_calls_only_those_listed_above_it():
    order = re.findall(r"^(?:/\*| \*) (\w+)\.c\b",
                       (DRIVER / "core/core.h").read_text(), re.M)
    assert sorted(order) == sorted(
        file.stem for file in DRIVER.glob("core/*.c"))

    debian = kernel.find(kernel.DEFAULT_DISTRO)
    symbols = re.findall(r"^(\w+)\.o:.* (\w) (cx_\w+)$", run(
        debian.builder.inside(
            ["nm", "-Ag", *(f"{name}.o" for name in order)],
            {"/mnt/in": build.driver(debian) / "core"}, "/mnt/in"),
        "listing symbols"), re.M)
    homes = {name: file for file, kind, name in symbols if kind != "U"}
    calls = [(file, name) for file, kind, name in symbols
             if kind == "U" and name in homes]
    assert len(calls) > 50
    assert [(file, name) for file, name in calls
            if order.index(homes[name]) > order.index(file)] == []


def test_no_client_includes_the_core_and_no_family_the_other():
    for file in DRIVER.rglob("*.[ch]"):
        parts = file.relative_to(DRIVER).parts
        barred = {"core", "ib", "eth", "mlx4", "mlx5"} - {*parts}
        for header in re.findall(r'#include (?:"|<connectx/)([\w/]+)',
                                 file.read_text()):
            assert not barred & {*header.split("/")}, (file, header)


def test_only_the_core_writes_commands():
    clients = [file for part in ("ib", "eth")
               for file in (DRIVER / part).rglob("*.[ch]")]
    assert len(clients) > 50
    assert [file for file in clients if re.search(
        r"MLX5_ST_SZ_\w+\(\w+_(in|out|reg)\)|\bMLX4_CMD_",
        file.read_text())] == []
