"""How much work and room jobs may take."""

from dataclasses import dataclass


@dataclass(frozen=True)
class JobLimits:
    unfinished_per_key: int = 20
    # Past either of these, a key's oldest finished jobs are removed when it starts another.
    kept_per_key: int = 1000
    bytes_per_key: int = 2**30
    bytes_per_job: int = 2**28
    # On one server. The others wait, and one key leaves room for the rest.
    running: int = 8
    running_per_key: int = 3
    keep_seconds: float = 86400.0
    lease_seconds: float = 10.0
    # How often leases are renewed, keys are checked again and the store is asked for jobs.
    beat_seconds: float = 1.0
    # A job that may be what kills its servers is given up on.
    attempts: int = 5
    slice_results: int = 100
    slice_bytes: int = 4 * 2**20
    # Of a crawl that is answered in one piece.
    characters_at_once: int = 16 * 2**20
