"""The kind of answer that a question asks for, as a pattern that such an answer matches."""

import re

from fetchway.reading.folding import folded

# Alternatives that all open with a literal are scanned for fastest.
_DATE = re.compile(
    r"1\d{3}|20\d\d|:\d\d|年|月|January|February|March|April|May|June|July|August|September|October"
    r"|November|December|century|BC|day\b"
)
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b")
_NAME = re.compile(r"[A-Z][^\W\d]{1,30}+\.? [A-Z]")
_PLACE = re.compile(r" (?:in|at|near|on|from|to) (?:the )?[A-Z]|Locat|locat|Address|address")
_CODE = re.compile(r"```|~~~")

_KINDS = (
    (r"\b(?:when(?! to | should )|(?:what|which) (?:year|date|day|month|time))\b", _DATE),
    (r"\b(?:(?:last|first) time|(?:release|start|end) date|date of)\b", _DATE),
    (r"\b(?:wann|quand|cuando|quando|nam nao|khi nao|когда)\b|什么时候|何时|哪一?年|いつ", _DATE),
    (r"\bhow (?:many|much|long|old|far|big|tall|high|large|fast|often)\b", _NUMBER),
    (r"\b(?:number of|price|cost|wie viele?|combien|cuant[oa]s?|bao nhieu|сколько)\b|多少", _NUMBER),
    (r"\b(?:who|whom|whose)\b", _NAME),
    (r"\bwhere (?:is|are|was|were|do|does|did)\b", _PLACE),
    (r"\b(?:how (?:to|do i|can i)|example|syntax)\b", _CODE),
    # "What happens when the disk is full" asks for no date.
    (r"\b(?:what (?:happens|happened|to do)|why)\b", None),
)
_MAX_QUESTION_LENGTH = 300


def answer_pattern(query: str) -> re.Pattern[str] | None:
    """The pattern for the first question word in the query, if it has one."""
    query = folded(query[:_MAX_QUESTION_LENGTH])
    asked = [(found.start(), answer) for question, answer in _KINDS if (found := re.search(question, query))]
    return min(asked, key=lambda pair: pair[0])[1] if asked else None
