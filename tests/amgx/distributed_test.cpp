// Several ranks. Each builds the whole problem, and gives the library its own rows.
#include <mpi.h>

#include <algorithm>
#include <map>
#include <set>

#include "client.h"

namespace {

int rank, ranks;

// Local columns and halo maps, with the neighbours and the halo in descending order.
struct Maps {
  Ints neighbours, send_starts{0}, sent, receive_starts{0}, received;
};

class AmgxRanks : public Client {
 protected:
  Ints owners, mine;

  void SetUp() override {
    MPI_Comm short_lived = MPI_COMM_WORLD;
    start(&short_lived);
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    path = testing::TempDir() + "amgx_ranks_" + std::to_string(id);
  }

  void TearDown() override {
    MPI_Barrier(MPI_COMM_WORLD);
    Client::TearDown();
  }

  // Runs leave the second rank empty; otherwise rows are dealt out in threes.
  System deal(bool in_runs, bool external_diagonal = false) {
    owners.clear(), mine.clear();
    for (int row = 0; row < system.rows; row++) {
      const int run = row * ranks / system.rows;
      owners.push_back(!in_runs ? row / 3 % ranks : run == 1 ? 0 : run);
      if (owners.back() == rank) mine.push_back(row);
    }
    return system.part(mine, external_diagonal);
  }

  AMGX_RC upload_global(const System &s, const int *partition) {
    const std::vector<int64_t> columns(s.columns.begin(), s.columns.end());
    return AMGX_matrix_upload_all_global(A, system.rows, s.rows, s.nnz(), s.block, s.block, s.start.data(),
                                         columns.data(), s.entries.data(), s.external(), 1, 1, partition);
  }

  template <class Integer>
  AMGX_RC upload_by_offsets(const System &s, int error = 0) {
    std::vector<Integer> columns(s.columns.begin(), s.columns.end()), offsets;
    for (int r = 0; r <= ranks; r++)
      offsets.push_back(std::lower_bound(owners.begin(), owners.end(), r) - owners.begin());
    offsets[1] += error;
    AMGX_distribution_handle distribution;
    AMGX_distribution_create(&distribution, config);
    AMGX_distribution_set_32bit_colindices(distribution, sizeof(Integer) == 4);
    AMGX_distribution_set_partition_data(distribution, AMGX_DIST_PARTITION_OFFSETS, offsets.data());
    const AMGX_RC code =
        AMGX_matrix_upload_distributed(A, system.rows, s.rows, s.nnz(), s.block, s.block, s.start.data(),
                                       columns.data(), s.entries.data(), s.external(), distribution);
    AMGX_distribution_destroy(distribution);
    return code;
  }

  Maps localise(System &s) {
    Maps maps;
    std::map<int, int> local;
    for (int row : mine) local.emplace(row, local.size());
    for (int other = ranks - 1; other >= 0; other--) {
      std::set<int, std::greater<>> sent, received;
      for (int row : mine)
        for (int p = system.start[row]; p < system.start[row + 1]; p++)
          if (other != rank && owners[system.columns[p]] == other) sent.insert(row), received.insert(system.columns[p]);
      if (sent.empty()) continue;
      for (int row : sent) maps.sent.push_back(local[row]);
      for (int row : received) maps.received.push_back(local.emplace(row, local.size()).first->second);
      maps.neighbours.push_back(other);
      maps.send_starts.push_back(int(maps.sent.size())), maps.receive_starts.push_back(int(maps.received.size()));
    }
    for (int &column : s.columns) column = local[column];
    return maps;
  }

  AMGX_RC upload_local(const System &s, const Maps &m) {
    const AMGX_RC code =
        AMGX_matrix_comm_from_maps(A, 1, 1, int(m.neighbours.size()), m.neighbours.data(), m.send_starts.data(),
                                   m.sent.data(), m.receive_starts.data(), m.received.data());
    return code ? code : upload_matrix(s);
  }

  void expect_product() { EXPECT_EQ(product(), system.pick(system.times(system.b), mine)); }

