"""Parts: what the images are made of, such as flowers or sky, by clustering a network's patches.

They depend on the images and that network alone, so their numbers hold for every model that is audited.
"""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from torch import Tensor

from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.settings import PARTS
from wcst.errors import InputError
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import evaluating

MOST_CLUSTERED = 1000
_COMPONENTS = 48
_MOST_PATCHES_FITTED = 60_000
_AT_ONCE = 16


class Parts:
    """A sample is clustered. It goes by the `hashes` of the rows' pixels, so their order plays no part."""

    def __init__(self, network: Classifier, gallery: Gallery, hashes: pd.Series) -> None:
        self._network, self._gallery = network, gallery
        random = np.random.default_rng(0)
        self.sample = hashes.drop_duplicates().nsmallest(MOST_CLUSTERED).index.to_numpy()
        patches = np.concatenate([self._patches(batch) for batch in _batches(self.sample)])
        flat = patches.reshape(-1, patches.shape[-1])
        if len(flat) < 4 * PARTS:
            raise InputError(f"The images have too few patches for {PARTS} parts. Give more images.")
        fitted = flat[random.permutation(len(flat))[:_MOST_PATCHES_FITTED]].astype(float)
        reduction = PCA(min(_COMPONENTS, flat.shape[1]), svd_solver="covariance_eigh")
        self._clusters = make_pipeline(reduction, KMeans(PARTS, n_init=3, random_state=0)).fit(fitted)
        self._maps = dict(zip(self.sample.tolist(), map(self._numbered, patches), strict=True))

    def maps(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """For each row, a square grid with the number of each patch's part, from 1."""
        for batch in _batches([row for row in dict.fromkeys(rows) if row not in self._maps]):
            self._maps.update(zip(batch, map(self._numbered, self._patches(batch)), strict=True))
        return np.stack([self._maps[row] for row in rows])

    def _numbered(self, patches: np.ndarray) -> np.ndarray:
        return 1 + self._clusters.predict(patches.astype(float)).reshape(math.isqrt(len(patches)), -1)

    def _patches(self, rows: Sequence[int]) -> np.ndarray:
        """Images × patches × features, each of length 1, from the last layer that still has patches."""
        network, last = self._network, list[Tensor]()

        def keep(_: Any, __: Any, output: Any) -> None:
            if isinstance(output, Tensor) and (patches := _as_patches(output)) is not None:
                last[:] = [patches]

        batch = torch.stack([network.prepare(self._gallery(row).rgb()) for row in rows])
        with ExitStack() as stack, evaluating(network.module):
            for layer in network.module.modules():
                if not isinstance(layer, torch.jit.ScriptModule):
                    stack.enter_context(layer.register_forward_hook(keep))
            network.raw(batch.to(device_of(network.module)))
        if not last or len(last[0]) != len(rows):
            raise InputError(
                "No layer of the embedding has a square grid of patches, so it cannot find parts. Give a "
                "vision transformer or a convolutional network, or leave the embedding out."
            )
        return torch.nn.functional.normalize(last[0].float(), dim=2).half().cpu().numpy()


def _as_patches(output: Tensor) -> Tensor | None:
    """From a transformer's tokens, whose first few stand for the whole image, or from a feature map."""
    if output.ndim == 3:
        side = math.isqrt(output.shape[1])
        return output[:, -(side**2) :] if side > 2 else None
    if output.ndim == 4 and output.shape[2] == output.shape[3] > 2:
        return output.flatten(2).transpose(1, 2)
    if output.ndim == 4 and output.shape[1] == output.shape[2] > 2:
        return output.flatten(1, 2)
    return None


def _batches(rows: Any) -> list[Any]:
    return [rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE)]
