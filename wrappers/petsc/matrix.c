/* A Mat as this rank's rows with global columns. Sequential AIJ is read in place; most others are copied once. */
#include "bridge.h"

enum { MOST_UNKNOWNS_PER_NODE = 64 };

typedef struct {
  cairn_context *context;
  cairn_csr csr; /* its sizes; the arrays come later */
  cairn_matrix **matrix;
  int cairn_code;
} Import;

void set_pattern(cairn_csr *csr, const PetscInt *offsets, const PetscInt *columns) {
#if PetscDefined(USE_64BIT_INDICES)
  csr->offsets64 = (const int64_t *)offsets, csr->columns64 = (const int64_t *)columns;
#else
  csr->offsets = offsets, csr->columns = columns;
#endif
}

static void hand_over(Import *to, const PetscInt *offsets, const PetscInt *columns, const PetscScalar *values) {
  set_pattern(&to->csr, offsets, columns);
  to->csr.values = values;
  to->cairn_code = cairn_matrix_create(to->matrix, to->context, &to->csr);
}

/* The arrays of a sequential AIJ matrix. PETSc keeps the pattern on the host even when the values are on a GPU. */
typedef struct {
  Mat A;
  PetscBool on_device;
  PetscInt rows;
  const PetscInt *offsets, *columns;
  const PetscScalar *values;
} Borrowed;

