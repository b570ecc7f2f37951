"""The arguments of each tool. Flags, request bodies and the schemas for models all follow from these."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from fetchway.results import Code, Refused
from fetchway.rules.passwords import without_passwords
from fetchway.settings.sources import explain
from fetchway.settings.values import CommaSeparated, Duration, domain_with_path, suggestion

MAX_QUERY_LENGTH = 2000


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


def _not_blank(value: str) -> str:
    if not (words := value.replace("\0", " ").split()):
        raise ValueError("must not be blank")
    return " ".join(words)


def _joined(value: object) -> object:
    """Models often send several words as a list."""
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return ", ".join(filter(str.strip, value)) or None
    return value


def _label(value: str) -> str:
    if not value.isprintable():
        raise ValueError("expected one line of text")
    return value


_Number = BeforeValidator(_not_a_flag)
# For what a job's plan stores. No URL that is crawled has a password for a pattern to match.
_NoPassword = AfterValidator(without_passwords)
Length = Annotated[int, Field(gt=0, le=10**9), _Number]
Phrase = Annotated[str, Field(max_length=MAX_QUERY_LENGTH), AfterValidator(_not_blank)]
Terms = Annotated[Phrase | None, BeforeValidator(_joined)]
Run = Annotated[str, Field(max_length=200), AfterValidator(_label), _NoPassword]
Recency = Literal["day", "week", "month", "year"]
Grouping = Literal["key", "run", "domain", "day", "provider"]
Language = Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$", max_length=20)]
Globs = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=500), _NoPassword], ...], CommaSeparated
]
DomainFilters = Annotated[tuple[Annotated[str, AfterValidator(domain_with_path)], ...], CommaSeparated]
_ABOUT_TEXT = ("section", "outline", "start_index", "raw", "metadata", "selector")


@dataclass(frozen=True)
class ForModel:
    """Offers an argument to models, in few words, since every turn pays for them."""

    description: str
    # It chooses the text that offsets count in, or how much comes back, so a call that reads on repeats it.
    carries_over: bool = False


class BadArgument(Refused):
    """Its parts are for a form, which shows the fault beside the field."""

    def __init__(self, error: ValidationError) -> None:
        super().__init__(Code.INVALID_REQUEST, f"Bad argument {explain(error)}. Correct it and call again.")
        place = error.errors()[0]["loc"]
        self.name = str(place[0]) if place else ""
        self.fault = explain(error).partition(": ")[2] if place else explain(error)


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Models fill the arguments that they do not need with null or "", so those count as absent."""
        present = {name: value for name, value in given.items() if value is not None and not _is_blank(value)}
        try:
            return cls.model_validate(present)
        except ValidationError as error:
            unknown = [str(name)[:40] for name in present if name not in cls.model_fields]
            if not unknown:
                raise BadArgument(error) from None
            reason = f"There is no argument {unknown[0]!r}.{suggestion(unknown[0], cls.model_fields)}"
            raise Refused(Code.INVALID_REQUEST, reason) from None

    @classmethod
    def for_model(cls) -> dict[str, ForModel]:
        fields = cls.model_fields.items()
        return {name: mark for name, field in fields for mark in field.metadata if isinstance(mark, ForModel)}


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


class FetchArguments(Arguments):
    url: Annotated[str, ForModel("http or https URL")] = Field(description="The page to read.")
    query: Annotated[Phrase | None, ForModel('What you want to know; "quotes" find exactly')] = Field(
        default=None,
        description="Return the passages that best answer this, or that have a quoted phrase.",
    )
    terms: Annotated[
        Terms,
        ForModel("5-10 other words the answer may contain. For 'how was it collected': crawled scraped API"),
    ] = Field(default=None, description="Other words that the answer is likely to contain.")
    section: Annotated[
        Phrase | None, ForModel("Return only what is under this heading", carries_over=True)
    ] = Field(default=None, description="Return what stands under this heading.")
    outline: Annotated[bool, ForModel("List all headings", carries_over=True)] = Field(
        default=False, description="Return the whole outline instead of the text."
    )
    start_index: Annotated[int, Field(ge=0, le=10**12), _Number, ForModel("Offset to read on from")] = Field(
        default=0, description="Start at this character, such as an earlier result's next_index."
    )
    max_length: Annotated[
        Length | None, ForModel("Characters; omit to end at the answer", carries_over=True)
    ] = Field(default=None, description="The most characters to return.")
    links: Annotated[bool, ForModel("Keep links", carries_over=True)] = Field(
        default=False, description="Keep links, as absolute URLs."
    )
    full: Annotated[bool, ForModel("With navigation", carries_over=True)] = Field(
        default=False, description="Convert the whole page, navigation included."
    )
    raw: Annotated[bool, ForModel("Unconverted source", carries_over=True)] = Field(
        default=False, description="Return the decoded source."
    )
    selector: Annotated[str, Field(max_length=1000), AfterValidator(_label)] | None = Field(
        default=None, description="Return only what this CSS selector matches."
    )
    metadata: bool = Field(
        default=False, description="Also return the description, language, JSON-LD, links and the like."
    )
    image: bool = Field(
        default=False, description="Return the picture itself, a PDF's page (#page=N) or a screenshot."
    )
    suggest: bool = Field(
        default=False, description="If the page is missing, look for the one that was meant."
    )
    max_age: Annotated[Duration | None, ForModel("Skip the cache; only if it must be current")] = Field(
        default=None, description="The oldest stored copy to accept, in seconds. 0 asks the origin again."
    )
    run: Run | None = Field(default=None, description="A label for one agent run or conversation.")

    @model_validator(mode="after")
    def _selects_from_text(self) -> Self:
        if self.selector and self.raw:
            raise ValueError("selector: cannot be given with `raw`")
        return self

    @model_validator(mode="after")
    def _pictures_have_no_text(self) -> Self:
        if self.image and (name := next((name for name in _ABOUT_TEXT if getattr(self, name)), None)):
            raise ValueError(f"image: cannot be given with `{name}`. A PDF's page is named by #page=N")
        return self

    @property
    def question(self) -> str | None:
        """Terms alone stand for the query, except in a call that reads on."""
        return self.query or (None if self.start_index else self.terms)


