"""What one client may ask of the server."""

from dataclasses import dataclass, field

from fetchway.jobs.limits import JobLimits

MOST_URLS_IN_A_BATCH = 20


@dataclass(frozen=True)
class Limits:
    head_bytes: int = 64 * 2**10
    body_bytes: int = 2**20
    # The one body that is read from a caller with no key.
    sign_in_bytes: int = 4 * 2**10
    # For a request's head, and again for its body.
    arrival_seconds: float = 10.0
    in_flight: int = 256
    # One busy key leaves room for the others.
    in_flight_per_key: int = 192
    jobs: JobLimits = field(default_factory=JobLimits)
