#include "support.h"

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace {

std::string error_text;

PetscErrorCode keep_error(MPI_Comm, int, const char *, const char *, PetscErrorCode code, PetscErrorType type,
                          const char *message, void *) {
  if (type == PETSC_ERROR_INITIAL) error_text = message ? message : "";
  return code;
}

Matrix empty_matrix(const Grid &grid, PetscInt &first, PetscInt &end) {
  auto weight_below = [](int rank) { return rank * (rank + 1) / 2 - (rank > 2 ? 3 : 0); };
  auto start_of = [&](int rank) { return grid.side * grid.side * weight_below(rank) / weight_below(ranks(grid.comm)); };
  first = start_of(my_rank(grid.comm)), end = start_of(my_rank(grid.comm) + 1);
  const PetscInt rows = (end - first) * grid.unknowns, longest = 9 * grid.unknowns;
  Matrix A;
  OK(MatCreate(grid.comm, &A.object));
  OK(MatSetSizes(A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  OK(MatSetBlockSize(A, grid.unknowns));
  OK(MatSetType(A, MATAIJ));
  OK(MatSeqAIJSetPreallocation(A, longest, nullptr));
  OK(MatMPIAIJSetPreallocation(A, longest, nullptr, longest, nullptr));
  return A;
}

void assemble(Mat A) {
  OK(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  OK(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
}

// Calls link(node, neighbour, dx, dy) for the eight neighbours of each node; the neighbour is -1 outside the square.
template <class Link>
void each_link(PetscInt side, PetscInt first, PetscInt end, Link link) {
  for (PetscInt node = first; node < end; node++)
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++) {
        const PetscInt x = node % side + dx, y = node / side + dy;
        if (dx || dy) link(node, x < 0 || x == side || y < 0 || y == side ? -1 : y * side + x, dx, dy);
      }
}

void add_block(Mat A, PetscInt row, PetscInt column, double factor, std::vector<double> block) {
  for (double &value : block) value *= factor;
  OK(MatSetValuesBlocked(A, 1, &row, 1, &column, block.data(), ADD_VALUES));
}

} // namespace

const std::string &last_error() { return error_text; }
bool contains(const std::string &text, const std::string &part) { return text.find(part) != std::string::npos; }

int my_rank(MPI_Comm comm) {
  int rank;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int ranks(MPI_Comm comm) {
  int size;
  MPI_Comm_size(comm, &size);
  return size;
}

Matrix laplacian(const Grid &grid) {
  PetscInt first, end;
  Matrix A = empty_matrix(grid, first, end);
  std::vector<double> block(grid.unknowns * grid.unknowns, 0.1);
  for (PetscInt k = 0; k < grid.unknowns; k++) block[k * grid.unknowns + k] = 1;
  each_link(grid.side, first, end, [&](PetscInt node, PetscInt other, int dx, int dy) {
    if ((dx && dy) || (other < 0 && grid.neumann)) return;
    std::vector<double> link = block;
    if (dx < 0) link[grid.unknowns - 1] += grid.wind; // so that a block differs from its transpose too
    add_block(A, node, node, 1, link);
    add_block(A, node, other, -1, link);
  });
  assemble(A);
  return A;
}

Matrix truss(PetscInt side, Vector &coordinates) {
  PetscInt first, end;
  Matrix A = empty_matrix({side, 2}, first, end);
  each_link(side, first, end, [&](PetscInt node, PetscInt other, double dx, double dy) {
    const std::vector<double> bar = {dx * dx, dx * dy, dx * dy, dy * dy};
    if (other >= 0 || (dx < 0 && node % side == 0)) add_block(A, node, node, 1, bar);
    add_block(A, node, other, -1, bar);
  });
  assemble(A);
  PetscScalar *xy;
  OK(MatCreateVecs(A, &coordinates.object, nullptr));
  OK(VecGetArray(coordinates, &xy));
  for (PetscInt node = first; node < end; node++) {
    const PetscInt x = node % side, y = node / side;
    xy[2 * (node - first)] = x, xy[2 * (node - first) + 1] = y;
  }
  OK(VecRestoreArray(coordinates, &xy));
  return A;
}

Vector some_vector(Mat A, int seed) {
  Vector v;
  PetscInt first, end;
  PetscScalar *array;
  OK(MatCreateVecs(A, &v.object, nullptr));
  OK(VecGetOwnershipRange(v, &first, &end));
  OK(VecGetArray(v, &array));
  for (PetscInt i = first; i < end; i++) array[i - first] = std::cos(0.003 * i) + std::sin(double(seed) * i * i);
  OK(VecRestoreArray(v, &array));
  return v;
}

Vector product(Mat A, Vec x) {
  Vector y;
  OK(VecDuplicate(x, &y.object));
  OK(MatMult(A, x, y));
  return y;
}

std::vector<double> entries_of(Vec v) {
  const PetscScalar *array;
  PetscInt length;
  OK(VecGetLocalSize(v, &length));
  OK(VecGetArrayRead(v, &array));
  std::vector<double> entries(array, array + length);
  OK(VecRestoreArrayRead(v, &array));
  return entries;
}

double norm(Vec v) {
  PetscReal value = NAN;
  OK(VecNorm(v, NORM_2, &value));
  return value;
}

double distance(Vec u, Vec v) {
  Vector difference;
  OK(VecDuplicate(u, &difference.object));
  OK(VecWAXPY(difference, -1, u, v));
  return norm(difference);
}

double relative_residual(Mat A, Vec b, Vec x) { return distance(product(A, x), b) / norm(b); }

TemporaryFile::TemporaryFile(const std::string &text) {
  char name[PETSC_MAX_PATH_LEN];
  snprintf(name, sizeof name, "%s/cairn-XXXXXX", std::filesystem::temp_directory_path().c_str());
  if (!my_rank()) close(mkstemp(name)), std::ofstream(name) << text;
  MPI_Bcast(name, sizeof name, MPI_CHAR, 0, PETSC_COMM_WORLD);
  path = name;
}

TemporaryFile::~TemporaryFile() {
  MPI_Barrier(PETSC_COMM_WORLD);
  if (!my_rank()) std::remove(path.c_str());
}

std::string TemporaryFile::read() const {
  MPI_Barrier(PETSC_COMM_WORLD);
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Solve::Solve(Mat A, const std::string &options, const char *prefix) : A(A), x(some_vector(A)), b(product(A, x)) {
  OK(PetscOptionsCreate(&database));
  OK(PetscOptionsInsertString(database, options.c_str()));
  OK(PetscOptionsPush(database));
  OK(KSPCreate(PetscObjectComm((PetscObject)A), &ksp.object));
  OK(KSPSetOptionsPrefix(ksp, prefix));
  OK(KSPSetOperators(ksp, A, A));
  OK(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  OK(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, 300));
  OK(KSPSetFromOptions(ksp));
}

Solve::~Solve() {
  OK(KSPDestroy(&ksp.object));
  OK(PetscOptionsPop());
  OK(PetscOptionsDestroy(&database));
}

PetscErrorCode Solve::run() { return KSPSolve(ksp, b, x); }

int Solve::expect_solves(double tolerance) {
  OK(run());
  EXPECT_GT(reason(), 0);
  EXPECT_LT(relative_residual(A, b, x), 1.01 * tolerance);
  return iterations();
}

KSPConvergedReason Solve::reason() const {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  OK(KSPGetConvergedReason(ksp, &reason));
  return reason;
}

int Solve::iterations() const {
  PetscInt count = -1;
  OK(KSPGetIterationNumber(ksp, &count));
  return (int)count;
}

PC Solve::pc() const {
  PC pc = nullptr;
  OK(KSPGetPC(ksp, &pc));
  return pc;
}

std::string Solve::view() const {
  TemporaryFile file;
  PetscViewer viewer;
  OK(PetscViewerASCIIOpen(PETSC_COMM_WORLD, file.path.c_str(), &viewer));
  OK(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_INFO_DETAIL));
  OK(KSPView(ksp, viewer));
  OK(PetscViewerPopFormat(viewer));
  OK(PetscViewerDestroy(&viewer));
  return file.read();
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(cairn_petsc_register());
  PetscCall(PetscLogDefaultBegin());
  if (my_rank()) testing::GTEST_FLAG(brief) = true;
  testing::InitGoogleTest(&argc, argv);
  PetscCall(PetscPushErrorHandler(keep_error, nullptr));
  const int status = RUN_ALL_TESTS();
  PetscCall(PetscPopErrorHandler());
  PetscCall(PetscFinalize());
  return status;
}
