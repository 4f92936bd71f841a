"""Numbers in messages."""


def counted(number: int, noun: str) -> str:
    """Return a count with its noun, such as "1 note" or "2 notes"."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
