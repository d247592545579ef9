"""Arrays of other libraries. The tests of PyTorch and CuPy run where those are installed."""

import importlib
import importlib.util
import unittest
from typing import Any

import numpy as np
from support import Case

import cairn


class Exported:
    """Offers host memory through the CUDA array interface. The C API takes either kind of memory."""

    def __init__(self, array: Any, **changes: Any) -> None:
        self.array = array
        self.__cuda_array_interface__ = {**array.__array_interface__, **changes}


class Interface(Case):
    def setUp(self) -> None:
        super().setUp()
        self.solver = cairn.Solver(self.A)
        self.solver._handle.info.built_with_cuda = 1

    def test_arrays_are_used_in_place(self) -> None:
        self.solver.update(tuple(map(Exported, (2 * self.A.data, self.A.indices, self.A.indptr))))
        out = Exported(np.zeros(900))
        self.assertIs(self.solver.solve(Exported(self.b, stream=1), Exported(np.ones(900)), out=out), out)
        self.assert_close(out.array, self.x / 2)

    def test_what_cannot_be_converted_is_refused(self) -> None:
        for b, words in (
            (Exported(self.b.astype(np.float32)), "array of float64"),
            (Exported(np.repeat(self.b, 2)[::2]), "contiguous"),
            (Exported(self.b, stream=77), "stream"),
            (Exported(self.b), "pass one as out"),
        ):
            with self.subTest(words), self.assertRaisesRegex(cairn.ArgumentError, words):
                self.solver.solve(b)

    def test_a_build_without_cuda_refuses(self) -> None:
        self.solver._handle.info.built_with_cuda = 0
        with self.assertRaisesRegex(cairn.ArgumentError, "without CUDA"):
            self.solver.solve(Exported(self.b), out=np.zeros(900))


def require(name: str) -> Any:
    if not importlib.util.find_spec(name):
        raise unittest.SkipTest(f"{name} is not installed")
    return importlib.import_module(name)


class Libraries(Case):
    def test_torch(self) -> None:
        torch = require("torch")
        device = "cuda" if cairn.Solver(self.A).device == "gpu" and torch.cuda.is_available() else "cpu"
        dense, b = torch.tensor(self.A.toarray(), device=device), torch.tensor(self.b, device=device)
        modes = torch.rand(900, 2, device=device)
        for A in (dense.to_sparse_csr(), dense.to_sparse_csc(), dense.to_sparse_bsr((3, 3)), dense.float().to_sparse()):
            x = cairn.solve(A, b.float().requires_grad_(), near_null_space=modes)
            self.assertEqual((x.device, x.dtype), (b.device, torch.float64))
            self.assert_close(x.cpu(), self.x)
        self.assertIs(cairn.Solver(A).solve(b, out=x), x)

    def test_cupy(self) -> None:
        cupy = require("cupy")
        if cairn.Solver(self.A).device != "gpu":
            self.skipTest("the solver is on the CPU")
        with cupy.cuda.Stream(non_blocking=True):
            A = importlib.import_module("cupyx.scipy.sparse").csr_matrix(self.A)
            x = cairn.solve(A, cupy.asarray(self.b), near_null_space=cupy.random.rand(900, 2))
        self.assertIsInstance(x, cupy.ndarray)
        self.assert_close(x.get(), self.x)
