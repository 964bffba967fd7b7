"""A plugin of tiny methods. Each misbehaves on seed 1, while a file of its name is in the working folder."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import torch

from viewbench.methods import LateFusion, Output, Setting

SEED_1 = int(np.random.SeedSequence([1, 0]).generate_state(1)[0])


class Sound(LateFusion):
    name = "sound"
    hidden, epochs = Setting(0), Setting(2, low=1)

    def fuse(self, logits, batch):
        return Output((logits * batch.present[..., None]).sum(0).log_softmax(-1))

    def prepare(self, rows):
        if torch.initial_seed() == SEED_1 and Path(self.name).exists():
            self.misbehave()


class Raises(Sound):
    name = "raises"

    def misbehave(self):
        raise RuntimeError("no [bold]luck\nand more")


class Diverges(Sound):
    name = "diverges"

    def misbehave(self):
        for parameter in self.parameters():
            parameter.fill_(torch.nan)


class Crashes(Sound):
    name = "crashes"

    def misbehave(self):
        os.kill(os.getpid(), signal.SIGKILL)


class Waits(Sound):
    """It writes its process id into the file, and goes on when the file is gone."""

    name = "waits"

    def misbehave(self):
        Path(self.name).write_text(str(os.getpid()))
        while Path(self.name).exists():
            time.sleep(0.02)


class WaitsAgain(Waits):
    name = "waits_again"


class CountsThreads(Sound):
    name = "counts_threads"

    def misbehave(self):
        Path(self.name).write_text(str(torch.get_num_threads()))


class Untunable(Sound):
    """It fails at any rate but the default, whatever the seed."""

    name = "untunable"

    def prepare(self, rows):
        if abs(self.lr - 5e-3) > 1e-9:
            raise ValueError("not that rate")
