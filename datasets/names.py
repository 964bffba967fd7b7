"""Matching names and codes that people spell in more than one way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def canonical(text: str) -> str:
    """`text` without what typing and spreadsheets vary: case, spacing, quotes, a full stop, padding zeros."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip('"').rstrip(".")
    return re.sub(r"^0+(?=\d)|(?<=\d)\.0+$", "", plain)


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Each wanted name's match among the present ones: itself, or else the only one spelled alike."""
    wanted_names, present_names = set(wanted), set(present)
    matches = {name: name for name in wanted_names & present_names}
    alike = defaultdict(list)
    if unmatched := wanted_names - present_names:
        for name in present_names - wanted_names:
            alike[canonical(name)].append(name)
    for name in sorted(unmatched):
        if len(candidates := alike.pop(canonical(name), [])) == 1:
            matches[name] = candidates[0]
    return matches


def natural_order(name: str) -> list[str | int]:
    """A sort key that ignores case and puts `view2` before `view10`."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d{1,99})", name.casefold())]


def first_few(items: Iterable[object], limit: int) -> str:
    """`a, b and 3 more`."""
    texts = list(map(str, items))
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit} more" if len(texts) > limit else "")


def listing(names: Iterable[str], limit: int = 8) -> str:
    """The first few names, quoted, for a message."""
    return first_few((repr(str(name)) for name in names), limit)
