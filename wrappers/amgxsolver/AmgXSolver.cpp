#include "AmgXSolver.hpp"

#include "bridge.h"
#include "leaders.hpp"

struct __attribute__((visibility("hidden"))) AmgXSolver::State {
  MPI_Comm comm = MPI_COMM_NULL;
  cairn_solver *solver = nullptr;
  int leader = 0;
  PetscInt rows = -1; // until a matrix is set up

  // What updateA needs of the last raw matrix. The arrays are the context's.
  PetscInt entries = -1;
  void *offsets = nullptr, *columns = nullptr;
  std::vector<int32_t> partition;

  ~State();
  cairn_context *context() const { return cairn_get_context(solver); }
  PetscErrorCode agree(const std::string &fault, PetscErrorCode code = PETSC_ERR_ARG_WRONG) const;
  PetscErrorCode find_leader();
  PetscErrorCode divide_rows(PetscInt all_rows, PetscInt my_rows, const PetscInt *by_leader);
  std::string keep_pattern(PetscInt my_rows, PetscInt my_entries, const PetscInt *my_offsets,
                           const PetscInt *my_columns);
  void forget_matrix();
  PetscErrorCode set_values(PetscInt my_rows, const PetscScalar *values);
  PetscErrorCode check_length(PetscInt of_p, PetscInt of_b) const;
};

#define REQUIRE_INITIALIZED() REQUIRE(state, PETSC_ERR_ARG_WRONGSTATE, "AmgXSolver: initialize must succeed first")

namespace {

std::string mismatch(const char *name, int64_t given, const char *other, int64_t expected) {
  if (given == expected) return "";
  return name + (" is " + std::to_string(given)) + ", but " + other + " " + std::to_string(expected);
}

} // namespace

AmgXSolver::State::~State() {
  int finished;
  MPI_Finalized(&finished);
  if (finished) return; // an object that outlives MPI can release nothing collectively
  forget_matrix();
  cairn_destroy(solver);
  if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
}

// Collective. Raises the fault of the lowest rank that has one, on all ranks.
PetscErrorCode AmgXSolver::State::agree(const std::string &fault, PetscErrorCode code) const {
  int rank, ranks;
  char text[512];
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  int first = fault.empty() ? ranks : rank;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm));
  if (first == ranks) PetscFunctionReturn(PETSC_SUCCESS);
  snprintf(text, sizeof text, "%s", fault.c_str());
  PetscCallMPI(MPI_Bcast(text, sizeof text, MPI_CHAR, first, comm));
  SETERRQ(PETSC_COMM_SELF, code, "AmgXSolver, on rank %d: %s", first, text);
}

PetscErrorCode AmgXSolver::State::find_leader() {
  cairn_context_info info;
  MPI_Comm node;
  int rank_on_node, ranks_on_node;
  PetscFunctionBegin;
  cairn_context_describe(context(), &info);
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, info.rank, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &rank_on_node));
  PetscCallMPI(MPI_Comm_size(node, &ranks_on_node));
  int gpus = info.gpu + 1; // Cairn deals a node's GPUs round its ranks, so the highest in use counts them
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &gpus, 1, MPI_INT, MPI_MAX, node));
  std::vector<int> ranks(ranks_on_node);
  PetscCallMPI(MPI_Allgather(&info.rank, 1, MPI_INT, ranks.data(), 1, MPI_INT, node));
  PetscCallMPI(MPI_Comm_free(&node));
  leader = ranks[first_of_group(rank_on_node, ranks_on_node, gpus)];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::State::divide_rows(PetscInt all_rows, PetscInt my_rows, const PetscInt *by_leader) {
  int ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  const Member me = {leader, my_rows};
  std::vector<Member> members(ranks);
  PetscCallMPI(MPI_Allgather(&me, 2, MPI_INT64_T, members.data(), 2, MPI_INT64_T, comm));
  int64_t sum = 0;
  for (const Member &member : members) sum += member.rows;
  std::string fault = mismatch("nGlobalRows", all_rows, "the ranks' nLocalRows add up to", sum);
  if (fault.empty() && by_leader) fault = partition_by_rank(members, by_leader, all_rows, partition);
  PetscCall(agree(fault));
  PetscFunctionReturn(PETSC_SUCCESS);
}

