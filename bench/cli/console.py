"""Results go to standard output, and everything else to standard error. Neither reads markup."""

from rich.console import Console

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(message: str) -> None:
    err.print(message, soft_wrap=True)


def complain(message: str) -> None:
    err.print("error: " + " ".join(message.splitlines()), style="red", soft_wrap=True)
