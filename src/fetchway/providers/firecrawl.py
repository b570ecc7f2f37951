"""Firecrawl's scrape. A page is one credit, and so is each page of a PDF."""

from fetchway.providers import failures
from fetchway.providers.api import ApiRequest, ApiResponse, Body, FetchService
from fetchway.providers.base import FetchReply, ProviderFailure
from fetchway.providers.payload import Malformed, at, markdown_at, number_at, text_at
from fetchway.results import Code
from fetchway.rules import urls

_PDF_PAGES = 20
_X_DOMAINS = ("x.com", "twitter.com")
_PAGE_FAULTS = {
    "SCRAPE_UNSUPPORTED_FILE_ERROR": Code.UNSUPPORTED_TYPE,
    "SCRAPE_PDF_OCR_REQUIRED": Code.NO_CONTENT,
}


class Fetch(FetchService):
    name = "firecrawl"
    default_url = "https://api.firecrawl.dev"
    key_variable = "FIRECRAWL_API_KEY"
    list_price = 5.0

    def quote(self) -> int:
        return self.price * _PDF_PAGES

    async def fetch(self, url: str, *, fresh: bool) -> FetchReply:
        if self.price and urls.is_within(urls.parse(url).host, _X_DOMAINS):
            raise ProviderFailure(
                f"firecrawl is not asked for pages of X: it bills 30 credits, and {_PDF_PAGES} are reserved."
            )
        return await super().fetch(url, fresh=fresh)

    def build(self, url: str, max_age: int) -> ApiRequest:
        body = {
            "url": url,
            "formats": ["markdown"],
            "onlyMainContent": True,
            "maxAge": max_age * 1000,
            "timeout": min(max(int(self.settings.timeout * 1000), 1000), 300_000),
            "parsers": [{"type": "pdf", "maxPages": _PDF_PAGES}],
            # By default Firecrawl would go round bot checks, and accept any certificate.
            "proxy": "basic",
            "skipTlsVerification": False,
        }
        return ApiRequest("/v2/scrape", json=body)

    def check(self, answer: ApiResponse) -> None:
        code = text_at(answer.body, "code")
        if "ANTIBOT" in code:
            raise failures.site_challenge(self.name)
        if code.startswith("SCRAPE_") or answer.status == 408:
            fault = _PAGE_FAULTS.get(code, Code.NETWORK_ERROR)
            raise failures.site_failure(self.name, fault, self.quoted(code) or "it timed out")
        super().check(answer)
        if at(answer.body, "success") is False:
            reason = f"firecrawl failed ({self.detail(answer) or 'it gave no cause'})."
            raise ProviderFailure(reason, cooldown=failures.OUTAGE_COOLDOWN)

    def read(self, body: Body) -> tuple[str, object, object]:
        if at(body, "success") is not True:
            raise Malformed
        metadata = at(body, "data", "metadata")
        if (status := int(number_at(metadata, "statusCode") or 200)) >= 400:
            raise failures.site_status(self.name, status)
        markdown = markdown_at(body, "data", "markdown")
        pages = number_at(metadata, "numPages") or 0
        if markdown.strip() and pages >= _PDF_PAGES and number_at(metadata, "totalPages") != _PDF_PAGES:
            markdown += f"\n\n[firecrawl read only the first {_PDF_PAGES} pages of this PDF.]"
        return markdown, at(metadata, "title", 0) or at(metadata, "title"), at(metadata, "url")

    def cost(self, body: Body) -> int:
        if at(body, "success") is not True:
            return 0
        metadata = at(body, "data", "metadata")
        credits = number_at(metadata, "creditsUsed") or number_at(metadata, "numPages") or 1
        return round(self.price * credits)
