# SPDX-License-Identifier: GPL-2.0
"""Faults that are planted in a copy of the driver, to see a test fail."""
import configparser
import shutil
from contextlib import contextmanager
from typing import NamedTuple

from cxvmlib import build, kernel
from cxvmlib.cache import SOURCE, run

MUTANTS = SOURCE / "tests/mutants/faults.ini"
FOR_COMPARISON = SOURCE / "tests/guest/conformance/compare/planted.ini"


class Fault(NamedTuple):
    """`old` stands once in `file`, and `new` takes its place."""
    file: str
    old: str
    new: str
    noticed_by: str

    def path(self, top=SOURCE):
        return top / build.DRIVER / self.file

    @contextmanager
    def planted(self, top):
        path = self.path(top)
        text = path.read_text()
        assert text.count(self.old) == 1, self
        path.write_text(text.replace(self.old, self.new))
        try:
            yield
        finally:
            path.write_text(text)

    def modules(self, scratch):
        """Builds the faulty driver in a copy of the sound one's build."""
        target = kernel.find(kernel.DEFAULT_DISTRO)
        shutil.copytree(build.driver(target).parents[1], scratch,
                        symlinks=True, dirs_exist_ok=True)
        with self.planted(scratch):
            run(build.kbuild(target, scratch, build.DRIVER, precompiled=True),
                "building")
        return build.built_modules(scratch / build.DRIVER)


def read(table):
    """Returns {name: Fault}."""
    parser = configparser.ConfigParser(interpolation=None,
                                       comment_prefixes="#")
    parser.read_string(table.read_text(), str(table))
    return {name: Fault(**parser[name]) for name in parser.sections()}
