"""The leaderboard as a run prints it."""

from rich.console import Console

from viewbench.reports.comparison import comparisons
from viewbench.reports.formats.console import print_heading, print_table
from viewbench.reports.results import Results
from viewbench.reports.tables.efficiency import efficiency
from viewbench.reports.tables.leaderboard import leaderboard


def print_leaderboard(results: Results, console: Console) -> None:
    """Print the accuracy and efficiency tables of every setup."""
    for comparison in comparisons(results):
        if comparison.methods:
            print_heading(comparison.setup.title, console)
            for table in (*leaderboard(comparison), *efficiency(comparison)):
                print_table(table, console)
