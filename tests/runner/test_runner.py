# SPDX-License-Identifier: GPL-2.0
"""`make test` and `make test-full`, on a made-up suite in a repository."""
import os
import shutil
import subprocess

import pytest

from cxvmlib.cache import SOURCE
from runner import ledger, quick

# It notes what runs in build/ran, and obeys the environment.
SUITE = """
import os, signal, subprocess, sys, pytest

def step(name):
    print(name, file=open("build/ran", "a"), flush=True)
    if name == os.environ.get("KILL"):
        os.kill(os.getpid(), signal.SIGKILL)
    if name == os.environ.get("STOP"):
        raise KeyboardInterrupt
    if name == os.environ.get("EDIT"):
        open("edited", "w")
    if name == os.environ.get("SKIP"):
        pytest.skip()
    assert name != os.environ.get("FAIL")

@pytest.fixture(scope="module", params="ab")
def guest(request):
    yield request.param
    step(f"{request.param}-verdict")

def test_alone():
    step("alone")

@pytest.mark.parametrize("number", "12")
def test_shared(guest, number):
    step(guest + number)
"""
INDIRECT = """
import pytest

@pytest.fixture(scope="module")
def guest(request):
    with open("build/ran", "a+") as ran:
        print(f"{request.param}{ran.tell()}", file=ran)

@pytest.mark.parametrize("guest, slot", zip("abab", "1122"),
                         indirect=["guest"], scope="module")
def test_slot(guest, slot): pass
"""
BUSY = """
import subprocess, sys, pytest

@pytest.fixture(scope="module")
def child():
    spin = ("import time\\nwhile time.process_time() < 0.3: pass\\n"
            "print(flush=True); input()")
    with subprocess.Popen([sys.executable, "-S", "-c", spin], stdin=-1,
                          stdout=-1) as process:
        process.stdout.readline()
        yield
        process.communicate(b"\\n")

def test_starts_it(child): pass
def test_ends_it(child): pass
"""
A, B = ({f"{name}1", f"{name}2", f"{name}-verdict"} for name in "ab")
ALL = {"alone"} | A | B
# A path among the arguments means one process, which is quicker to start.
ONE_PROCESS = "TESTS=tests/test_made_up.py"


class Repository:
    def __init__(self, top):
        self.top = top
        shutil.copytree(SOURCE / "tests/runner", top / "tests/runner",
                        ignore=shutil.ignore_patterns("test_*"))
        for name in ("Makefile", ".gitignore", "tests/run",
                     "tests/conftest.py", "tests/pytest.ini"):
            shutil.copy(SOURCE / name, top / name)
        for name in "tools", "tests/lib":
            (top / name).symlink_to(SOURCE / name)
        (top / "build").mkdir()
        (top / "tests/test_made_up.py").write_text(SUITE)
        (top / "tests/quick.txt").write_text("*::test_shared[a-*]\n")
        self.git("init")
        self.commit()

    def git(self, *arguments):
        subprocess.run(["git", "-C", self.top, "-c", "user.name=test", "-c",
                        "user.email=test@localhost", *arguments], check=True)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--no-verify", "--no-gpg-sign",
                 "-m", "Test")

    def make(self, *arguments, **orders):
        """Returns the closing line, and the steps that ran."""
        ran = self.top / "build/ran"
        ran.write_text("")
        clean = {name: value for name, value in os.environ.items()
                 if not name.startswith(("MAKE", "PYTEST", "TESTS"))}
        done = subprocess.run(["make", "-s", *arguments], cwd=self.top,
                              env=clean | orders, capture_output=True,
                              text=True)
        self.output = done.stdout + done.stderr
        last = done.stdout.rstrip().rpartition("\n")[2]
        assert last.endswith(" 0 failed") != bool(done.returncode), self.output
        return last, set(ran.read_text().split())

    def full(self, **orders):
        return self.make("test-full", ONE_PROCESS, **orders)


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_each_line_of_a_list_names_a_test():
    listing = subprocess.check_output(
        [SOURCE / "tests/run", "tests/", "--collect-only", "-qq"], text=True)
    stale = [line for name in ("quick.txt", "coverage/tests.txt") for line in
             quick.unmatched(SOURCE / "tests" / name, listing.splitlines())]
    assert not stale, "\n".join(["these name no test:", *stale])


