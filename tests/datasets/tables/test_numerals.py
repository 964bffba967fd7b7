import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal
from table_files import read_column, read_wide

from viewbench.datasets.dataset import DatasetError


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1.234", "5"], {}, [1.234, 5]),
        (["1.234", "5.678"], {"separator": "\t"}, [1.234, 5.678]),
        (["1.234", "0.5"], {"separator": ";"}, [1.234, 0.5]),
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "2,345.5"], {}, [1234, 2345.5]),
        (["1.234", "2.345,5"], {}, [1234, 2345.5]),
        (["1\u00a0234,5", "−2e3"], {"separator": ";"}, [1234.5, -2000]),
        (["1,234", "5"], {"decimal": "."}, [1234, 5]),
        (["1,234", "5"], {"decimal": ","}, [1.234, 5]),
        (["1.234", "5"], {"decimal": ","}, [1234, 5]),
        (["+1", "", "NA", "n/a", "NaN", "None", "-"], {}, [1, *[nan] * 6]),
        (["1", "-999.0", "offline"], {"missing": ("-999", "offline")}, [1, nan, nan]),
        (["TRUE", "false", ""], {}, [1, 0, nan]),
    ],
)
def test_numbers_are_read_as_they_are_meant(tmp_path, cells, options, expected):
    assert_array_equal(read_column(tmp_path, cells, **options).views["a"][:, 0], np.float32(expected))


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["5", "1,234"], ",", "row 3: '1,234' may have a decimal mark or a thousands separator"),
        (["5", "1,234"], "\t", "row 3: '1,234' may have"),
        (["5", "1.234"], ";", "row 3: '1.234' may have"),
        (["5", "1.234"], "\t", "row 3: '1.234' may have"),
        (["0.5", "1,234"], ",", "row 3: '1,234' may have"),
        (["0.5", "2.5", "1,5"], ";", "row 4: '1,5' is not a number under this file's decimal mark"),
        (["1", "-Infinity"], ",", "wide.csv, column 'a.x', row 3: '-Infinity' is infinite"),
        (["1", "1e39"], ",", "row 3: '1e39' is infinite or too large"),
    ],
)
def test_doubtful_numbers_are_refused(tmp_path, cells, separator, message):
    with pytest.raises(DatasetError, match=message):
        read_column(tmp_path, cells, separator=separator)


def test_one_column_settles_the_mark_of_another(tmp_path):
    data = read_wide(tmp_path, "label;a.x;a.y\n0;1.200;1.000,5\n1;3.500;2,5\n")
    assert data.views["a"].tolist() == [[1200, 1000.5], [3500, 2.5]]
