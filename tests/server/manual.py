"""A small site to crawl."""

import threading

from tests.site import PARAGRAPHS, article


def chapter(name, *links):
    listed = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
    return article(f"About {name}", f"<p>{PARAGRAPHS[0]} This is {name}.</p><ul>{listed}</ul>")


def manual(site, count=5, folder="/docs/"):
    """A front page that links to every other. Returns all the URLs, its own first."""
    paths = [f"{folder}page-{number}" for number in range(1, count)]
    return [
        site.serve(folder, chapter(folder, *paths)),
        *(site.serve(path, chapter(path)) for path in paths),
    ]


def hold(site, path):
    """The page is not answered until the event is set."""
    released, reply = threading.Event(), site.routes[path]

    def when_released(_):
        while not (released.wait(0.01) or site.closing.is_set()):
            pass
        return reply

    site[path] = when_released
    return released
