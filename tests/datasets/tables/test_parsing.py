import pytest
from table_files import SENSORS, read_sensors

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.tables import parsing

CLEAN = SENSORS["vibration"]
HEADER, BODY = CLEAN.split("\n", 1)
SAVED_AS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR, under a title": ("Pump 3\n\n" + CLEAN).replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "padding": CLEAN.replace(",", " , "),
    "capitals": f"{HEADER.upper()}\n{BODY}",
    "blank rows": f"\n{HEADER}\n\n,,\n  \n{BODY},,\n\n",
    "title": f'"Pump 3,\nweek 2",,\nExported,2024-01-31,\n,,\n{CLEAN}',
    "full title": f"Site,North,Hall\n{CLEAN}",
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spare separator": CLEAN.replace("\n", ",\n"),
    "spare separator in the header": f"{HEADER},\n{BODY}",
    "spare separator in the rows": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "thousands": CLEAN.replace("-1234.5", '"-1,234.5"'),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_saved_another_way_gives_the_same_data(tmp_path, form):
    assert read_sensors(tmp_path, vibration=SAVED_AS[form]).fingerprint == read_sensors(tmp_path).fingerprint


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_once_it_is_named(tmp_path, encoding):
    files = {name: text.replace("worn", "usé").encode(encoding) for name, text in SENSORS.items()}
    with pytest.raises(DatasetError, match=r"labels\.csv is not UTF-8 text"):
        read_sensors(tmp_path, **files)
    assert read_sensors(tmp_path, {"encoding": encoding}, **files).classes == ("ok", "usé")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "vibration.csv is empty"),
        (HEADER, "has no rows under its header"),
        (HEADER + "\n,,\n", "has no rows under its header"),
        (BODY, "row 1: the header should name the columns"),
        ("id,x,x\n007,1,2\n", "row 1: 2 columns are named 'x'"),
        (CLEAN + "011,1\n", "row 5: expected 3 cells, found 2"),
        (CLEAN.replace("0.25", "0,25"), "row 3: expected 3 cells, found 4"),
        (CLEAN.replace("load", '"load'), "row 3 has a stray quote"),
        (CLEAN.replace("load", ' "idle, warm"'), "row 3: a space before an opening quote"),
        (CLEAN + "Total,5,\n", "row 5: this looks like a row of totals"),
        (
            'Title\n\nid,mode,rms\n\n007,"two\nlines",1\n,,\n008,b,inf\n',
            "column 'rms', row 8: 'inf' is infinite",
        ),
    ],
)
def test_a_broken_file_is_refused_at_its_line(tmp_path, text, message):
    with pytest.raises(DatasetError, match=message):
        read_sensors(tmp_path, vibration=text)


def test_rows_may_straddle_blocks(tmp_path, monkeypatch):
    expected = read_sensors(tmp_path).fingerprint
    monkeypatch.setattr(parsing, "BLOCK_BYTES", 24)
    assert read_sensors(tmp_path).fingerprint == expected


@pytest.mark.parametrize(("cell", "message"), [("1", "402 values"), ("1" * 20, r"heat\.csv would take")])
def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch, cell, message):
    monkeypatch.setenv("VIEWBENCH_MAX_GB", "1e-6")
    with pytest.raises(DatasetError, match=message):
        read_sensors(tmp_path, heat="id,x\n" + f"1,{cell}\n" * 200)
