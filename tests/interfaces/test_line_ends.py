"""However a line ends, the command keeps it apart from the next."""

import pytest

from fetchway.interfaces.cli.inputs import read_url_list
from fetchway.interfaces.cli.output import show, tell
from tests.support import command


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n", "\r\r\n", "\v", "\f", "\x85"])
def test_printed_lines(end, capsys):
    show(f"12{end}34")
    tell(f"12{end}34")
    assert tuple(capsys.readouterr()) == ("12\n34\n", "12\n34\n")


def test_a_file_with_lone_crs(tmp_path):
    (tmp_path / "tides.csv").write_bytes(b"port,height\rHull,12\r34,5")
    assert command("extract", tmp_path / "tides.csv").stdout == "port,height\nHull,12\n34,5\n"


def test_a_list_with_lone_crs(tmp_path):
    (tmp_path / "urls.txt").write_bytes(b"# tides\rhttp://127.0.0.1/a # first\rhttp://127.0.0.1/b\r")
    assert read_url_list(tmp_path / "urls.txt") == ["http://127.0.0.1/a", "http://127.0.0.1/b"]
