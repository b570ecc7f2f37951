"""Small parts of the sentences in notes and refusals."""

from fetchway.results import Refused


def counted(count: int | None, one: str, many: str = "") -> str:
    """Empty if the count is not known."""
    return "" if count is None else f"{count:,} {one if count == 1 else many or one + 's'}"


def cause_and_advice(failure: Exception | str) -> tuple[str, str]:
    """A reason's first sentence, without its full stop, and the others."""
    cause, _, advice = str(failure).partition(". ")
    return cause.rstrip("."), advice


def with_advice(refused: Refused, advice: str) -> Refused:
    """In place of its own."""
    cause, _ = cause_and_advice(refused)
    return Refused.from_dict(refused.refusal.to_dict() | {"reason": f"{cause}. {advice}"})
