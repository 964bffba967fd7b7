"""Which rows of a table cannot be told from the best, and the notes that say what that means."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from viewbench.reports import protocol
from viewbench.reports.comparison import Setup
from viewbench.reports.exhibits import TIED
from viewbench.reports.statistics.contest import Contest
from viewbench.reports.statistics.paired import MIN_SPLITS
from viewbench.reports.words import listing


def tied_rows(contest: Contest | None, entrants: Sequence[str]) -> list[int]:
    return [entrants.index(name) for name in contest.tied] if contest else []


def contest_notes(
    setup: Setup, contests: Mapping[str, Contest], title: Callable[[str], str]
) -> Iterator[str]:
    if any(contest.gaps for contest in contests.values()):
        yield (
            f"{TIED} Cannot be told from the best ({protocol.test_name(setup)}, Holm-corrected, 5 % level), "
            "which does not show that they are equal."
        )
    untested = [
        f"{listing(map(title, contest.untested), most=4)} on {dataset}" if contest.gaps else dataset
        for dataset, contest in contests.items()
        if contest.untested
    ]
    if untested:
        yield f"Too few splits to tell methods apart (it takes {MIN_SPLITS} in common): {listing(untested)}."
