# SPDX-License-Identifier: GPL-2.0
"""The driver acts on no capability that the emulator masks.

Real cards have those bits, so they would take a path that no test does.
"""
import re

import pytest

from cxvmlib import kernel
from cxvmlib.cache import SOURCE

DRIVER = "drivers/connectx/"
MLX4_ROWS = DRIVER + "core/mlx4/decode.c"
MLX5_FEATURES = DRIVER + "ib/mlx5/device.c"
MLX4_MASK, MLX5_MASK = "tools/emu/mlx4/caps.c", "tools/emu/mlx5/mask.c"
MLX4_LAYOUT = "tools/lib/mlx4/layouts/firmware.txt"
# The last bit of each word of flags in QUERY_DEV_CAP, counted from the first.
MLX4_FLAG_WORDS = {"DEV_CAP": 0x48 * 8 - 1, "BMME": 0x98 * 8 - 1}


def sources():
    """Returns {path: text without comments}, of the driver and the masks."""
    paths = [*(SOURCE / DRIVER).rglob("*.[ch]"),
             *(SOURCE / "include").rglob("*.h"),
             *(SOURCE / name for name in (MLX4_MASK, MLX5_MASK, MLX4_LAYOUT))]
    return {str(path.relative_to(SOURCE)):
            re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
            for path in paths}


def header(name):
    [path] = kernel.find("debian13").builder.root.glob(
        f"usr/src/linux-headers-*/include/linux/{name}")
    return path.read_text()


def code_of(files, family):
    other = {"mlx4": "mlx5", "mlx5": "mlx4"}[family]
    return {path: text for path, text in files.items()
            if other not in path and not path.startswith("tools/")}


def table(text, name):
    return re.search(rf"\b{name}\[\] = {{(.*?)\n}};", text, re.S)[1]


def only_displayed(files, line):
    """Whether a row decodes a feature that nothing on mlx5 asks about."""
    row = re.search(r"CX_FEATURE\(CX_F_(\w+)\)", line)
    if not row or f"F({row[1]})" in files[MLX5_FEATURES]:
        return False
    return not any(re.search(rf"cx_has\([^;]*?\bCX_F_{row[1]}\b", text)
                   for text in code_of(files, "mlx5").values())


def mlx5_masked_tails(mask):
    """The fields that the mask clears from some place to their page's end."""
    ifc, names = header("mlx5/mlx5_ifc.h"), []
    for page, first in re.findall(r"clear_from\(.*IFC_BIT\((\w+), (\w+)\)",
                                  mask):
        body = re.search(rf"^struct mlx5_ifc_{page}_bits {{(.*?)^}};", ifc,
                         re.S | re.M)[1]
        fields = re.findall(r"(\w+)(?:\[\w+\])*;", body)
        names += [name for name in fields[fields.index(first):]
                  if f"IFC_SET({page}, page, {name}," not in mask]
    return names


def mlx5_uses(files):
    tails = mlx5_masked_tails(files[MLX5_MASK])

    def masked(name):
        return re.findall(r"\((\w+)\)", table(files[MLX5_MASK], name))

    for path, text in code_of(files, "mlx5").items():
        names = [*masked("unmodelled"), *masked("unmodelled_offloads"),
                 *masked("unmodelled_paging"), *tails]
        # The rest of the driver reads these for Ethernet ports alone.
        if "/ib/" in path:
            names += masked("unmodelled_on_infiniband")
        reads = (r"(?:(?:MLX5_CAP\w*|MLX5_GET\w*|IFC)\((?:[^;(]|\([^()]*\))*?,"
                 rf"""\s*|GEN\(|CX_BITS\(")({'|'.join(names)})[)".].*""")
        for use in re.finditer(reads, text):
            if not only_displayed(files, use[0]):
                yield f"mlx5 {use[1]} in {path}"
        # The mask clears this page, but for the embedded switch's scheduling.
        if re.search(r"MLX5_CAP_QOS\((?![^;,]*,\s*(esw_|max_tsar_bw_share))",
                     text):
            yield f"mlx5 qos_cap in {path}"


