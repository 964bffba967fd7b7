"""The BibTeX file of the methods in a report."""

import re
from collections.abc import Mapping

from viewbench.reports.formats.latex import escape_letters
from viewbench.reports.results import MethodCard

KEY = re.compile(r"\s*@\w+\s*\{\s*([\w:./-]+)\s*,", re.ASCII)


def bibliography(methods: Mapping[str, MethodCard]) -> tuple[list[tuple[str, str]], str]:
    """Each method's title with its citation key, or "", and the entries. Methods may share an entry."""
    citations, entries = [], {}
    for name, card in sorted(methods.items()):
        key = match[1] if (match := KEY.match(card.bibtex)) else ""
        citations.append((card.title or name, key))
        if key:
            entries[key] = escape_letters(card.bibtex.strip()) + "\n"
    return citations, "\n".join(entries.values())
