# SPDX-License-Identifier: GPL-2.0
"""Each family builds and links without the other."""
import pytest

from cxvmlib import build, kernel
from cxvmlib.cache import run


@pytest.mark.full
@pytest.mark.parametrize("kept, dropped", [("mlx4", "mlx5"), ("mlx5", "mlx4")])
def test_family_builds_alone(kept, dropped):
    target = kernel.find(kernel.DEFAULT_DISTRO)

    def make(top):
        run(build.kbuild(target, top, build.DRIVER,
                         f"CONFIG_CONNECTX_{dropped.upper()}=n"),
            f"building only {kept}")

    top = build.from_sources(f"only-{kept}", build.DRIVER_SOURCES, target.key,
                             make)
    modules = build.built_modules(top / build.DRIVER)
    assert len(modules) >= 2
    for module in modules:
        image = module.read_bytes()
        assert f"_{kept}_family".encode() in image
        assert f"_{dropped}_family".encode() not in image