def test_patterns(tmp_path):
    file = tmp_path / "quick.txt"
    file.write_bytes(b"# Title\r\n\r\n  a \r\na/b.py # Why\na/b.py::t\n"
                     b"a/b.py::t[{x,y}-{1,*}]\na/b\n*::t[x]\n")
    assert quick.unmatched(file, ["a/b.py::t[x-1]", "a/b.py::t[y-2]"]) == [
        "a/b.py::t[y-1]", "a/b", "*::t[x]"]


def test_make_test_takes_the_quick_tier_or_any_test(repository):
    assert repository.make("test") == ("2 passed, 0 failed", A)
    assert repository.make("test", f"{ONE_PROCESS} -k alone") == (
        "1 passed, 0 failed", {"alone"})


def test_workers_run_a_failure_again_and_count_the_whole(repository):
    assert repository.make("test-full", FAIL="a1") == (
        "4 passed, 1 failed", ALL)
    assert repository.make("test-full") == ("5 passed, 0 failed", A)
    assert ("also failed on this source: test_made_up.py::test_shared[a-1]"
            in repository.output)
    assert repository.full() == ("5 passed, 0 failed", set())


def test_a_guest_starts_once_for_all_its_tests(repository):
    (repository.top / "tests/test_made_up.py").write_text(INDIRECT)
    assert repository.full() == ("4 passed, 0 failed", {"a0", "b3"})


def test_a_skip_is_a_failure(repository):
    assert repository.full(SKIP="alone") == ("4 passed, 1 failed", ALL)
    assert repository.full() == ("5 passed, 0 failed", {"alone"})


def test_a_bad_verdict_on_a_guest_voids_all_its_tests(repository):
    assert repository.full(FAIL="a-verdict") == ("4 passed, 1 failed", ALL)
    repository.make("test-full", f"{ONE_PROCESS} -k a-2")
    assert repository.full() == ("5 passed, 0 failed", A)


@pytest.mark.parametrize("ending", ["STOP", "KILL"])
def test_goes_on_from_the_guest_that_was_not_judged(repository, ending):
    last, _ = repository.full(**{ending: "b2"})
    assert ending == "KILL" or last == "4 passed, 1 failed"
    (file,) = repository.top.glob("build/results/*")
    file.write_text(file.read_text() + '\n{"half a li')
    assert repository.full() == ("5 passed, 0 failed", B)
    assert repository.full() == ("5 passed, 0 failed", set())


def test_results_count_only_for_the_source_that_gave_them(repository):
    repository.full(EDIT="b1")
    assert "the source changed" in repository.output
    assert repository.full()[1] == ALL
    (repository.top / "edited").unlink()
    assert repository.full()[1] == B


def test_each_change_gives_another_state(repository):
    top = repository.top
    changes = [repository.commit, (top / "new").touch,
               lambda: (top / "new").write_text("text"),
               lambda: (top / "Makefile").write_text("changed"),
               lambda: (top / "Makefile").chmod(0o755),
               (top / "Makefile").unlink, repository.commit]
    states = [ledger.state_of(top)]
    for change in changes:
        change()
        states.append(ledger.state_of(top))
    assert len(set(states)) == len(states)
    (top / "build/ignored").touch()
    assert ledger.state_of(top) == states[-1]


def test_says_that_it_needs_git(tmp_path):
    with pytest.raises(pytest.UsageError, match="not a git repository"):
        ledger.state_of(tmp_path)


def test_times_count_a_child_that_still_runs(repository):
    (repository.top / "tests/test_busy.py").write_text(BUSY)
    repository.make("test", "TESTS=tests/test_busy.py")
    repository.make("test", ONE_PROCESS)
    _, *lines = (repository.top / "build/times.tsv").read_text().splitlines()
    cpu = {name: float(seconds) for seconds, _, name in map(str.split, lines)}
    assert len(cpu) == 7 and cpu["test_busy.py::test_starts_it"] > 0.25
