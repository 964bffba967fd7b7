"""The BibTeX file of the methods in a report."""

import re
from collections.abc import Mapping

from viewbench.reports.formats.latex import escape_letters
from viewbench.reports.results import MethodCard

KEY = re.compile(r"\s*@\w+\s*\{\s*([\w:./-]+)\s*,", re.ASCII)


def bibliography(methods: Mapping[str, MethodCard]) -> tuple[list[tuple[str, str]], str]:
    """Each method's title with its citation key, or "", and the entries. Methods may share an entry."""
    citations = []
    entries: dict[str, tuple[str, str]] = {}  # an entry's fields -> its first key, and the whole entry
    for name, card in sorted(methods.items()):
        key = ""
        if match := KEY.match(card.bibtex):
            key, _ = entries.setdefault(card.bibtex[match.end() :], (match[1], card.bibtex))
        citations.append((card.title or name, key))
    return citations, "".join(f"{escape_letters(entry)}\n" for _, entry in entries.values())