def mlx4_masked_bits(files):
    """Returns {bit, counted from the first of QUERY_DEV_CAP: its field}."""
    page = re.search(r"^dev_cap .*?\n(?=\w)", files[MLX4_LAYOUT], re.S | re.M)
    bits = {}
    for name in re.findall(r"dev_cap, (\w+)",
                           table(files[MLX4_MASK], "unmodelled")):
        word, high, low = re.search(
            rf"\t{name}\s+(\w+)\s+(\d+)(?::(\d+))?", page[0]).groups()
        for bit in range(int(low or high), int(high) + 1):
            bits[int(word, 0) * 8 + 31 - bit] = name
    return bits


def mlx4_flag_bits():
    return {name: MLX4_FLAG_WORDS[word] - int(shift) for name, word, shift in
            re.findall(r"\b(MLX4_(DEV_CAP|BMME)_FLAG_\w+)\s*= 1L* <<\s*(\d+)",
                       header("mlx4/device.h"))}


def mlx4_uses(files):
    masked, flags = mlx4_masked_bits(files), mlx4_flag_bits()
    rows = table(files[MLX4_ROWS], "device_rows")
    read = {MLX4_ROWS: [flags["MLX4_DEV_CAP_FLAG_" + name] for name in
                        re.findall(r'\bFLAG\("\w+", (\w+)', rows)]}
    for byte, high, low in re.findall(r'CX_AT\("\w+", (\w+), (\d), (\d)\)',
                                      rows):
        first = int(byte, 0) * 8 + 7
        read[MLX4_ROWS] += range(first - int(high), first - int(low) + 1)
    for path, text in code_of(files, "mlx4").items():
        read.setdefault(path, []).extend(
            flags[name] for name in re.findall(r"\bMLX4_\w+", text)
            if name in flags)
    return (f"mlx4 {masked[bit]} in {path}" for path, bits in read.items()
            for bit in bits if bit in masked)


def uses(files):
    return {*mlx4_uses(files), *mlx5_uses(files)}


def test_the_driver_acts_on_no_masked_bit():
    assert uses(sources()) == set()


@pytest.mark.parametrize("path, after, planted, field", [
    (DRIVER + "ib/mlx5/qp.c", "\n",
     "if (MLX5_CAP_GEN(cx_mlx5_of(qp),\n cd))", "cd"),
    (DRIVER + "ib/mlx5/qp.c", "\n", "MLX5_CAP_GEN(mdev, ets);", "ets"),
    (DRIVER + "eth/mlx5/queues.c", "\n", "MLX5_CAP_ETH(mdev, swp);", "swp"),
    (DRIVER + "core/mlx5/decode.c", "\n", "IFC(odp_scheme_cap, page_prefetch)",
     "page_prefetch"),
    (DRIVER + "core/mlx5/decode.c", "\n",
     "IFC(device_mem_cap, memic_operations)", "memic_operations"),
    (DRIVER + "core/mlx5/decode.c", "\n",
     "IFC(odp_cap, memory_page_fault_scheme_cap.rc_odp_caps.send)",
     "memory_page_fault_scheme_cap"),
    (DRIVER + "core/mlx5/caps.c", "\n", "MLX5_GET(cmd_hca_cap, max, sf);",
     "sf"),
    (DRIVER + "eth/mlx5/queues.c", "\n", "MLX5_CAP_QOS(mdev, packet_pacing);",
     "qos_cap"),
    (DRIVER + "ib/mlx5/mr.c", "\n", "cx_has(dev, CX_F_IPOIB_CSUM);",
     "ipoib_basic_offloads"),
    (MLX5_FEATURES, ".features = ", "F(IPOIB_CSUM) | ",
     "ipoib_basic_offloads"),
    (MLX5_MASK, "unmodelled[] = {", "CAP_FIELD(pg),", "pg"),
    (MLX4_ROWS, "device_rows[] = {", '{ CX_AT("x", 0x9e, 3, 3) },', "vxlan"),
    (DRIVER + "core/mlx4/hca.c", "\n", "MLX4_DEV_CAP_FLAG_FCS_KEEP;",
     "keep_fcs"),
    (MLX4_MASK, "unmodelled[] = {", "PLACE(dev_cap, apm),", "apm"),
])
def test_a_planted_use_is_found(path, after, planted, field):
    files = sources()
    before = uses(files)
    files[path] = files[path].replace(after, after + planted, 1)
    assert {use.split()[1] for use in uses(files) - before} == {field}
