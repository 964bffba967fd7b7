import pytest

from viewbench.datasets.dataset import DatasetError
from viewbench.datasets.limits import check_size


def test_the_limit_admits_reuters_and_can_be_raised(monkeypatch):
    monkeypatch.delenv("VIEWBENCH_MAX_GB", raising=False)
    check_size(111_740 * 5_000, "Reuters")
    with pytest.raises(DatasetError, match="would take 8 GB in memory; the limit is 4 GB"):
        check_size(2 * 10**9, "big.mat")
    monkeypatch.setenv("VIEWBENCH_MAX_GB", "8.5")
    check_size(2 * 10**9, "big.mat")


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("VIEWBENCH_MAX_GB", "lots")
    with pytest.raises(DatasetError, match="must be a number"):
        check_size(1, "small.mat")
