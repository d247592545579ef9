// The class AmgXSolver.
#include <filesystem>

#include "AmgXSolver.hpp"
#include "support.h"
#include "wrappers/amgxsolver/leaders.hpp"

namespace {

// PCG with classical AMG, asked for more than double precision can give.
const std::string CONFIG =
    "config_version=2, solver(s)=PCG, s:monitor_residual=1, s:convergence=ABSOLUTE, s:tolerance=1e-20, "
    "s:preconditioner(p)=AMG, p:max_iters=1, p:selector=HMIS, p:interpolator=D2, p:dense_lu_num_rows=2, "
    "p:smoother(j)=BLOCK_JACOBI, j:relaxation_factor=0.8";

// Some rows of a chain, whose solution for this b is x[row] = row.
struct Chain {
  static constexpr PetscInt ROWS = 601;
  explicit Chain(const std::vector<PetscInt> &owners) {
    for (PetscInt row = 0; row < ROWS; row++) {
      if (owners[row] != my_rank()) continue;
      rows.push_back(row), b.push_back(0), x.push_back(0);
      for (PetscInt column : {row + 1, row, row - 1}) {
        if (column < 0 || column == ROWS) continue;
        columns.push_back(column), values.push_back(column == row ? 2.1 : -1);
        b.back() += values.back() * column;
      }
      offsets.push_back(columns.size());
    }
  }
  static std::vector<PetscInt> uneven_ranges() {
    std::vector<PetscInt> owners;
    for (PetscInt row = 0; row < ROWS; row++) owners.push_back(row * row * ranks() / (ROWS * ROWS));
    return owners;
  }
  PetscErrorCode set(AmgXSolver &solver, const PetscInt *partData = nullptr, PetscInt all_rows = ROWS) const {
    return solver.setA(all_rows, rows.size(), values.size(), offsets.data(), columns.data(), values.data(), partData);
  }
  void expect_solves(AmgXSolver &solver, double scale = 1) {
    OK(solver.solve(x.data(), b.data(), x.size()));
    double error = 0;
    for (size_t i = 0; i < x.size(); i++) error += std::abs(x[i] - scale * rows[i]);
    EXPECT_LT(error, 1e-7);
  }
  std::vector<PetscInt> rows, offsets{0}, columns;
  std::vector<double> values, b, x;
};

// Where Cairn computes: on a GPU, its arrays are device memory.
class Device {
 public:
  Device() { OK(cairn_context_create_mpi(&context, PETSC_COMM_WORLD, nullptr)); }
  ~Device() { cairn_context_release(context); }
  template <class T>
  T *copy_of(const std::vector<T> &array) {
    void *copy = nullptr;
    OK(cairn_allocate(context, sizeof(T) * array.size(), &copy));
    OK(cairn_copy(context, copy, array.data(), sizeof(T) * array.size()));
    return static_cast<T *>(copy);
  }
  int gpus() const {
    cairn_context_info info;
    cairn_context_describe(context, &info);
    MPI_Allreduce(MPI_IN_PLACE, &info.gpu, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD);
    return info.gpu + 1;
  }
  cairn_context *context = nullptr;
};

struct Rows {
  explicit Rows(Mat A) {
    PetscInt first, end, length;
    const PetscInt *row_columns;
    const PetscScalar *row_values;
    OK(MatGetSize(A, &all, nullptr));
    OK(MatGetOwnershipRange(A, &first, &end));
    for (PetscInt row = first; row < end; row++) {
      OK(MatGetRow(A, row, &length, &row_columns, &row_values));
      columns.insert(columns.end(), row_columns, row_columns + length);
      values.insert(values.end(), row_values, row_values + length);
      offsets.push_back(columns.size());
      OK(MatRestoreRow(A, row, &length, &row_columns, &row_values));
    }
  }
  PetscInt all = 0;
  std::vector<PetscInt> offsets{0}, columns;
  std::vector<double> values;
};

// A user's file, with which AmgXWrapper failed on this path. The repository does not hold it, so CONFIG may stand in.
TEST(AmgXSolver, RunsHmisOnHostAndDeviceArrays) {
  const char *shared = getenv("CAIRN_SHARED_DIR");
  const std::string original = std::string(shared ? shared : "") + "/compat/configs/classical-hmis-d2.cfg";
  const TemporaryFile stand_in(CONFIG);
  Device device;
  for (bool on_device : {false, true}) {
    SCOPED_TRACE(on_device);
    auto place = [&](auto &array) { return on_device ? device.copy_of(array) : array.data(); };
    AmgXSolver solver(PETSC_COMM_WORLD, "dDDI", std::filesystem::exists(original) ? original : stand_in.path);
    Matrix A = laplacian({120});
    Vector exact = some_vector(A);
    const std::vector<double> expected = entries_of(exact);
    const int length = expected.size();
    for (bool update : {false, true}) {
      OK(update ? MatShift(A, -0.01) : MatScale(A, -1));
      Rows rows(A);
      std::vector<double> b = entries_of(product(A, exact)), x(length);
      if (update)
        OK(solver.updateA(length, rows.values.size(), place(rows.values)));
      else
        OK(solver.setA(rows.all, length, rows.values.size(), place(rows.offsets), place(rows.columns),
                       place(rows.values), nullptr));
      double *answer = place(x), error = 0;
      OK(solver.solve(answer, place(b), length));
      if (on_device) OK(cairn_copy(device.context, x.data(), answer, sizeof(double) * length));
      for (int i = 0; i < length; i++) error += std::abs(x[i] - expected[i]);
      EXPECT_LT(error, 1e-8);
      int iterations = 0;
      OK(solver.getIters(iterations));
      EXPECT_LT(iterations, 60);
    }
  }
}

TEST(AmgXSolver, SolvesWithAMatAndTellsEveryRank) {
  TemporaryFile file(CONFIG);
  AmgXSolver solver(PETSC_COMM_WORLD, "dDDI", file.path);
  for (PetscInt unknowns : {1, 3}) {
    Matrix A = laplacian({20, unknowns});
    OK(MatScale(A, -1));
    Vector x = some_vector(A), b = some_vector(A, 2);
    const double start = distance(product(A, x), b);
    OK(solver.setA(A));
    OK(solver.solve(x.object, b.object));
    EXPECT_LT(relative_residual(A, b, x), 1e-12);
    int iterations = -1;
    double first = -1, last = -1;
    OK(solver.getIters(iterations));
    OK(solver.getResidual(0, first));
    OK(solver.getResidual(iterations, last));
    EXPECT_NEAR(first, start, 1e-12 * start);
    EXPECT_LT(last, 1e-12 * first);
    EXPECT_ERROR(solver.getResidual(iterations + 1, last), PETSC_ERR_ARG_OUTOFRANGE, "is not among");
  }
}

TEST(AmgXSolver, SolvesAndUpdatesArraysInEveryMode) {
  TemporaryFile file(CONFIG);
  AmgXSolver solver;
  for (const char *mode : {"dDDI", "dDFI", "dFFI"}) {
    Chain chain(Chain::uneven_ranges());
    OK(solver.initialize(PETSC_COMM_WORLD, mode, file.path));
    OK(chain.set(solver));
    chain.expect_solves(solver);
    std::fill(chain.columns.begin(), chain.columns.end(), -1); // the solver must not look at them again
    for (double &value : chain.values) value *= 4;
    OK(solver.updateA(chain.rows.size(), chain.values.size(), chain.values.data()));
    chain.expect_solves(solver, 0.25);
    OK(solver.finalize());
  }
}

TEST(AmgXSolver, ReadsPartDataByLeader) {
  const int gpus = Device().gpus();
  std::vector<std::vector<int>> groups;
  for (int rank = 0; rank < ranks(); rank++) {
    if (first_of_group(rank, ranks(), gpus) == rank) groups.emplace_back();
    groups.back().push_back(rank);
  }
  // Leaders take seven rows in turn, and their groups divide those into ranges.
  std::vector<PetscInt> leaders, owners;
  for (PetscInt row = 0; row < Chain::ROWS; row++) {
    leaders.push_back(row / 7 % groups.size());
    const std::vector<int> &group = groups[leaders.back()];
    owners.push_back(group[row * group.size() / Chain::ROWS]);
  }
  TemporaryFile file(CONFIG);
  AmgXSolver solver(PETSC_COMM_WORLD, "dDDI", file.path);
  Chain chain(owners);
  OK(chain.set(solver, leaders.data()));
  OK(solver.updateA(chain.rows.size(), chain.values.size(), chain.values.data()));
  chain.expect_solves(solver);
  leaders[0] = 1;
  EXPECT_ERROR(chain.set(solver, leaders.data()), PETSC_ERR_ARG_WRONG,
               groups.size() > 1 ? "partData gives leader 1 more than" : "partData[0] is 1");
}

TEST(AmgXSolver, GroupsRanksUnderLeaders) {
  auto leaders = [](int ranks_on_node, int gpus) {
    std::vector<int> all(ranks_on_node);
    for (int rank = 0; rank < ranks_on_node; rank++) all[rank] = first_of_group(rank, ranks_on_node, gpus);
    return all;
  };
  EXPECT_EQ(leaders(7, 3), (std::vector<int>{0, 0, 0, 3, 3, 5, 5}));
  EXPECT_EQ(leaders(3, 1), (std::vector<int>{0, 0, 0}));
  EXPECT_EQ(leaders(3, 4), (std::vector<int>{0, 1, 2}));

  // Two nodes of one GPU each, with ranks dealt round them.
  const std::vector<Member> members = {{0, 1}, {1, 0}, {0, 2}, {1, 3}};
  std::vector<int32_t> by_rank;
  const PetscInt by_leader[] = {1, 0, 0, 1, 0, 1}, lopsided[] = {1, 0, 0, 1, 0, 0};
  EXPECT_EQ(partition_by_rank(members, by_leader, 6, by_rank), "");
  EXPECT_EQ(by_rank, (std::vector<int32_t>{3, 0, 2, 3, 2, 3}));
  EXPECT_TRUE(contains(partition_by_rank(members, lopsided, 6, by_rank), "leader 0 more than the 3 rows"));
}

TEST(AmgXSolver, FailsOnAllRanksWithTheIterate) {
  TemporaryFile file(CONFIG + ", s:max_iters=3");
  AmgXSolver solver(PETSC_COMM_WORLD, "dDDI", file.path);
  Matrix A = laplacian();
  Vector x = some_vector(A), b = product(A, x);
  OK(VecSet(x, 0));
  OK(solver.setA(A));
  EXPECT_ERROR(solver.solve(x.object, b.object), PETSC_ERR_CONV_FAILED, "iteration_limit");
  EXPECT_LT(relative_residual(A, b, x), 0.1);
}

TEST(AmgXSolver, InstancesShareNothing) {
  TemporaryFile few(CONFIG + ", s:max_iters=1"), enough(CONFIG);
  auto first = std::make_unique<AmgXSolver>(PETSC_COMM_SELF, "dDDI", few.path);
  AmgXSolver second(PETSC_COMM_WORLD, "dDDI", enough.path);
  first.reset();
  Chain chain(Chain::uneven_ranges());
  OK(chain.set(second));
  chain.expect_solves(second);
}

TEST(AmgXSolver, RefusesMisuseOnAllRanks) {
  TemporaryFile file(CONFIG);
  Chain chain(Chain::uneven_ranges());
  const int rows = chain.rows.size(), on_last_rank = my_rank() == ranks() - 1;
  AmgXSolver solver;
  EXPECT_ERROR(chain.set(solver), PETSC_ERR_ARG_WRONGSTATE, "initialize must succeed");
  EXPECT_ERROR(solver.initialize(PETSC_COMM_WORLD, "hDDI", file.path), PETSC_ERR_ARG_WRONG, "hDDI");
  EXPECT_ERROR(solver.initialize(PETSC_COMM_WORLD, "dDDI", "no-such-file"), PETSC_ERR_FILE_OPEN, "no-such-file");
  OK(solver.initialize(PETSC_COMM_WORLD, "dDDI", file.path));
  EXPECT_ERROR(solver.initialize(PETSC_COMM_WORLD, "dDDI", file.path), PETSC_ERR_ARG_WRONGSTATE, "already");
  EXPECT_ERROR(solver.solve(chain.x.data(), chain.b.data(), rows), PETSC_ERR_ARG_WRONGSTATE, "setA must succeed");
  EXPECT_ERROR(solver.updateA(rows, 0, nullptr), PETSC_ERR_ARG_WRONGSTATE, "must follow a setA");
  EXPECT_ERROR(chain.set(solver, nullptr, 5), PETSC_ERR_ARG_WRONG, "nGlobalRows is 5");
  chain.offsets.back() -= on_last_rank;
  EXPECT_ERROR(chain.set(solver), PETSC_ERR_ARG_WRONG, "the last of rowOffsets");
  chain.offsets.back() += on_last_rank;
  OK(chain.set(solver));
  EXPECT_ERROR(solver.updateA(rows, chain.values.size() - on_last_rank, chain.values.data()), PETSC_ERR_ARG_SIZ,
               "nLocalNz");
  EXPECT_ERROR(solver.solve(chain.x.data(), chain.b.data(), rows - on_last_rank), PETSC_ERR_ARG_SIZ, "length");
  chain.expect_solves(solver);
}

} // namespace
