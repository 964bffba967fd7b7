from torch import Tensor

from viewbench.methods.voting.view_classifiers import ViewClassifiers, winner_takes_all


class MaximumRule(ViewClassifiers):
    """Maximum rule: each row follows its most confident view."""

    name, title = "mr", "MR"
    is_readout = True

    def votes(self, view_log_probs: Tensor, present: Tensor) -> Tensor:
        # The top log-probability rounds to 0 for every sure view. The other classes' mass does not.
        doubt = view_log_probs.sort(-1).values[..., :-1].logsumexp(-1)
        return winner_takes_all(-doubt, present)
