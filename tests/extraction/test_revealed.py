"""Text that is hidden in the markup, but that a visitor sees or can open."""

from tests.extraction.test_markup import assert_converts


def test_streamed_parts_of_one_boundary_all_arrive():
    assert_converts(
        '<!--$?--><template id="B:0"></template><p>Loading…</p><!--/$-->'
        '<div hidden id="S:0"><template id="P:9"></template><template id="P:a"></template><p>Ebb.</p></div>'
        '<div hidden id="S:9"><p>Flood.</p></div><div hidden id="S:a"><p>Slack.</p></div>',
        "Flood.\n\nSlack.\n\nEbb.",
    )
