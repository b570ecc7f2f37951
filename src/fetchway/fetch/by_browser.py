"""The browser fetcher: Chromium builds the page, and everything that it asks for meets the gates."""

from fetchway.fetch.direct import Direct
from fetchway.fetch.job import Download, Job
from fetchway.gates.robots import Permission
from fetchway.resources import Resources
from fetchway.results import Code, Refused
from fetchway.rules.urls import Target


async def download(
    resources: Resources, direct: Direct, job: Job, target: Target, permission: Permission
) -> Download:
    raise Refused(Code.NEEDS_JAVASCRIPT, "The browser fetcher is not available.")
