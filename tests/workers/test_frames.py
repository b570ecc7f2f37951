import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fetchway.workers import frames

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def framed(*messages):
    pipe = io.BytesIO()
    for message, payload in messages:
        frames.write(pipe, message, payload)
    return pipe.getvalue()


@given(st.lists(st.tuples(VALUES, st.binary()), max_size=3))
def test_frames_come_back_as_they_were_sent(messages):
    pipe = io.BytesIO(framed(*messages))
    assert [frames.read(pipe) for _ in messages] == messages


def test_a_frame_cut_anywhere_is_broken():
    whole = framed(({"text": "ü"}, b"body"))
    for length in range(len(whole)):
        with pytest.raises(frames.BrokenFrame):
            frames.read(io.BytesIO(whole[:length]))


@settings(max_examples=1000)
@given(st.integers(0, 27), st.binary(min_size=1, max_size=4))
def test_a_damaged_frame_is_broken_or_stays_within_its_bytes(position, damage):
    whole = framed(({"text": "high"}, b"body"))
    pipe = io.BytesIO(whole[:position] + damage + whole[position + len(damage) :])
    try:
        _, payload = frames.read(pipe)
    except frames.BrokenFrame:
        return
    assert pipe.getvalue()[: pipe.tell()].endswith(payload)


@pytest.mark.parametrize("noise", [b"Warning: a library printed this\n", b"\0\1\0\0\0\0\0\0" + b"[" * 2**16])
def test_noise_is_never_taken_for_a_frame(noise):
    with pytest.raises(frames.BrokenFrame):
        frames.read(io.BytesIO(noise))
