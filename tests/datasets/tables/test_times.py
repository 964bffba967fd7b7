import pytest
from table_files import read_column, read_sensors

from viewbench.datasets.dataset import DatasetError


@pytest.mark.parametrize(
    ("cells", "roles"),
    [
        (["10", "9", "11"], {}),
        (["1,5", "0,25", "10"], {}),
        (["1700000000000000002", "1700000000000000001", "1700000000000000003"], {}),
        (["2024-02-01", "2024-01-02 08:00", "2024-02-01T00:00:00.5"], {}),
        (["2024/02/01", "2024/01/02", "2024/10/01"], {}),
        (["2024-01-01T10:00Z", "2024-01-01T11:00+02:00", "2024-01-01T09:00-03:00"], {}),
        (["01.02.2024", "02.01.2024", "13.02.2024"], {}),
        (["2/1/2024", "1/2/2024", "2/13/2024"], {}),
        (["02/01/2024", "01/01/2024", "03/01/2024"], {}),
        (["1 Feb 2024", "2 Jan 2024", "1 Apr 2024"], {}),
        (["01/02/24", "02/01/24", "03/02/24"], {"date_format": "%d/%m/%y"}),
    ],
)
def test_times_are_ranked(tmp_path, cells, roles):
    assert read_column(tmp_path, cells, "time", **roles).times.tolist() == [1, 0, 2]


@pytest.mark.parametrize(
    ("cells", "roles", "message"),
    [
        (["01/02/2024", "02/01/2024"], {}, "row 2: '01/02/2024' may have the day or the month first"),
        (["13/01/2024", "01/13/2024"], {}, "row 3: '01/13/2024' is not a date"),
        (["2024-01-01", "2024-02-30"], {}, "row 3: '2024-02-30' is not a date"),
        (["morning", "evening"], {}, "row 2: 'morning' is not a date"),
        (["2024-01-01T10:00Z", "2024-01-01T11:00"], {}, "row 3: .* has no time zone"),
        (["1", "2024-01-01"], {}, "row 3: '2024-01-01' is not a number"),
        (["1", ""], {}, "row 3: the row has no time"),
        (["1", "2"], {"date_format": "%Q"}, "date_format '%Q' is not valid"),
    ],
)
def test_doubtful_times_are_refused(tmp_path, cells, roles, message):
    with pytest.raises(DatasetError, match=message):
        read_column(tmp_path, cells, "time", **roles)


def test_the_first_file_with_a_time_for_an_id_counts(tmp_path):
    heat, sound = "id,time,x\n007,5,1\n008,3,1\n", "id,time,x\n007,0,1\n010,4.5,1\n"
    assert read_sensors(tmp_path, heat=heat, sound=sound).times.tolist() == [2, 0, 1]
    with pytest.raises(DatasetError, match="dates in one file and numbers in another"):
        read_sensors(tmp_path, heat=heat, sound="id,time,x\n010,2024-01-01,1\n")
