# SPDX-License-Identifier: GPL-2.0
"""`make modules`: builds the driver for a guest's kernel, and boots none."""
import sys

from . import build, kernel
from .errors import CxvmError

if __name__ == "__main__":
    try:
        folder = build.driver(kernel.find(sys.argv[1]))
    except (CxvmError, OSError) as error:
        sys.exit(str(error))
    print(*build.built_modules(folder), sep="\n")
