"""Errors that are the user's to fix. The command line prints them as one line and exits with status 2."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A request that cannot be carried out. The message names the cause."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    nearest = difflib.get_close_matches(name, list(valid), n=1, cutoff=0)
    return InputError(f"unknown {kind} {name!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