std::string AmgXSolver::State::keep_pattern(PetscInt my_rows, PetscInt my_entries, const PetscInt *my_offsets,
                                            const PetscInt *my_columns) {
  if (my_rows < 0 || my_entries < 0) return "nLocalRows or nLocalNz is negative";
  if ((my_rows && !my_offsets) || (my_entries && !my_columns)) return "rowOffsets or colIndicesGlobal is null";
  PetscInt last = 0;
  if (my_rows && cairn_copy(context(), &last, my_offsets + my_rows, sizeof last))
    return cairn_context_message(context());
  if (last != my_entries) return mismatch("nLocalNz", my_entries, "the last of rowOffsets is", last);
  auto keep = [&](void **copy, const PetscInt *array, size_t count) {
    const size_t bytes = count * sizeof *array;
    return !count || (!cairn_allocate(context(), bytes, copy) && !cairn_copy(context(), *copy, array, bytes));
  };
  const bool kept = keep(&offsets, my_offsets, my_rows ? my_rows + 1 : 0) && keep(&columns, my_columns, my_entries);
  return kept ? "" : cairn_context_message(context());
}

void AmgXSolver::State::forget_matrix() {
  cairn_free(context(), offsets);
  cairn_free(context(), columns);
  offsets = columns = nullptr, rows = entries = -1;
  partition.clear();
}

