"""What the source papers print, under this project's names, and how their protocols differ from ours.

`numbers.csv` holds CARG's Tables 2 to 5 and AssoDMVC's Tables 1 and 2; scores are percentages. Two things
are left out. RMVC is not implemented, and its figures must not stand beside a stand-in. And the "F1" of
eight baselines in AssoDMVC's Table 1 reappears, digit for digit, as recall in a later paper of that group.
"""

import tomllib
from pathlib import Path

import pandas as pd


def numbers() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("numbers.csv")).fillna({"variant": ""})


def notes() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("notes.toml").read_text(encoding="utf-8"))
