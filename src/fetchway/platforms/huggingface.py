"""Hugging Face: the card, folders and files of a model, a dataset or a space."""

import re
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from fetchway.platforms.base import JSON, Address, Answer, Api, Missing, Platform, Route, Unavailable
from fetchway.platforms.content import Article, Source, exact_file
from fetchway.platforms.fields import Field
from fetchway.ranking.paths import likeliest_paths
from fetchway.results import Code, Link, Refused
from fetchway.rules.wording import counted
from fetchway.runtime.threads import in_thread

# Early repositories have no owner in their names.
_PATH = re.compile(
    r"(?:(datasets|spaces)/)?(?:([\w.-]+/[\w.-]+)|((?:[\w.-]+/)??[\w.-]+)/(blob|raw|resolve|tree)"
    r"/(refs/(?:pr|convert)/[^/]+|[^/]+)(?:/(.+))?)",
    re.ASCII,
)
# The site's own folders, which are no owners.
_NOT_OWNERS = re.compile(
    r"(?:api|blog|brand|buckets|changelog|chat|collections|course|datasets|docs|enterprise|front|hardware"
    r"|inference|join|kernels|learn|login|mcp|models|new|oauth|organizations|papers|posts|pricing|settings"
    r"|spaces|support|tasks|transformers|users)/|.*/(?:activity|collections|datasets|models|papers|spaces)$"
)
_FRONT_MATTER = re.compile(r"\A\s*+---[ \t]*+\r?\n(?:.*?\n)??---[ \t]*+(?:\r?\n|\Z)", re.DOTALL)
_CARD_FACTS = (
    "license",
    "license_name",
    "base_model",
    "language",
    "datasets",
    "task_categories",
    "size_categories",
)
_MOST_VALUES = 12
_GATED = "Its files open only to an account that has accepted its terms, whose token an operator can set."


def _route(address: Address) -> Route | None:
    if not (found := _PATH.fullmatch("/".join(address.segments))):
        return None
    kind, card, name, verb, revision, path = found.groups("")
    if not kind and _NOT_OWNERS.match(card or f"{name}/"):
        return None
    repository, origins = _Repository(address.base, kind or "models", card or name), [address.target.origin]
    if card:
        return Route(repository.card, origins)
    if verb == "tree":
        return Route(partial(repository.folder, revision, path), origins)
    # Of a large file, "raw" gives only the pointer.
    read = partial(repository.file, "raw" if verb == "raw" else "resolve", revision, path)
    return Route(read, origins, is_file=True) if path else None


@dataclass(frozen=True)
class _Repository:
    base: str
    kind: str
    name: str

    async def card(self, api: Api) -> Article:
        facts = (await self._get(api, self._api_url())).json()
        article = Article(facts["id"].text or self.name, facts["author"].text, facts["createdAt"].date)
        article.heading(1, article.title)
        updated = facts["lastModified"].date
        article.line(
            self.kind.removesuffix("s").capitalize(),
            *(facts[key].text for key in ("pipeline_tag", "library_name", "sdk")),
            counted(facts["safetensors"]["total"].number, "parameter"),
            (downloads := counted(facts["downloads"].number, "download")) and f"{downloads} last month",
            counted(facts["likes"].number, "like"),
            updated and f"updated {updated}",
        )
        if facts["gated"]:
            article.line(f"Gated. {_GATED}")
        listed = [f"{key}: {values}" for key in _CARD_FACTS if (values := _values(facts["cardData"][key]))]
        article.items([*listed, f"files: {self._url('tree', 'main')}"])
        try:
            card = await self._get(api, self._url("resolve", "main", "README.md"), "*/*")
        except Missing:
            article.line("It has no card.")
        except Refused as refused:
            if refused.code != Code.LOGIN_REQUIRED:
                raise
            raise Unavailable("the repository is gated") from None
        else:
            article.markdown(_FRONT_MATTER.sub("", card.body.decode("utf-8-sig", "replace")))
        return article

    async def folder(self, revision: str, path: str, api: Api) -> Article:
        url = f"{self._api_url()}/tree/{quote(revision, safe='')}/{quote(path)}".removesuffix("/")
        answer = await self._get(api, url)
        if not isinstance((entries := answer.json()).value, list):
            raise Unavailable("it did not list the folder")
        article = Article(f"{self.name}/{path}".removesuffix("/") + f" at {revision}")
        article.heading(1, article.title)
        article.line(f"A file's URL is {self._url('blob', revision, path)}/NAME")
        article.items([self._entry(revision, entry) for entry in entries])
        if 'rel="next"' in answer.headers.get("link", ""):
            article.line(f"Only the first {len(entries.value):,} entries are listed.")
        return article

    async def file(self, verb: str, revision: str, path: str, api: Api) -> Source:
        answer = await self._get(api, self._url(verb, revision, path), "*/*", also=404)
        if answer.status != 404:
            return exact_file(answer.body, f"{self.name}/{path}")
        if answer.headers.get("x-error-code") == "RevisionNotFound":
            reason, revision = "The repository has no such branch, tag or commit.", "main"
        else:
            reason = "The repository has no such file."
        raise Missing(reason, await self._nearest(api.for_suggestions(), revision, path))

    async def _nearest(self, api: Api, revision: str, path: str) -> list[Link]:
        url = self._api_url() + ("" if revision == "main" else f"/revision/{quote(revision, safe='')}")
        try:
            paths = [file["rfilename"].text for file in (await self._get(api, url)).json()["siblings"]]
        except (Refused, Unavailable):
            return []
        near = await in_thread(likeliest_paths, path, [(each, None) for each in paths])
        return [Link(url=self._url("blob", revision, each)) for each in near]

    async def _get(self, api: Api, url: str, accept: str = JSON, also: int = 401) -> Answer:
        answer = await api.get(url, accept=accept, also=(401, 403, also))
        if answer.headers.get("x-error-code") == "GatedRepo":
            raise Refused(Code.LOGIN_REQUIRED, f"The repository is gated. {_GATED}")
        # The site does not tell a stranger which of the two it is.
        if answer.status == 401:
            raise Missing("Hugging Face has no such repository, or it is private.")
        if answer.status == 403:
            raise Unavailable("it refused the request")
        return answer

    def _entry(self, revision: str, entry: Field) -> tuple[str, str]:
        path = entry["path"].text
        name = path.rpartition("/")[2]
        if entry["type"].text == "directory":
            return f"{name}/", self._url("tree", revision, path)
        size = counted(entry["size"].number, "byte")
        return f"{name} ({size})" if size else name, self._url("blob", revision, path)

    def _api_url(self) -> str:
        return f"{self.base}/api/{self.kind}/{self.name}"

    def _url(self, verb: str, revision: str, path: str = "") -> str:
        folder = self.base if self.kind == "models" else f"{self.base}/{self.kind}"
        return f"{folder}/{self.name}/{verb}/{quote(revision, safe='')}/{quote(path)}".removesuffix("/")


def _values(field: Field) -> str:
    values = [field.text] if field.text else [each.text for each in field if each.text]
    others = len(values) - _MOST_VALUES
    return ", ".join(values[:_MOST_VALUES]) + (f" and {others:,} more" if others > 0 else "")


PLATFORM = Platform(
    name="huggingface",
    route=_route,
    token_headers=lambda token: {"Authorization": f"Bearer {token}"},
)
