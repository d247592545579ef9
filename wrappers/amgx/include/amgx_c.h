/* The AmgX C interface, served by Cairn. It declares only the functions that libamgxsh.so has.
 *
 * Uploads copy, and matrix and vector arrays may be host or device memory in any mode. The objects in one call must
 * share their resources and mode. A call that fails sends the cause to the print callback. */
#ifndef AMGX_C_H
#define AMGX_C_H

#include <stdio.h>
#include <stdlib.h>

#include "amgx_config.h"

#define AMGX_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  AMGX_RC_OK = 0,
  AMGX_RC_BAD_PARAMETERS = 1,
  AMGX_RC_UNKNOWN = 2,
  AMGX_RC_NOT_SUPPORTED_TARGET = 3,
  AMGX_RC_NOT_SUPPORTED_BLOCKSIZE = 4,
  AMGX_RC_CUDA_FAILURE = 5,
  AMGX_RC_THRUST_FAILURE = 6,
  AMGX_RC_NO_MEMORY = 7,
  AMGX_RC_IO_ERROR = 8,
  AMGX_RC_BAD_MODE = 9,
  AMGX_RC_CORE = 10,
  AMGX_RC_PLUGIN = 11,
  AMGX_RC_BAD_CONFIGURATION = 12,
  AMGX_RC_NOT_IMPLEMENTED = 13,
  AMGX_RC_LICENSE_NOT_FOUND = 14,
  AMGX_RC_INTERNAL = 15
} AMGX_RC;

typedef enum {
  AMGX_SOLVE_SUCCESS = 0,
  AMGX_SOLVE_FAILED = 1,
  AMGX_SOLVE_DIVERGED = 2,
  AMGX_SOLVE_NOT_CONVERGED = 3
} AMGX_SOLVE_STATUS;

#define AMGX_DECLARE_HANDLE(name) \
  typedef struct name##_struct { \
    char opaque; \
  } name##_struct, *name
AMGX_DECLARE_HANDLE(AMGX_config_handle);
AMGX_DECLARE_HANDLE(AMGX_resources_handle);
AMGX_DECLARE_HANDLE(AMGX_matrix_handle);
AMGX_DECLARE_HANDLE(AMGX_vector_handle);
AMGX_DECLARE_HANDLE(AMGX_solver_handle);
#undef AMGX_DECLARE_HANDLE

/* `msg` is NUL-terminated. */
typedef void (*AMGX_print_callback)(const char *msg, int length);

/* Aborts if the call fails. It is a bare block because clients leave out the semicolon. */
#define AMGX_SAFE_CALL(call) \
  { \
    AMGX_RC amgx_code_ = (call); \
    if (amgx_code_ != AMGX_RC_OK) { \
      char amgx_text_[128]; \
      AMGX_get_error_string(amgx_code_, amgx_text_, (int)sizeof amgx_text_); \
      fprintf(stderr, "AMGX ERROR: file %s line %6d\nAMGX ERROR: %s\n", __FILE__, __LINE__, amgx_text_); \
      AMGX_abort(NULL, 1); \
    } \
  }

/* ---- Library ---- */

AMGX_API AMGX_RC AMGX_initialize(void);
AMGX_API AMGX_RC AMGX_finalize(void);
AMGX_API AMGX_RC AMGX_initialize_plugins(void);
AMGX_API AMGX_RC AMGX_finalize_plugins(void);
AMGX_API AMGX_RC AMGX_get_api_version(int *major, int *minor);
/* The strings are static. */
AMGX_API AMGX_RC AMGX_get_build_info_strings(char **version, char **date, char **time);
AMGX_API AMGX_RC AMGX_get_error_string(AMGX_RC err, char *buf, int buf_len);
/* MPI_Abort while MPI runs, else exit. `rsc` may be NULL. */
AMGX_API __attribute__((noreturn)) void AMGX_abort(AMGX_resources_handle rsc, int err);
/* One callback serves the whole process. NULL restores standard output. */
AMGX_API AMGX_RC AMGX_register_print_callback(AMGX_print_callback func);
AMGX_API AMGX_RC AMGX_solver_register_print_callback(AMGX_print_callback func);

/* ---- Configurations: checked when given, and not needed once the solver is made ---- */

AMGX_API AMGX_RC AMGX_config_create(AMGX_config_handle *cfg, const char *options);
AMGX_API AMGX_RC AMGX_config_create_from_file(AMGX_config_handle *cfg, const char *param_file);
AMGX_API AMGX_RC AMGX_config_create_from_file_and_string(AMGX_config_handle *cfg, const char *param_file,
                                                         const char *options);
/* After a failure the earlier settings stand. */
AMGX_API AMGX_RC AMGX_config_add_parameters(AMGX_config_handle *cfg, const char *options);
AMGX_API AMGX_RC AMGX_config_destroy(AMGX_config_handle cfg);

