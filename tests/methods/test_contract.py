import pytest

from viewbench.contract import CLAUSES, stacking_advice, violation
from viewbench.planning.selection import open_registry

REGISTRY, _ = open_registry()


def test_every_built_in_file_loads():
    assert REGISTRY.broken == []


@pytest.mark.parametrize("name", REGISTRY)
class TestEveryMethod:
    @pytest.mark.parametrize("clause", CLAUSES, ids=lambda clause: clause.__name__)
    def test_keeps(self, name, clause):
        assert violation(REGISTRY[name], clause) == ""

    def test_trains_in_a_stack(self, name):
        assert stacking_advice(REGISTRY[name]) == ""
