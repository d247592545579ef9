/* PETSc's matrices, vectors and errors in Cairn's terms. The plug-in and the class AmgXSolver share it. */
#pragma once

#include <petscmat.h>

#include "cairn.h"

#ifdef __cplusplus
extern "C" {
#endif

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

PetscErrorCode error_code_of(int cairn_code);

/* Every rank raises an error as its own. Given a wider communicator, PETSc's default handler would end all ranks but
 * the first instead of returning to them. */
#define REQUIRE(condition, code, ...) PetscCheck(condition, PETSC_COMM_SELF, code, __VA_ARGS__)
#define CALL_CAIRN(call, message) \
  do { \
    const int cairn_code = (call); \
    REQUIRE(!cairn_code, error_code_of(cairn_code), "Cairn: %s", message); \
  } while (0)
#define CALL_SOLVER(solver, call) CALL_CAIRN(call, cairn_message(solver))

/* Collective. `like`, which may be NULL, is a matrix whose GPU the solver should share. */
PetscErrorCode create_solver(MPI_Comm comm, Mat like, cairn_solver **solver);

void set_pattern(cairn_csr *csr, const PetscInt *offsets, const PetscInt *columns);

/* Whether the matrix has entries that can be read, and is not just a rule for products. */
PetscErrorCode has_entries(Mat A, PetscBool *answer);
/* Collective. Where Cairn refuses the values, as for a NaN, *matrix is NULL and the context holds the message. */
PetscErrorCode import_matrix(cairn_context *context, Mat A, cairn_matrix **matrix);

/* Collective. Passes the null space of A, and the near-null space of the approximation or else of A. */
PetscErrorCode pass_null_spaces(cairn_solver *solver, Mat A, Mat approximation);

typedef int SolverCall(cairn_solver *solver, const double *b, double *x);
/* Collective. Makes the call on the vectors' own arrays, and gives back its code without raising an error. */
PetscErrorCode call_on_vectors(SolverCall *call, cairn_solver *solver, Vec b, Vec x, int *cairn_code);

/* Whether the context should be given this Mat's or Vec's device arrays. If so, PETSc's work on them is finished. */
PetscErrorCode claim_device_arrays(const cairn_context *context, PetscObject object, PetscBool *claimed);

#ifdef __cplusplus
}
#endif
