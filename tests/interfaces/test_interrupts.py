"""Ctrl-C while a process starts. The signal is raised at a chosen import, so no test depends on timing."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

INTERRUPT_AT_IMPORT = """
import runpy, signal, sys

class Interrupt:
    def __del__(self):  # Python prints and ignores a KeyboardInterrupt that is raised here.
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
module = sys.argv.pop(1)
sys.addaudithook(lambda event, details: event == "import" and details[0] == module and Interrupt())
"""
AS_MODULE = "runpy.run_module('fetchway', run_name='__main__')"
AS_SCRIPT = "from fetchway.interfaces.cli import main; sys.exit(main())"
AS_WORKER = "runpy.run_module('fetchway.workers', run_name='__main__')"


def run(script, *arguments):
    finished = subprocess.run(
        [sys.executable, "-c", script, *arguments], input="", capture_output=True, text=True, timeout=120
    )
    return finished.returncode, finished.stdout, finished.stderr


@pytest.mark.parametrize("start", [AS_MODULE, AS_SCRIPT], ids=["module", "script"])
@pytest.mark.parametrize("module", ["logging", "argparse", "fetchway.results", "fetchway.backends.local"])
def test_the_command_ends_quietly(start, module, store):
    assert run(INTERRUPT_AT_IMPORT + start, module, "usage", "--store", store) == (130, "", "")


def test_a_worker_leaves_it_to_the_gateway():
    assert run(INTERRUPT_AT_IMPORT + AS_WORKER, "fetchway.results") == (0, "", "")


def test_no_library_is_loaded_before_the_command_can_handle_it():
    script = "import sys; old = {*sys.modules}; import fetchway.interfaces.cli; print(*{*sys.modules} - old)"
    assert {name.partition(".")[0] for name in run(script)[1].split()} == {"fetchway"}
