# SPDX-License-Identifier: GPL-2.0
"""--only runs the tests that a list names, and --quick those of quick.txt."""
import re


def _expand(pattern):
    """a{b,c} is ab and ac."""
    found = re.search(r"\{([^{}]*)\}", pattern)
    if not found:
        return [pattern]
    return [one for choice in found[1].split(",")
            for one in _expand(pattern.replace(found[0], choice, 1))]


def _compile(pattern):
    """It also covers all that is below it: a folder's files, a file's tests
    and a test's parameters."""
    return re.compile(".*".join(map(re.escape, pattern.split("*")))
                      + r"($|/|::|\[)")


def patterns(file):
    """Returns {pattern: its regular expression}."""
    lines = (line.partition("#")[0].strip()
             for line in file.read_text().splitlines())
    return {pattern: _compile(pattern)
            for line in lines if line for pattern in _expand(line)}


def unmatched(file, test_ids):
    return [pattern for pattern, expression in patterns(file).items()
            if not any(map(expression.match, test_ids))]


def pytest_addoption(parser):
    parser.addoption("--only", metavar="LIST",
                     help="run the tests that this file in tests/ names")
    parser.addoption("--quick", action="store_const", dest="only",
                     const="quick.txt", help="short for --only=quick.txt")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("only"):
        return
    wanted = patterns(config.rootpath / config.getoption("only")).values()
    kept, left = [], []
    for item in items:
        chosen = any(pattern.match(item.nodeid) for pattern in wanted)
        (kept if chosen else left).append(item)
    config.hook.pytest_deselected(items=left)
    items[:] = kept
