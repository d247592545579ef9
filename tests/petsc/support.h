// What the PETSc suites share. PETSc's errors return here, and do not end the run.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cairn_petsc.h"

#define OK(call) \
  do { \
    EXPECT_EQ((int)(call), 0) << last_error(); \
  } while (0)
#define EXPECT_ERROR(call, code, cause) \
  do { \
    EXPECT_EQ((int)(call), (int)(code)) << last_error(); \
    EXPECT_TRUE(contains(last_error(), cause)) << last_error(); \
  } while (0)

const std::string &last_error();
bool contains(const std::string &text, const std::string &part);
int my_rank(MPI_Comm comm = PETSC_COMM_WORLD);
int ranks(MPI_Comm comm = PETSC_COMM_WORLD);

template <class T, PetscErrorCode (*destroy)(T *)>
class Owned {
 public:
  Owned() = default;
  Owned(Owned &&other) noexcept : object(other.object) { other.object = nullptr; }
  ~Owned() { OK(destroy(&object)); }
  operator T() const { return object; }
  T object = nullptr;
};
using Matrix = Owned<Mat, MatDestroy>;
using Vector = Owned<Vec, VecDestroy>;
using NullSpace = Owned<MatNullSpace, MatNullSpaceDestroy>;

// Nodes on a square, with `unknowns` each. Each rank has more of them than the one before, but rank 2 has none.
struct Grid {
  PetscInt side = 30, unknowns = 1;
  bool neumann = false;
  double wind = 0;
  MPI_Comm comm = PETSC_COMM_WORLD;
};
Matrix laplacian(const Grid &grid = {});
// A plane truss with diagonals, clamped along one side, and its coordinates.
Matrix truss(PetscInt side, Vector &coordinates);
// Smooth plus rough, and the same on any number of ranks.
Vector some_vector(Mat A, int seed = 1);
Vector product(Mat A, Vec x);
std::vector<double> entries_of(Vec v);
double norm(Vec v);
double distance(Vec u, Vec v);
double relative_residual(Mat A, Vec b, Vec x);

// Collective. A file that lasts as long as this object.
struct TemporaryFile {
  explicit TemporaryFile(const std::string &text = "");
  ~TemporaryFile();
  std::string read() const;
  std::string path;
};

// A KSP for A x = b, with rtol 1e-8 on the true residual, whose options are in force while it lives.
struct Solve {
  Solve(Mat A, const std::string &options, const char *prefix = nullptr);
  ~Solve();
  PetscErrorCode run();
  // Expects convergence, by the test's own residual too, and returns the iterations.
  int expect_solves(double tolerance = 1e-8);
  KSPConvergedReason reason() const;
  int iterations() const;
  PC pc() const;
  std::string view() const;

  Mat A;
  Vector x, b;
  Owned<KSP, KSPDestroy> ksp;
  PetscOptions database = nullptr;
};
