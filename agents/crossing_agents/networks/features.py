"""The base of the feature extractors."""

from torch import nn


class Features(nn.Module):
    """All that SB3 asks of a feature extractor, so that `pqn` can use one without loading SB3."""

    def __init__(self, features_dim: int) -> None:
        super().__init__()
        self._features_dim = features_dim

    @property
    def features_dim(self) -> int:
        """How many features it gives for each observation."""
        return self._features_dim