/* ---- Resources: a GPU and a memory pool, which live on until the objects made from them are gone ---- */

/* `comm` points to an MPI_Comm, or is NULL. The first of `devices` does the work. */
AMGX_API AMGX_RC AMGX_resources_create(AMGX_resources_handle *rsc, AMGX_config_handle cfg, void *comm, int device_num,
                                       const int *devices);
AMGX_API AMGX_RC AMGX_resources_create_simple(AMGX_resources_handle *rsc, AMGX_config_handle cfg);
AMGX_API AMGX_RC AMGX_resources_destroy(AMGX_resources_handle rsc);

/* ---- Matrices: zero-based CSR, counted in blocks ---- */

/* The mode is AMGX_mode_hDDI or AMGX_mode_dDDI, as for vectors and solvers. */
AMGX_API AMGX_RC AMGX_matrix_create(AMGX_matrix_handle *mtx, AMGX_resources_handle rsc, AMGX_Mode mode);
/* A solver that was set up with the matrix keeps its entries. */
AMGX_API AMGX_RC AMGX_matrix_destroy(AMGX_matrix_handle mtx);
/* A whole matrix on this process. `diag_data` must be NULL. After a failure the earlier entries stand. */
AMGX_API AMGX_RC AMGX_matrix_upload_all(AMGX_matrix_handle mtx, int n, int nnz, int block_dimx, int block_dimy,
                                        const int *row_ptrs, const int *col_indices, const void *data,
                                        const void *diag_data);
AMGX_API AMGX_RC AMGX_matrix_get_size(AMGX_matrix_handle mtx, int *n, int *block_dimx, int *block_dimy);
AMGX_API AMGX_RC AMGX_matrix_get_nnz(AMGX_matrix_handle mtx, int *nnz);
/* y = A x; y must have its size already. */
AMGX_API AMGX_RC AMGX_matrix_vector_multiply(AMGX_matrix_handle mtx, AMGX_vector_handle x, AMGX_vector_handle y);
/* Only checks its arguments: classical AMG does not use coordinates. `geoz` may be NULL. */
AMGX_API AMGX_RC AMGX_matrix_attach_geometry(AMGX_matrix_handle mtx, double *geox, double *geoy, double *geoz, int n);

/* ---- Vectors: n blocks of block_dim values ---- */

AMGX_API AMGX_RC AMGX_vector_create(AMGX_vector_handle *vec, AMGX_resources_handle rsc, AMGX_Mode mode);
AMGX_API AMGX_RC AMGX_vector_destroy(AMGX_vector_handle vec);
AMGX_API AMGX_RC AMGX_vector_bind(AMGX_vector_handle vec, AMGX_matrix_handle mtx);
AMGX_API AMGX_RC AMGX_vector_upload(AMGX_vector_handle vec, int n, int block_dim, const void *data);
AMGX_API AMGX_RC AMGX_vector_download(AMGX_vector_handle vec, void *data);
AMGX_API AMGX_RC AMGX_vector_set_zero(AMGX_vector_handle vec, int n, int block_dim);
/* n scalars in [0, 1), the same ones each time. */
AMGX_API AMGX_RC AMGX_vector_set_random(AMGX_vector_handle vec, int n);
AMGX_API AMGX_RC AMGX_vector_get_size(AMGX_vector_handle vec, int *n, int *block_dim);

/* ---- Solvers ---- */

AMGX_API AMGX_RC AMGX_solver_create(AMGX_solver_handle *slv, AMGX_resources_handle rsc, AMGX_Mode mode,
                                    AMGX_config_handle cfg_solver);
AMGX_API AMGX_RC AMGX_solver_destroy(AMGX_solver_handle slv);
AMGX_API AMGX_RC AMGX_solver_setup(AMGX_solver_handle slv, AMGX_matrix_handle mtx);
/* `sol` is the first guess and the answer. Not converging is no error: see the status. */
AMGX_API AMGX_RC AMGX_solver_solve(AMGX_solver_handle slv, AMGX_vector_handle rhs, AMGX_vector_handle sol);
/* The same without reading `sol`, which must still have its size. */
AMGX_API AMGX_RC AMGX_solver_solve_with_0_initial_guess(AMGX_solver_handle slv, AMGX_vector_handle rhs,
                                                        AMGX_vector_handle sol);
AMGX_API AMGX_RC AMGX_solver_get_status(AMGX_solver_handle slv, AMGX_SOLVE_STATUS *st);
AMGX_API AMGX_RC AMGX_solver_get_iterations_number(AMGX_solver_handle slv, int *n);
/* The absolute norm after `it` iterations of the last solve. One norm covers all components, so `idx` must be 0. */
AMGX_API AMGX_RC AMGX_solver_get_iteration_residual(AMGX_solver_handle slv, int it, int idx, double *res);

#ifdef __cplusplus
}
#endif
#endif
