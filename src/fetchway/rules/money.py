"""Money is counted in whole micro-dollars, so that sums are exact."""


def to_micro(usd: float) -> int:
    return round(usd * 1_000_000)


def to_usd(micro: int) -> float:
    return micro / 1_000_000
