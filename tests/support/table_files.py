"""Small table files for tests."""

from viewbench.datasets.roles import Roles
from viewbench.datasets.tables import read_tables

SENSORS = {
    "labels": "id,label\n007,ok\n008,worn\n010,ok\n",
    "vibration": "id,rms,mode\n010,-1234.5,idle\n007,0.25,load\n008,,idle\n",
    "heat": "id,mean\n008,61\n007,45\n",
}


def write(folder, **files):
    """Each keyword becomes a CSV file, with its text or bytes as they are."""
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read_sensors(folder, roles=None, **changed):
    """The sensor folder, with some files replaced or added."""
    return read_tables(write(folder, **SENSORS | changed), Roles(**roles or {}))


def read_wide(folder, text, **roles):
    return read_tables(write(folder, wide=text) / "wide.csv", Roles(**roles))


def read_column(folder, cells, name="a.x", separator=",", **roles):
    """A wide table with one column of interest, beside a constant one."""
    rows = [("label", name, "b.one"), *((str(i % 2), cell, "1") for i, cell in enumerate(cells))]
    text = "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    return read_wide(folder, text, **roles)
