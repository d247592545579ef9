"""Graph Laplacians. The singular ones have a consistent b and no declared null space, unless the name says so."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from problem import Array, Builder, Matrix, Problem, Random, counts_for, log_uniform, uniform_axes
from scipy.sparse.csgraph import connected_components, laplacian
from volumes import Grid


def adjacency(edges: Array, weights: Array) -> Matrix:
    one_way = sp.csr_array((weights, tuple(edges.T)), shape=(edges.max() + 1,) * 2)
    return one_way + one_way.T


def preferential_edges(rng: Random, nodes: int, links: int) -> Array:
    """Each new node links to the ends of random earlier edges, and so to nodes in proportion to their degree."""
    ends = [0, 1]
    for node, draws in enumerate(rng.random((nodes - 2, links)).tolist(), start=2):
        for target in sorted({ends[int(draw * len(ends))] for draw in draws}):
            ends += [node, target]
    return np.column_stack([ends[::2], ends[1::2]])


def grid_edges(rng: Random, nodes: int) -> Array:
    grid = Grid(uniform_axes(counts_for(nodes, [1, rng.uniform(1, 2)])))
    return np.column_stack([grid.left[grid.interior], grid.right[grid.interior]])


def singular(rng: Random, graph: Matrix) -> Problem:
    count, labels = connected_components(graph)
    indicators = np.eye(count)[labels]
    rhs = rng.normal(size=len(labels))
    rhs -= (rhs @ indicators / indicators.sum(axis=0))[labels]
    return Problem(sp.csr_array(laplacian(graph)), rhs, undeclared_nullspace=indicators)


def preferential(rng: Random, rows: int) -> Problem:
    edges = preferential_edges(rng, rows, int(rng.integers(2, 6)))
    return singular(rng, adjacency(edges, np.ones(len(edges))))


def weighted_near_tree(rng: Random, rows: int) -> Problem:
    """Hubs with many leaves, few cycles, and weights over four decades."""
    chords = np.column_stack([rng.integers(0, rows // 2, rows // 50), rng.integers(rows // 2, rows, rows // 50)])
    edges = np.vstack([preferential_edges(rng, rows, 1), chords])
    return singular(rng, adjacency(edges, log_uniform(rng, 1e-2, 1e2, len(edges))))


def grid_with_hubs(rng: Random, rows: int) -> Problem:
    """Supply nets that each reach a large share of a mesh, which is grounded at a few nodes."""
    edges = grid_edges(rng, rows)
    nodes, weights = edges.max() + 1, rng.uniform(0.5, 2, len(edges))
    for hub, share in enumerate(rng.uniform(0.03, 0.4, rng.integers(3, 7)), start=nodes):
        reached = rng.choice(nodes, int(share * nodes), replace=False)
        edges = np.vstack([edges, np.column_stack([reached, np.full_like(reached, hub)])])
        weights = np.append(weights, np.full(len(reached), 10 ** rng.uniform(-3, -1)))
    ground = np.zeros(edges.max() + 1)
    ground[rng.choice(nodes, 4)] = 1
    matrix = sp.csr_array(laplacian(adjacency(edges, weights)) + sp.diags_array(ground))
    return Problem(matrix, rng.random(len(ground)))


def components(rng: Random, rows: int) -> Problem:
    """Meshes, scale-free graphs and a lone edge, shuffled together."""
    sizes = 10 + (rows * rng.dirichlet([2, 2, 2, 2])).astype(int)
    parts = [grid_edges(rng, size) for size in sizes[:2]]
    parts += [preferential_edges(rng, size, 2) for size in (*sizes[2:], 12, 2)]
    graph = sp.block_diag([adjacency(edges, rng.uniform(0.5, 2, len(edges))) for edges in parts], format="csr")
    order = rng.permutation(graph.shape[0])
    return singular(rng, graph[order][:, order])


def declared_components(rng: Random, rows: int) -> Problem:
    problem = components(rng, rows)
    return replace(problem, nullspace=problem.undeclared_nullspace, undeclared_nullspace=None)


PROBLEMS: dict[str, tuple[Builder, int]] = {
    "graph_preferential": (preferential, 60_000),
    "graph_near_tree": (weighted_near_tree, 60_000),
    "graph_grid_hubs": (grid_with_hubs, 60_000),
    "graph_components": (components, 60_000),
    "graph_components_declared": (declared_components, 60_000),
}
