"""PyTorch's meta device stands in for a GPU: mixing it with the CPU raises, and so does reading a value."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from viewbench.contract import toy
from viewbench.methods import Network, Task
from viewbench.planning.selection import open_registry
from viewbench.training import loop
from viewbench.training.feed import Feed

DATA = toy(missing=0.1)
NETWORKS = {name: method for name, method in open_registry()[0].items() if issubclass(method, Network)}


class NothingOnTheHost(TorchDispatchMode):
    """Stricter than the meta kernels, some of which accept an index or a mask that lies on the CPU."""

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        tensors = [
            each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor) and each.dim()
        ]
        assert len({each.device for each in tensors}) <= 1, op
        if op.name().startswith("aten::_fused_adam"):
            return None  # it works in place, and has no meta kernel
        return op(*args, **kwargs or {})


@pytest.mark.parametrize("name", NETWORKS)
def test_training_stays_on_its_device_and_never_waits_for_a_value(name):
    method, rows = NETWORKS[name].trained_as(), torch.arange(100).view(2, 50)
    settings = method.resolve({"epochs": 1, "clip_norm": 1})
    feed = Feed([torch.from_numpy(x) for x in DATA.views.values()], rows, rows % 3, settings["scaling"])
    vars(feed).update(tree_map_only(torch.Tensor, lambda each: each.to("meta"), vars(feed)))
    networks = [method(Task(DATA.widths, 3, 50), **settings).to("meta") for _ in rows]
    with NothingOnTheHost():
        curves = loop.train(networks, [settings] * 2, [0, 1], feed, vectorised=True)
    assert (curves.device.type, curves.shape) == ("meta", (2, 1, 3))
