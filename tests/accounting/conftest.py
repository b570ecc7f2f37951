import json
from types import SimpleNamespace

import pytest

from fetchway.interfaces.cli.dispatch import dispatch


@pytest.fixture
def cli(store, capsys):
    """Runs a command on the test's store, in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = dispatch([*map(str, arguments), "--store", store])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def printed(cli):
    return lambda *arguments: [json.loads(line) for line in cli(*arguments, "--json").out.splitlines()]


@pytest.fixture
def in_full(printed):
    """Every call that an agent made, in full."""
    return lambda: [
        printed("log", row["id"])[0] for row in printed("log", "-n", 999) if row["tool"] != "read"
    ]
