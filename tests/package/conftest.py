# SPDX-License-Identifier: GPL-2.0
"""The packages, made as a user would: in a fresh clone."""
import shutil

import pytest

from cxvmlib.cache import SOURCE, run


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """Returns {package: file}. The clone is gone by then."""
    top = tmp_path_factory.mktemp("packages")
    # A repository of the files as they are now, whether committed or not.
    git = ["git", f"--git-dir={top}/origin", "-C", SOURCE, "--work-tree=.",
           "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(["git", "init", "--bare", top / "origin"], "git init")
    run([*git, "add", "--all"], "git add")
    run([*git, "commit", "--no-verify", "--no-gpg-sign", "-m", "Test"],
        "git commit")
    run(["git", "clone", f"file://{top}/origin", top / "a clone"], "git clone")
    run(["make", "-C", top / "a clone", "deb"], "make deb")
    found = {file.name.partition("_")[0]: file.rename(top / file.name)
             for file in (top / "a clone/build/deb").glob("*.deb")}
    shutil.rmtree(top / "a clone")
    return found
