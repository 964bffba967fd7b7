from viewbench.methods.voting.view_classifiers import ViewClassifiers


class SimpleSoftVoting(ViewClassifiers):
    """Simple soft voting: the mean of the probabilities of separately trained view classifiers."""

    name, title = "ssv", "SSV"
    is_readout = True
