"""A Discourse post's HTML, with what only the forum's scripts and styles would show."""

import re

from fetchway.platforms.fields import Field
from fetchway.rules.wording import counted

_REPLACEMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # An enlargeable picture's caption repeats its name, with its size.
        (r'<span class="(?:filename|informations)">[^<>]*+</span>', ""),
        # An emoji may be a whole reply, or a table's yes and no.
        (r'<img (?=[^<>]*?class="emoji\b)(?>[^<>]*?alt="(:[\w+:-]++)")[^<>]*+>', r"\1"),
        (r'<span class="chcklst-box checked[^<>]*+></span>', "[x]"),
        (r'<span class="chcklst-box[^<>]*+></span>', "[ ]"),
        # A link's preview shows only its host.
        (
            r'(<aside class="onebox(?>[^<>]*?data-onebox-src="([^"<>]++)")[^<>]*+>)\s*+'
            r'<header class="source">\s*+(?:<img [^<>]*+>\s*+)?<a [^<>]*+>[^<>]*+</a>',
            r"\1<header>\2",
        ),
    ]
]
_POLL_START = re.compile(r'(?=<div class="poll")')
_POLL_NAME = re.compile(r'data-poll-name="([^"<>]*+)"')
_CHOICE = re.compile(r'<li data-poll-option-id="(\w++)">')
# It says 0 in every poll.
_VOTERS = re.compile(r'<span class="info-number">0</span>\s*+<span class="info-label">[^<>]*+</span>')


def shown_html(post: Field) -> str:
    html = post["cooked"].text
    for pattern, replacement in _REPLACEMENTS:
        html = pattern.sub(replacement, html)
    polls = {poll["name"].text: poll for poll in post["polls"]}
    return "".join(_with_votes(piece, polls) for piece in _POLL_START.split(html))


def _with_votes(html: str, polls: dict[str, Field]) -> str:
    if not (name := _POLL_NAME.search(html)):
        return html
    poll = polls.get(name[1], Field())
    # Where voters rank the choices, a choice's count is no result.
    choices = () if poll["type"].text == "ranked_choice" else poll["options"]
    votes = {choice["id"].text: counted(choice["votes"].number, "vote") for choice in choices}
    html = _CHOICE.sub(lambda choice: f"<li>{votes[choice[1]]}: " if votes.get(choice[1]) else "<li>", html)
    return _VOTERS.sub(counted(poll["voters"].number, "voter"), html)
