"""A method's declarations as plain data, for listings, the docs and the reports."""

from collections.abc import Iterable
from typing import Any

from viewbench.methods.base import Method
from viewbench.methods.registry import family, is_plugin
from viewbench.methods.settings import PROTOCOLS, Range


def describe(method: type[Method]) -> dict[str, Any]:
    fair, paper = (method.resolve({}, protocol) for protocol in PROTOCOLS)
    space = method.search_space(fair)
    return {
        "name": method.name,
        "title": vars(method).get("title") or method.name,
        "summary": (method.__doc__ or "").strip().partition("\n")[0],
        "family": family(method),
        "fidelity": str(method.fidelity),
        "own_backbone": method.own_backbone,
        "plugin": is_plugin(method),
        "bibtex": _bibtex(method),
        "settings": [
            {"name": name, "fair": fair[name], "paper": paper[name], "search": _in_words(space.get(name, ()))}
            for name in fair
        ],
    }


def markdown_table(methods: Iterable[type[Method]]) -> str:
    """The table of methods in the manual."""
    lines = ["| Name | Family | Basis | What it does | Source |", "|---|---|---|---|---|"]
    for method in methods:
        each, cited = describe(method), method.citation
        source = "" if cited is None else ", ".join(filter(None, [f"*{cited.title}*", cited.venue]))
        source += f" {cited.year}" if cited and cited.year else ""
        name = f"`{method.name}`" + " †" * method.own_backbone
        lines.append(f"| {name} | {each['family']} | {each['fidelity']} | {each['summary']} | {source} |")
    return "\n".join(lines)


def _in_words(search: Range | tuple[Any, ...]) -> str:
    if isinstance(search, Range):
        return f"{search.low:g} to {search.high:g}" + (", log" if search.log else "")
    return ", ".join(map(str, search))


def _bibtex(method: type[Method]) -> str:
    if method.citation is None:
        return ""
    authors, title, venue, year = method.citation
    fields = {"author": authors, "key": "" if authors else method.title, "title": f"{{{title}}}"}
    fields |= {"howpublished": venue, "year": str(year or "")}
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{method.name},\n{lines}}}"
