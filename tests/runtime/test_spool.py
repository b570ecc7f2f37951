import random
import tempfile

import pytest

from fetchway.results import Refused
from fetchway.runtime.spool import Spool


@pytest.mark.parametrize("size", [0, 10, 3 * 2**20])
def test_a_spool_reads_as_its_bytes_do(size):
    content = random.Random(1).randbytes(size)
    spool = Spool(content[:3], memoryview(content)[3 : size // 2])
    assert spool[:2] == content[:2]
    spool.append(content[max(size // 2, 3) :])
    assert (len(spool), bool(spool), bytes(spool)) == (size, bool(size), content)
    for span in (slice(2, 7), slice(-4, None), slice(7, 2), slice(size - 1, size + 9), slice(size + 1, None)):
        assert spool[span] == content[span]


def test_only_large_bytes_need_the_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    spool = Spool(b"small")
    with pytest.raises(Refused, match="temporary folder"):
        spool.append(bytes(2**21))
