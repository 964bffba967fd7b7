import torch

from viewbench.methods import Batch, Setting
from viewbench.methods.weighting.average import Average

NOISE = (0.3, 6.0)  # the range of its standard deviation, in scaled units


class AverageAugmented(Average):
    """`average`, trained on rows with a noisy or a missing view: the control for `fault_aware`'s gate."""

    name, title = "average_augmented", "Average, augmented"
    paper = {}

    noised = Setting(0.15, high=0.5, search=(0.05, 0.15, 0.3))  # share of the rows
    dropped = Setting(0.1, high=0.5, search=(0.0, 0.1, 0.3))

    def augment(self, batch: Batch) -> Batch:
        """Rows come shuffled, so the first few are noised and the last few lose a view, the views in turn."""
        views, size = batch.present.shape
        noised, kept = round(self.noised * size), size - round(self.dropped * size)
        place = torch.arange(size, device=batch.present.device)
        first = torch.randint(views, (), device=place.device)
        is_hit = (
            (place + first) % views == torch.arange(views, device=place.device)[:, None]
        ) & batch.present
        is_dropped = is_hit & (place >= kept) & (batch.present.sum(0) > 1)

        low, high = NOISE
        sigma = low * (high / low) ** torch.rand(noised, 1, device=place.device)
        faulty = []
        for x, hit in zip(batch.views, is_hit[:, :noised, None], strict=True):
            noisy = x[:noised] + sigma * torch.randn(noised, x.shape[1], device=x.device)
            if self.scaling == "standard":  # which clips a real reading in the same way
                noisy = noisy * (1 + noisy.square() / 9).rsqrt()
            faulty.append(torch.cat([noisy.where(hit, x[:noised]), x[noised:]]))
        return batch._replace(views=faulty, present=batch.present & ~is_dropped)
