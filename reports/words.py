"""Names and numbers as they appear in sentences and file names."""

import hashlib
import re
from collections.abc import Iterable


def one_line(text: str) -> str:
    """Line breaks and control characters become spaces."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def shorten(text: str, width: int) -> str:
    """Cut from the middle, since long names often differ only at their ends."""
    text = one_line(text)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"


def slug(*parts: str) -> str:
    """A file name that is safe everywhere. A part that had to change gains a hash, so none collide."""

    def safe(part: str) -> str:
        kept = re.sub(r"[^a-z0-9_]+", "_", part.lower())[:32]
        return part if kept == part else f"{kept.strip('_')}_{hashlib.sha256(part.encode()).hexdigest()[:8]}"

    return "-".join(map(safe, parts))


def listing(names: Iterable[str], most: int = 12) -> str:
    items = list(names)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+,.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def p_value(p: float) -> str:
    return f"{p:.3f}" if p >= 0.001 else "< 0.001"


def p_clause(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "<")