PetscErrorCode AmgXSolver::State::set_values(PetscInt my_rows, const PetscScalar *values) {
  cairn_csr csr = {};
  PetscFunctionBegin;
  set_pattern(&csr, static_cast<PetscInt *>(offsets), static_cast<PetscInt *>(columns));
  csr.rows = my_rows, csr.values = values, csr.partition = partition.empty() ? nullptr : partition.data();
  CALL_SOLVER(solver, cairn_set_a(solver, &csr));
  CALL_SOLVER(solver, cairn_setup(solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::State::check_length(PetscInt of_p, PetscInt of_b) const {
  PetscFunctionBegin;
  REQUIRE(rows >= 0, PETSC_ERR_ARG_WRONGSTATE, "AmgXSolver: setA must succeed before solve");
  PetscCall(
      agree(mismatch("the length of a vector", of_p != rows ? of_p : of_b, "the matrix's local rows number", rows),
            PETSC_ERR_ARG_SIZ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

AmgXSolver::AmgXSolver() = default;
AmgXSolver::AmgXSolver(AmgXSolver &&) noexcept = default;
AmgXSolver &AmgXSolver::operator=(AmgXSolver &&) noexcept = default;
AmgXSolver::~AmgXSolver() = default;

AmgXSolver::AmgXSolver(const MPI_Comm &comm, const std::string &modeStr, const std::string &cfgFile) {
  static_cast<void>(initialize(comm, modeStr, cfgFile));
}

PetscErrorCode AmgXSolver::initialize(const MPI_Comm &comm, const std::string &modeStr, const std::string &cfgFile) {
  cairn_context_info info;
  PetscFunctionBegin;
  REQUIRE(!state, PETSC_ERR_ARG_WRONGSTATE, "AmgXSolver: this object is initialized already");
  auto fresh = std::make_unique<State>();
  PetscCallMPI(MPI_Comm_dup(comm, &fresh->comm));
  const bool known = modeStr == "dDDI" || modeStr == "dDFI" || modeStr == "dFFI";
  PetscCall(fresh->agree(known ? "" : "the mode is '" + modeStr + "', and must be dDDI, dDFI or dFFI"));
  PetscCall(create_solver(comm, nullptr, &fresh->solver));
  cairn_solver *solver = fresh->solver;
  CALL_SOLVER(solver, cairn_configure_file(solver, cfgFile.c_str(), CAIRN_DIALECT_AMGX));
  PetscCall(fresh->find_leader());
  cairn_context_describe(fresh->context(), &info);
  if (info.device == CAIRN_DEVICE_CPU) PetscCall(PetscPrintf(comm, "AmgXSolver: Cairn runs on the CPU.\n"));
  PetscCall(PetscPrintf(comm, "%s", cairn_get_notes(solver)));
  state = std::move(fresh);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::finalize() {
  state.reset();
  return PETSC_SUCCESS;
}

PetscErrorCode AmgXSolver::setA(const Mat &A) {
  cairn_matrix *matrix;
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  state->forget_matrix();
  PetscCall(import_matrix(state->context(), A, &matrix));
  REQUIRE(matrix, PETSC_ERR_ARG_WRONG, "Cairn: %s", cairn_context_message(state->context()));
  const int code = cairn_set_matrix(state->solver, matrix, nullptr);
  cairn_matrix_release(matrix);
  CALL_SOLVER(state->solver, code);
  PetscCall(pass_null_spaces(state->solver, A, A));
  CALL_SOLVER(state->solver, cairn_setup(state->solver));
  PetscCall(MatGetLocalSize(A, &state->rows, nullptr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::setA(const PetscInt nGlobalRows, const PetscInt nLocalRows, const PetscInt nLocalNz,
                                const PetscInt *rowOffsets, const PetscInt *colIndicesGlobal, const PetscScalar *values,
                                const PetscInt *partData) {
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  cairn_solver *solver = state->solver;
  state->forget_matrix();
  CALL_SOLVER(solver, cairn_set_null_space(solver, 0, 0, nullptr)); // an earlier Mat may have had them
  CALL_SOLVER(solver, cairn_set_near_null_space(solver, 0, 0, nullptr));
  PetscCall(state->agree(state->keep_pattern(nLocalRows, nLocalNz, rowOffsets, colIndicesGlobal)));
  PetscCall(state->divide_rows(nGlobalRows, nLocalRows, partData));
  PetscCall(state->set_values(nLocalRows, values));
  state->rows = nLocalRows, state->entries = nLocalNz;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::updateA(const PetscInt nLocalRows, const PetscInt nLocalNz, const PetscScalar *values) {
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  REQUIRE(state->entries >= 0, PETSC_ERR_ARG_WRONGSTATE,
          "AmgXSolver: updateA must follow a setA that was given arrays");
  std::string fault = mismatch("nLocalRows", nLocalRows, "setA was given", state->rows);
  if (fault.empty()) fault = mismatch("nLocalNz", nLocalNz, "setA was given", state->entries);
  PetscCall(state->agree(fault, PETSC_ERR_ARG_SIZ));
  PetscCall(state->set_values(nLocalRows, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::solve(Vec &p, Vec &b) {
  PetscInt of_p, of_b;
  int code;
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  PetscCall(VecGetLocalSize(p, &of_p));
  PetscCall(VecGetLocalSize(b, &of_b));
  PetscCall(state->check_length(of_p, of_b));
  PetscCall(call_on_vectors(cairn_solve, state->solver, b, p, &code));
  CALL_SOLVER(state->solver, code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::solve(PetscScalar *p, const PetscScalar *b, const int nRows) {
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  PetscCall(state->check_length(nRows, nRows));
  CALL_SOLVER(state->solver, cairn_solve(state->solver, b, p));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::getIters(int &iter) {
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  iter = cairn_get_result(state->solver)->iterations;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AmgXSolver::getResidual(const int &iter, double &res) {
  PetscFunctionBegin;
  REQUIRE_INITIALIZED();
  const cairn_result *result = cairn_get_result(state->solver);
  REQUIRE(result->history, PETSC_ERR_ARG_WRONGSTATE, "AmgXSolver: no solve has finished");
  REQUIRE(iter >= 0 && iter <= result->iterations, PETSC_ERR_ARG_OUTOFRANGE,
          "AmgXSolver: iteration %d is not among 0 to %d", iter, result->iterations);
  res = result->history[iter];
  PetscFunctionReturn(PETSC_SUCCESS);
}