static PetscErrorCode borrow(Borrowed *b) {
  PetscBool done;
  PetscFunctionBegin;
  PetscCall(MatGetRowIJ(b->A, 0, PETSC_FALSE, PETSC_FALSE, &b->rows, &b->offsets, &b->columns, &done));
  REQUIRE(done, PETSC_ERR_SUP, "Cairn: PETSc does not give the pattern of this AIJ matrix");
  if (b->on_device)
    PetscCall(MatSeqAIJGetCSRAndMemType(b->A, NULL, NULL, (PetscScalar **)&b->values, NULL));
  else
    PetscCall(MatSeqAIJGetArrayRead(b->A, &b->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode give_back(Borrowed *b) {
  PetscBool done;
  PetscFunctionBegin;
  if (!b->on_device) PetscCall(MatSeqAIJRestoreArrayRead(b->A, &b->values));
  PetscCall(MatRestoreRowIJ(b->A, 0, PETSC_FALSE, PETSC_FALSE, &b->rows, &b->offsets, &b->columns, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode from_sequential(Import *to, Mat A, PetscBool on_device) {
  Borrowed all = {A, on_device};
  PetscFunctionBegin;
  PetscCall(borrow(&all));
  hand_over(to, all.offsets, all.columns, all.values);
  PetscCall(give_back(&all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Joins the diagonal and off-diagonal parts in column order, which spares Cairn a sort. */
static PetscErrorCode from_parallel(Import *to, Mat A) {
  Borrowed own = {0}, ghost = {0};
  const PetscInt *global_of_ghost;
  PetscInt first, *offsets, *columns, at = 0;
  PetscScalar *values;
  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRangeColumn(A, &first, NULL));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &own.A, &ghost.A, &global_of_ghost));
  PetscCall(borrow(&own));
  PetscCall(borrow(&ghost));
  const PetscInt rows = own.rows, entries = own.offsets[rows] + ghost.offsets[rows];
  PetscCall(PetscMalloc3(entries, &values, entries, &columns, rows + 1, &offsets));
  for (PetscInt i = 0; i < rows; i++) {
    PetscInt g = ghost.offsets[i];
    offsets[i] = at;
    for (; g < ghost.offsets[i + 1] && global_of_ghost[ghost.columns[g]] < first; g++, at++)
      columns[at] = global_of_ghost[ghost.columns[g]], values[at] = ghost.values[g];
    for (PetscInt p = own.offsets[i], end = own.offsets[i + 1]; p < end; p++, at++)
      columns[at] = first + own.columns[p], values[at] = own.values[p];
    for (; g < ghost.offsets[i + 1]; g++, at++)
      columns[at] = global_of_ghost[ghost.columns[g]], values[at] = ghost.values[g];
  }
  offsets[rows] = at;
  PetscCall(give_back(&ghost));
  PetscCall(give_back(&own));
  hand_over(to, offsets, columns, values);
  PetscCall(PetscFree3(values, columns, offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc joins the two parts on the device, with the columns in a numbering of its own. */
static PetscErrorCode from_parallel_on_device(Import *to, Mat A) {
  Borrowed joined = {.on_device = PETSC_TRUE};
  IS numbering;
  const PetscInt *global;
  PetscInt *columns;
  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetLocalMatMerge(A, MAT_INITIAL_MATRIX, &numbering, &joined.A));
  PetscCall(borrow(&joined));
  const PetscInt entries = joined.offsets[joined.rows];
  PetscCall(PetscMalloc1(entries, &columns));
  PetscCall(ISGetIndices(numbering, &global));
  for (PetscInt p = 0; p < entries; p++) columns[p] = global[joined.columns[p]];
  PetscCall(ISRestoreIndices(numbering, &global));
  PetscCall(claim_device_arrays(to->context, (PetscObject)joined.A, &(PetscBool){0})); /* waits for the join */
  hand_over(to, joined.offsets, columns, joined.values);
  PetscCall(PetscFree(columns));
  PetscCall(give_back(&joined));
  PetscCall(ISDestroy(&numbering));
  PetscCall(MatDestroy(&joined.A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode from_rows(Import *to, Mat A) {
  PetscInt first, end, length, *offsets, *columns;
  PetscScalar *values;
  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(PetscCalloc1(end - first + 1, &offsets));
  for (PetscInt i = 0; i < end - first; i++) {
    PetscCall(MatGetRow(A, first + i, &length, NULL, NULL));
    PetscCall(PetscIntCast((PetscInt64)offsets[i] + length, &offsets[i + 1]));
    PetscCall(MatRestoreRow(A, first + i, &length, NULL, NULL));
  }
  PetscCall(PetscMalloc2(offsets[end - first], &values, offsets[end - first], &columns));
  for (PetscInt i = 0; i < end - first; i++) {
    const PetscInt *row_columns;
    const PetscScalar *row_values;
    PetscCall(MatGetRow(A, first + i, &length, &row_columns, &row_values));
    for (PetscInt k = 0; k < length; k++)
      columns[offsets[i] + k] = row_columns[k], values[offsets[i] + k] = row_values[k];
    PetscCall(MatRestoreRow(A, first + i, &length, &row_columns, &row_values));
  }
  hand_over(to, offsets, columns, values);
  PetscCall(PetscFree2(values, columns));
  PetscCall(PetscFree(offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { NO_ENTRIES, SEQUENTIAL_AIJ, PARALLEL_AIJ, WHOLE_ROWS, CONVERTIBLE } Storage;

static PetscErrorCode storage_of(Mat A, Storage *storage) {
  PetscObject object = (PetscObject)A;
  PetscBool sequential, parallel, whole_rows, convertible;
  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare(object, MATSEQAIJ, &sequential));
  PetscCall(PetscObjectBaseTypeCompare(object, MATMPIAIJ, &parallel));
  PetscCall(PetscObjectBaseTypeCompareAny(object, &whole_rows, MATSEQBAIJ, MATMPIBAIJ, MATSEQDENSE, MATMPIDENSE, ""));
  PetscCall(PetscObjectBaseTypeCompareAny(object, &convertible, MATSEQSBAIJ, MATMPISBAIJ, MATSEQSELL, MATMPISELL,
                                          MATNEST, MATIS, MATHYPRE, ""));
  *storage = sequential    ? SEQUENTIAL_AIJ
             : parallel    ? PARALLEL_AIJ
             : whole_rows  ? WHOLE_ROWS
             : convertible ? CONVERTIBLE
                           : NO_ENTRIES;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode has_entries(Mat A, PetscBool *answer) {
  Storage storage = NO_ENTRIES;
  PetscFunctionBegin;
  PetscCall(storage_of(A, &storage));
  *answer = storage != NO_ENTRIES;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode from_any(Import *to, Mat A) {
  Storage storage = NO_ENTRIES;
  PetscBool on_device;
  MatType type;
  Mat converted;
  PetscFunctionBegin;
  PetscCall(storage_of(A, &storage));
  PetscCall(claim_device_arrays(to->context, (PetscObject)A, &on_device));
  switch (storage) {
    case SEQUENTIAL_AIJ: PetscCall(from_sequential(to, A, on_device)); break;
    case PARALLEL_AIJ: PetscCall((on_device ? from_parallel_on_device : from_parallel)(to, A)); break;
    case WHOLE_ROWS: PetscCall(from_rows(to, A)); break;
    case CONVERTIBLE:
      PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &converted));
      PetscCall(from_any(to, converted));
      PetscCall(MatDestroy(&converted));
      break;
    case NO_ENTRIES:
      PetscCall(MatGetType(A, &type));
      SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP, "Cairn cannot read the entries of a matrix of type %s; give it AIJ",
              type);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode import_matrix(cairn_context *context, Mat A, cairn_matrix **matrix) {
  PetscInt rows, block_size;
  PetscBool square, assembled;
  PetscFunctionBegin;
  *matrix = NULL;
  PetscCall(MatAssembled(A, &assembled));
  REQUIRE(assembled, PETSC_ERR_ARG_WRONGSTATE, "Cairn needs an assembled matrix");
  PetscCall(MatHasCongruentLayouts(A, &square));
  REQUIRE(square, PETSC_ERR_ARG_SIZ, "Cairn needs a square matrix, with its rows and columns divided alike");
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatGetBlockSize(A, &block_size));
  const int unknowns = block_size <= MOST_UNKNOWNS_PER_NODE ? (int)block_size : 1;
  Import to = {context, {.rows = rows, .unknowns_per_node = unknowns}, matrix};
  PetscCall(from_any(&to, A));
  /* PETSc's arrays are well formed, so a bad argument can only be a bad value. */
  if (to.cairn_code != CAIRN_ERROR_ARGUMENT) CALL_CAIRN(to.cairn_code, cairn_context_message(context));
  PetscFunctionReturn(PETSC_SUCCESS);
}
