"""Which device each local worker gets."""

import os
import re
from collections.abc import Sequence
from itertools import cycle, islice

import torch
from joblib import cpu_count

from viewbench.errors import InputError


def worker_devices(devices: Sequence[str], workers: int | None) -> list[str]:
    """For each worker, its value of CUDA_VISIBLE_DEVICES, which is empty for a CPU.

    By default there is one worker per GPU or, without any, per core. More workers take turns over the GPUs.
    """
    count = torch.cuda.device_count()
    if list(devices) == ["cpu"] or (list(devices) == ["auto"] and not count):
        return [""] * (workers or cpu_count())
    if list(devices) in (["auto"], ["cuda"]):
        devices = [f"cuda:{index}" for index in range(max(count, 1))]
    # A worker's variable replaces ours, so it must name the card as ours does.
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")
    cards = []
    for device in devices:
        if not (found := re.fullmatch(r"cuda:(\d+)", device)):
            raise InputError(f"unknown device {device!r}; use auto, cpu, or a list such as cuda:0,cuda:1")
        if int(found[1]) >= count:
            raise InputError(f"there is no {device}: PyTorch sees {count} CUDA devices")
        cards.append(visible[int(found[1])].strip())
    return list(islice(cycle(cards), workers or len(cards)))
