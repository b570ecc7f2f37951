"""Pages that only a script can fill."""

import json

from tests.site import PARAGRAPHS

STORY = "<h1>Tide tables</h1>" + "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


def shell(script="show()", head=""):
    """An empty application. Its script may `await`, and call `show(more)` to put the story on the page."""
    # In code points, so that the story cannot be found in the source as embedded data.
    story = f"String.fromCodePoint(...{json.dumps([ord(letter) for letter in STORY])})"
    return (
        f'<!doctype html><html><head><title>Harbour</title>{head}</head><body><div id="root"></div>'
        '<noscript>You need to enable JavaScript to run this app.</noscript><script type="module">'
        f'const root = document.getElementById("root"), story = {story};'
        "const show = (more = '') => { root.innerHTML = `<article>${story}${more}</article>` };"
        "const sleep = (ms) => new Promise((done) => setTimeout(done, ms));"
        f"{script}</script></body></html>"
    )


def has_story(page):
    assert page.ok, page
    return all(paragraph in page.text for paragraph in PARAGRAPHS)
