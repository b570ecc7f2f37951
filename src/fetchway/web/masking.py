"""Masks a site's credentials where its reply quotes them, before anything reads or stores that reply."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html.entities import html5
from typing import NamedTuple
from urllib.parse import unquote

from fetchway.extraction import media
from fetchway.results import Refused
from fetchway.runtime.spool import Spool
from fetchway.runtime.threads import in_thread
from fetchway.web.replies import Reply

_MASK = b"***"
_LONGEST_MASKED_INLINE = 2**17
_SECRET_NAME = re.compile(r"auth|key|token|secret|sess|sid\b|pass|pwd|login|jwt|sign|credential", re.I)
_PREFERENCE_NAME = re.compile(
    r"lang|locale|theme|tz|zone|consent|version|currency|country|region|mode|view|format|user|tenant"
    r"|org|env|host|requested-with",
    re.I,
)
_RANDOM = re.compile(r"(?=[A-Za-z]{0,15}[0-9])[A-Za-z0-9]{16}|[0-9a-f]{8}-[0-9a-f]{4}-")
# A word, a number or a date, which a page may well use in a sense of its own.
_ORDINARY = re.compile(r".{0,5}|[A-Z]?[a-z]{1,11}|[A-Z]{1,11}|[0-9.-]{1,10}")
_SCHEME_AND_TOKEN = re.compile(r"([A-Za-z][\w-]*) +(\S.*)")
_PARAMETER = re.compile(r'([\w-]+)="?([^",=\s][^",\s]*)')
# What stands between a name and its value in a dump of headers: punctuation, escapes and tags.
_GAP = rb"(?:<[^<>]{1,80}>|&#?\w{2,6};|%[0-9A-Fa-f]{2}|[^A-Za-z0-9<]){1,24}?"
# An escape before a word ends in a letter or a digit.
_WORD_START = rb"(?i:(?<![a-z0-9])|(?<=%[0-9a-f]{2})|(?<=%25[0-9a-f]{2})|(?<=\\[nrt])|(?<=\\u00[0-9a-f]{2}))"
# From this length on, a value is masked even inside a longer word.
_UNMISTAKABLE_LENGTH = 12


class _Secret(NamedTuple):
    value: str
    # If given, the value is too ordinary to be masked anywhere but after this name.
    after: str = ""


class SecretMask:
    def __init__(self, credentials: Mapping[str, str]) -> None:
        found = {secret for header in credentials.items() for secret in _secrets(*header) if secret.value}
        longest_first = sorted(found, key=lambda secret: (-len(secret.value), secret))
        # The longest run that no encoding changes is looked for first, which is far quicker than the pattern.
        self._patterns = [
            (max(re.split(rb"[^A-Za-z0-9]", secret.value.encode()), key=len), _pattern(secret))
            for secret in longest_first
        ]

    def text(self, text: str) -> str:
        return self._masked(text.encode(errors="surrogateescape")).decode(errors="surrogateescape")

    async def reply(self, reply: Reply) -> Reply:
        if not self._patterns:
            return reply
        is_long = len(reply.body) > _LONGEST_MASKED_INLINE
        body = await in_thread(self._body, reply) if is_long else self._body(reply)
        return Reply(reply.status, {name: self.text(value) for name, value in reply.headers.items()}, body)

    def _body(self, reply: Reply) -> bytes | Spool:
        from fetchway.extraction import formats  # Slow to import, and only sites with secrets need it.

        try:
            head = media.sniff(reply.body[: media.HEAD_BYTES], reply.headers.get("content-type"))
            format, kind = formats.identify(head)
        except Refused:
            return reply.body
        if kind == media.ZIP:  # Its parts have checksums.
            return reply.body
        body = bytes(reply.body)
        if codec := {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(body[:2]):
            return Spool(self.text(body.decode(codec, "replace")).encode(codec))
        # A binary format finds its parts by their offsets.
        return Spool(self._masked(body, keeps_length=not format.is_text))

    def _masked(self, content: bytes, *, keeps_length: bool = False) -> bytes:
        def mask(found: re.Match[bytes]) -> bytes:
            name: bytes = found["name"]
            return name + (b"*" * (len(found[0]) - len(name)) if keeps_length else _MASK)

        for run, pattern in self._patterns:
            if run in content:
                content = re.sub(pattern, mask, content)
        return content


def _secrets(header: str, value: str) -> Iterator[_Secret]:
    if header.lower() == "cookie":
        for pair in value.split(";"):
            name, _, cookie = pair.strip().partition("=")
            yield from _named(name, cookie.strip('"')) if cookie else _named("cookie", name)
    elif _SECRET_NAME.search(header) and (parts := _SCHEME_AND_TOKEN.fullmatch(value)):
        scheme, token = parts.groups()
        yield from _named(scheme, token, is_secret=True)
        if scheme.lower() == "basic":
            yield from _basic(token)
        for name, parameter in _PARAMETER.findall(token):
            yield from _named(name, parameter)
    else:
        yield from _named(header, value)


def _named(name: str, value: str, *, is_secret: bool = False) -> Iterator[_Secret]:
    is_secret = is_secret or bool(_SECRET_NAME.search(name))
    if not is_secret and _PREFERENCE_NAME.search(name) and not _RANDOM.search(value):
        return
    for form in {value, unquote(value), value.rstrip("=")}:
        if not _ORDINARY.fullmatch(form) or (is_secret and len(form) >= 8):
            yield _Secret(form)
        elif len(form) >= (3 if is_secret else 6) and form.lower() not in ("yes", "true", "false"):
            yield _Secret(form, after=name)


def _basic(token: str) -> Iterator[_Secret]:
    with suppress(ValueError):
        user, _, password = base64.b64decode(f"{token}==").decode().partition(":")
        if _RANDOM.search(user) or not password:  # Some APIs take their key as the user's name.
            yield from _named("user", user, is_secret=True)
        if not _ORDINARY.fullmatch(password):
            yield _Secret(password)
        else:
            yield from (_Secret(password, after=name) for name in (user, "password", "auth_pw") if name)


def _pattern(secret: _Secret) -> bytes:
    value = b"".join(map(_spellings, secret.value))
    if secret.after:
        # CGI writes X-Api-Key as HTTP_X_API_KEY.
        name = b"[-_]".join(re.escape(part.encode()) for part in re.split("[-_]", secret.after))
        return b"(?P<name>%b(?i:%b)%b)%b(?![A-Za-z0-9])" % (_WORD_START, name, _GAP, value)
    if len(secret.value) < _UNMISTAKABLE_LENGTH:
        return b"(?P<name>)%b%b(?![A-Za-z0-9])" % (_WORD_START, value)
    return b"(?P<name>)" + value


def _spellings(character: str) -> bytes:
    """A pattern for the character as itself, and as HTML, JSON, JavaScript and URLs escape it."""
    if character.isascii() and character.isalnum():
        return character.encode()
    code, encoded = ord(character), character.encode()
    forms = [
        *(f"&{name}".encode() for name, meaning in html5.items() if meaning == character and ";" in name),
        b"&(?:amp;)?#(?:0*%d|x0*%x);" % (code, code),
        b"".join(b"%%(?:25)?%02x" % byte for byte in encoded),
        rb"\\{1,2}(?:u%04x|x%02x)" % (code, code),
        rb"\\{0,3}" + re.escape(encoded),
        *([rb"\+"] if character == " " else []),
    ]
    return b"(?i:%b)" % b"|".join(forms)
