"""`fetchway serve` as a user runs it, for tests that may use nothing private."""

import re
import subprocess
from contextlib import contextmanager

import httpx

from tests.support import FETCHWAY


@contextmanager
def served(*flags):
    """A client of the running command."""
    arguments = [*FETCHWAY, "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            greeting = process.stderr.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+", greeting)
            assert url, greeting
            with httpx.Client(base_url=url[0], trust_env=False, timeout=60) as client:
                yield client
        finally:
            process.kill()
