"""Generated sparse matrices."""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.spatial import KDTree

from .case import Array

MESH_NEIGHBOURS = 12
"""Linking each point to this many others, and those back to it, gives about 14.7 entries in a row."""


def canonical(matrix: Array) -> Array:
    """CSR with 32-bit indices, sorted and distinct in each row."""
    rows = scipy.sparse.csr_array(matrix, dtype=np.float64)
    rows.sum_duplicates()
    return scipy.sparse.csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)


def _shifted_laplacian(weights: Array) -> Array:
    """The Laplacian of a graph with symmetric positive weights, made definite by a slightly heavier diagonal."""
    return canonical(scipy.sparse.diags_array(1.001 * weights.sum(axis=1)) - weights)


def seven_point(rng: np.random.Generator, side: int) -> Array:
    """Diffusion on a cubic grid, with a random conductivity on each edge."""
    points = np.arange(side**3)
    strides = [1, side, side**2]
    edges = [(rng.uniform(0.5, 1.5, side**3) * (points // step % side < side - 1))[:-step] for step in strides]
    return _shifted_laplacian(scipy.sparse.diags_array(edges * 2, offsets=strides + [-s for s in strides]).tocsr())


def mesh(rng: np.random.Generator, points: int, *, shuffled: bool) -> Array:
    """Diffusion between random points of a cube, in reverse Cuthill-McKee order or in the order they were drawn."""
    positions = rng.random((points, 3))
    distances, neighbours = KDTree(positions).query(positions, MESH_NEIGHBOURS + 1, workers=-1)
    distances, neighbours = distances[:, 1:].ravel(), neighbours[:, 1:].ravel()
    offsets = MESH_NEIGHBOURS * np.arange(points + 1)
    links = canonical(
        scipy.sparse.csr_array((np.exp(-distances / distances.mean()), neighbours, offsets), (points,) * 2)
    )
    matrix = _shifted_laplacian(links.maximum(links.T))
    if shuffled:
        return matrix
    order = reverse_cuthill_mckee(matrix, symmetric_mode=True)
    return canonical(matrix[order][:, order])


def scattered(rng: np.random.Generator, rows: int, columns: int, per_row: int) -> Array:
    """Uniformly placed entries between 0 and 1, about `per_row` of them in a row."""
    count = rows * per_row
    places = (rng.integers(rows, size=count), rng.integers(columns, size=count))
    return canonical(scipy.sparse.coo_array((rng.random(count), places), (rows, columns)))


def web_links(rng: np.random.Generator, pages: int, per_page: int) -> Array:
    """Entry (i, j) is the chance of going from page j to page i. A few pages receive many of the links."""
    sources = np.repeat(np.arange(pages), per_page)
    targets = rng.permutation(pages)[(pages * rng.random(sources.size) ** 3).astype(np.int64)]
    return canonical(scipy.sparse.coo_array((np.full(sources.size, 1 / per_page), (targets, sources)), (pages, pages)))