class SearchArguments(Arguments):
    query: Annotated[Phrase, ForModel('Keywords, or an "exact phrase"')] = Field(
        description="What to search for."
    )
    site: Annotated[
        Annotated[str, Field(max_length=8192)] | None, ForModel("Domain or URL of a folder to search within")
    ] = Field(default=None, description="Search this site alone, with no provider: a URL or a domain.")
    terms: Annotated[Terms, ForModel("5-10 other words the answer may contain")] = Field(
        default=None,
        description="Other words that the answer is likely to contain. No provider gets them.",
    )
    count: Annotated[int, Field(ge=1, le=50), _Number, ForModel("Results, default 5")] = Field(
        default=5, description="How many hits to return."
    )
    read: Annotated[int, Field(ge=0, le=20), _Number, ForModel("How many top results to read")] = Field(
        default=0, description="Also fetch this many of the top hits, and return their best passages."
    )
    max_length: Annotated[Length | None, ForModel("Characters; omit to end at the answer")] = Field(
        default=None, description="The most characters of passages, in all."
    )
    recency: Annotated[Recency | None, ForModel("Only pages this recent")] = Field(
        default=None, description="Only pages from the last day, week, month or year."
    )
    language: Annotated[Language | None, ForModel("Code such as en")] = Field(
        default=None, description="A language code, such as en or pt-BR."
    )
    include_domains: Annotated[DomainFilters, ForModel("Only these domains")] = Field(
        default=(), max_length=300, description="Only hits from these domains, each with an optional path."
    )
    exclude_domains: Annotated[DomainFilters, ForModel("Not these domains")] = Field(
        default=(), max_length=150, description="No hits from these domains, each with an optional path."
    )
    max_age: Annotated[Duration | None, ForModel("Skip the cache")] = Field(
        default=None, description="The oldest stored results to accept, in seconds."
    )
    run: Run | None = Field(default=None, description="A label for one agent run or conversation.")


class CrawlArguments(Arguments):
    url: str = Field(description="Where to start. The crawl stays in this URL's folder.")
    limit: Annotated[int, Field(ge=1, le=10_000), _Number] = Field(
        default=100, description="The most results, pages and refusals together."
    )
    depth: Annotated[int, Field(ge=0, le=10_000), _Number] | None = Field(
        default=None, description="The most links to follow from the start."
    )
    include: Globs = Field(
        default=(), max_length=100, description="Only paths that match one of these, such as /docs/api/*."
    )
    exclude: Globs = Field(default=(), max_length=100, description="No paths that match one of these.")
    max_length: Length | None = Field(
        default=None, description="The most characters of each page. By default pages are whole."
    )
    links: bool = Field(default=False, description="Keep links, as absolute URLs.")
    max_age: Duration | None = Field(
        default=None, description="The oldest stored copy to accept, in seconds. 0 asks the origin again."
    )
    run: Run | None = Field(default=None, description="A label for one agent run or conversation.")


class MapArguments(Arguments):
    url: str = Field(description="A URL or a domain. Its folder, after redirects, is what is mapped.")
    query: Phrase | None = Field(default=None, description="Put the pages likeliest to answer this first.")
    limit: Annotated[int, Field(ge=1, le=50_000), _Number] = Field(
        default=1000, description="The most pages to list."
    )
    max_age: Duration | None = Field(
        default=None, description="The oldest stored copy to accept, in seconds. 0 asks the site again."
    )
    run: Run | None = Field(default=None, description="A label for one agent run or conversation.")


class TrustArguments(Arguments):
    text: str = Field(
        default="", max_length=1_000_000, description="A user's message, with the URLs to trust."
    )
    run: Run = Field(description="The run that may fetch them.")


def _month(value: str) -> str:
    if not re.fullmatch(r"(19[7-9][0-9]|[2-8][0-9]{3})-(0[1-9]|1[0-2])", value):
        raise ValueError("expected a year and a month, such as 2026-03")
    return value


class UsageArguments(Arguments):
    days: Annotated[int, Field(ge=1, le=3660), _Number] = Field(
        default=7, description="How many days, today included."
    )
    month: Annotated[str, AfterValidator(_month)] | None = Field(
        default=None, description="A calendar month, as YYYY-MM, in place of `days`."
    )
    by: Grouping | None = Field(
        default=None, description="Give one table with every row, in place of the summary."
    )
    key: Annotated[str, Field(max_length=64), AfterValidator(_label)] | None = Field(
        default=None, description="Only the calls of the key with this name."
    )
    csv: bool = Field(default=False, description="Give the table as CSV. It is by key, unless `by` is given.")

    @property
    def table(self) -> str | None:
        return self.by or ("key" if self.csv else None)

    @model_validator(mode="after")
    def _one_period(self) -> Self:
        # 7 is what `Gateway.usage` passes when it is given no `days`.
        if self.month and self.days != 7:
            raise ValueError("days: cannot be given with `month`")
        return self