  void expect_whole_system() {
    upload_vectors(system.part(mine, false));
    expect_product();
    solve();
    const Values share = download(x);
    Values whole(system.b.size());
    for (size_t i = 0; i < share.size(); i++)
      whole[mine[i / system.block] * system.block + i % system.block] = share[i];
    MPI_Allreduce(MPI_IN_PLACE, whole.data(), int(whole.size()), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(status(), AMGX_SOLVE_SUCCESS);
    EXPECT_LE(system.residual(whole), 1e-8 * system.rhs_norm());
  }

  // Each rank reads the file whole.
  void expect_file() {
    OK(AMGX_read_system(A, b, x, path.c_str()));
    EXPECT_EQ(download(b), system.b);
    EXPECT_EQ(product(), system.times(system.b));
  }

  void write_file_with_blocks() {
    add("amg:algorithm=AGGREGATION");
    system = System(7, 2);
    const System s = deal(false, true);
    OK(upload_global(s, owners.data()));
    upload_vectors(s);
    OK(AMGX_write_system_distributed(A, b, x, path.c_str(), 1, ranks, nullptr, 0, nullptr));
    use_config("solver=AUTO");
  }
};
IN_BOTH_SPACES(AmgxRanks);

TEST_P(AmgxRanks, UploadByEveryPath) {
  use_config("solver=AUTO");
  for (int block : {1, 2}) {
    system = System(15, block);
    for (bool external : {false, true}) {
      for (bool in_runs : {false, true}) {
        SCOPED_TRACE(testing::Message() << block << external << in_runs);
        System s = deal(in_runs, external);
        OK(upload_global(s, owners.data()));
        expect_whole_system();
        expect_matrix(s);
        OK(AMGX_matrix_upload_all_global_32(A, system.rows, s.rows, s.nnz(), block, block, s.start.data(),
                                            s.columns.data(), s.entries.data(), s.external(), 2, 2,
                                            in_runs ? nullptr : owners.data()));
        expect_product();
        const Maps maps = localise(s);
        OK(upload_local(s, maps));
        expect_whole_system();
        expect_matrix(s);
      }
      OK(upload_by_offsets<int>(deal(true, external)));
      expect_product();
      OK(upload_by_offsets<int64_t>(deal(true, external)));
      expect_product();
    }
  }
}

TEST_P(AmgxRanks, ReplaceCoefficientsAndMeasure) {
  System s = deal(false);
  const Maps maps = localise(s);
  OK(upload_local(s, maps));
  expect_whole_system();
  for (int row = 0; row < system.rows; row++) system.entries[system.start[row]] += row % 4;
  OK(AMGX_matrix_replace_coefficients(A, s.rows, s.nnz(), deal(false).entries.data(), nullptr));
  OK(AMGX_solver_resetup(solver, A));
  expect_whole_system();
  int pattern = 0, symmetric = 0;
  double norm = 0;
  OK(AMGX_matrix_check_symmetry(A, &pattern, &symmetric));
  EXPECT_TRUE(pattern && symmetric);
  OK(AMGX_vector_set_zero(x, s.rows, 1));
  OK(AMGX_solver_calculate_residual_norm(solver, A, b, x, &norm));
  EXPECT_NEAR(norm, system.rhs_norm(), 1e-10);
}

TEST_P(AmgxRanks, SolveAloneWithoutMaps) {
  system = System(8 + rank);
  OK(AMGX_matrix_comm_from_maps_one_ring(A, 1, 0, nullptr, nullptr, nullptr, nullptr, nullptr));
  upload();
  for (int round = 0; round <= rank; round++) solve();
  expect_solved();
}

TEST_P(AmgxRanks, AllHearOfOneRanksMistake) {
  const bool last = rank == ranks - 1;
  const std::string who = "rank " + std::to_string(ranks - 1);
  System bad = deal(true);
  REFUSED(upload_by_offsets<int>(bad, -1), AMGX_RC_BAD_PARAMETERS, "partition offsets");
  if (last) bad.columns[0] = system.rows;
  REFUSED(upload_global(bad, nullptr), AMGX_RC_BAD_PARAMETERS, who);
  if (last) bad.columns.pop_back();
  REFUSED(upload_global(bad, nullptr), AMGX_RC_BAD_PARAMETERS, "nnz is");
  bad = deal(false);
  owners[0] = 1;
  REFUSED(upload_global(bad, owners.data()), AMGX_RC_BAD_PARAMETERS, "partition");

  System s = deal(false);
  const Maps good = localise(s);
  for (Ints Maps::*list : {&Maps::neighbours, &Maps::sent, &Maps::received}) {
    Maps maps = good;
    if (last) (maps.*list)[0] = system.rows * 2;
    REFUSED(upload_local(s, maps), AMGX_RC_BAD_PARAMETERS, who);
  }
  Maps uneven = good;
  if (last) uneven.receive_starts[1]--;
  REFUSED(upload_local(s, uneven), AMGX_RC_BAD_PARAMETERS, who);

  OK(upload_local(s, good));
  expect_whole_system();
  OK(AMGX_vector_set_zero(x, s.rows + last, 1));
  REFUSED(AMGX_solver_solve(solver, b, x), AMGX_RC_BAD_PARAMETERS, who);
  REFUSED(AMGX_matrix_replace_coefficients(A, s.rows, s.nnz() + last, s.entries.data(), nullptr),
          AMGX_RC_BAD_PARAMETERS, who);
}

TEST_P(AmgxRanks, WriteInTheOriginalOrder) {
  write_file_with_blocks();
  expect_file();
  System s = deal(false);
  const Maps maps = localise(s);
  OK(upload_local(s, maps));
  upload_vectors(s);
  OK(AMGX_write_system_distributed(A, b, nullptr, path.c_str(), 1, ranks, nullptr, system.rows, owners.data()));
  expect_file();
}

TEST_P(AmgxRanks, ReadIntoObjects) {
  write_file_with_blocks();
  Ints parts = owners;
  for (int row = 0; row < system.rows; row++) parts[row] = 2 * parts[row] + row % 2;
  OK(AMGX_read_system_distributed(A, b, x, path.c_str(), 1, 0, nullptr, system.rows, parts.data()));
  expect_product();
  expect_whole_system();
  REFUSED(AMGX_read_system_distributed(A, b, x, path.c_str(), 1, 0, nullptr, 5, parts.data()), AMGX_RC_BAD_PARAMETERS,
          "5 entries");
  parts[0] = 2 * ranks;
  REFUSED(AMGX_read_system_distributed(A, b, x, path.c_str(), 1, 0, nullptr, system.rows, parts.data()),
          AMGX_RC_BAD_PARAMETERS, "do not divide");

  mine.clear();
  for (int row = system.rows * rank / ranks; row < system.rows * (rank + 1) / ranks; row++) mine.push_back(row);
  OK(AMGX_read_system_distributed(A, b, x, path.c_str(), 1, ranks, nullptr, 0, nullptr));
  expect_product();
}

TEST_P(AmgxRanks, ReadIntoArrays) {
  write_file_with_blocks();
  int n, nnz, width, height, *start, *columns, count, *neighbours, *send_sizes, **sent, *receive_sizes, **received;
  void *global_columns, *values, *diagonal, *rhs, *guess;
  OK(AMGX_read_system_global(&n, &nnz, &width, &height, &start, &global_columns, &values, &diagonal, &rhs, &guess,
                             resources, GetParam(), path.c_str(), 1, ranks, nullptr, system.rows, owners.data()));
  EXPECT_EQ(nnz, deal(false, true).nnz());
  OK(AMGX_matrix_upload_all_global(A, system.rows, n, nnz, width, height, start, global_columns, values, diagonal, 1, 1,
                                   owners.data()));
  OK(AMGX_vector_upload(b, n, width, rhs));
  expect_product();
  for (void *array : {(void *)start, global_columns, values, diagonal, rhs, guess}) free(array);

  for (bool in_runs : {false, true}) {
    deal(in_runs);
    OK(AMGX_read_system_maps_one_ring(&n, &nnz, &width, &height, &start, &columns, &values, &diagonal, &rhs, &guess,
                                      &count, &neighbours, &send_sizes, &sent, &receive_sizes, &received, resources,
                                      GetParam(), path.c_str(), 1, ranks, nullptr, system.rows, owners.data()));
    OK(AMGX_matrix_comm_from_maps_one_ring(A, 1, count, neighbours, send_sizes, (const int **)sent, receive_sizes,
                                           (const int **)received));
    OK(AMGX_matrix_upload_all(A, n, nnz, width, height, start, columns, values, diagonal));
    OK(AMGX_free_system_maps_one_ring(start, columns, values, diagonal, rhs, guess, count, neighbours, send_sizes, sent,
                                      receive_sizes, received));
    expect_whole_system();
  }
}

TEST_P(AmgxRanks, GeneratePoissonAlongEachAxis) {
  const Ints points{4, 3, 2};
  for (int axis = 0; axis < 3; axis++) {
    Ints boxes(3, 1);
    boxes[axis] = ranks;
    OK(AMGX_generate_distributed_poisson_7pt(A, b, x, 1, 1, points[0], points[1], points[2], boxes[0], boxes[1],
                                             boxes[2]));
    EXPECT_EQ(std::pair(download(b), download(x)), std::pair(Values(24, 1), Values(24, 1)));
    // A product of sines is an eigenvector.
    Values mode(24, 1);
    double eigenvalue = 0;
    for (int d = 0, stride = 1; d < 3; stride *= points[d++]) {
      const double angle = M_PI / (points[d] * boxes[d] + 1);
      eigenvalue += 2 - 2 * std::cos(angle);
      for (int i = 0; i < 24; i++)
        mode[i] *= std::sin(angle * (i / stride % points[d] + (d == axis) * rank * points[d] + 1));
    }
    OK(AMGX_vector_upload(b, 24, 1, mode.data()));
    const Values image = product();
    for (int i = 0; i < 24; i++) EXPECT_NEAR(image[i], eigenvalue * mode[i], 1e-13);
  }
  REFUSED(AMGX_generate_distributed_poisson_7pt(A, b, x, 1, 1, 2, 2, 2, ranks, 2, 1), AMGX_RC_BAD_PARAMETERS, "boxes");
}

} // namespace

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank) testing::FLAGS_gtest_brief = true;
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
