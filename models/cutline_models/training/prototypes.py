"""Clusters many embeddings into a few prototypes that stand for them."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from cutline_models.pixels.ranker.terms import Array

MOST_VECTORS = 20_000


def prototypes(vectors: Array, count: int) -> Array:
    """Exactly `count` unit vectors, by k-means. With little data, some repeat."""
    sample = np.random.default_rng(0).permutation(len(vectors))[:MOST_VECTORS]
    clusters = KMeans(max(1, min(count, len(sample) // 3)), init="random", n_init=1, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # That there are duplicates
        centres = clusters.fit(vectors[sample].astype(np.float32)).cluster_centers_
    return np.resize(normalize(centres), (count, vectors.shape[1])).astype(np.float16)
