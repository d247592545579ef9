/* The AmgX C interface, served by Cairn.
 *
 * Uploads copy, and matrix and vector arrays may be host or device memory in any mode. The objects in one call must
 * share their resources and mode. A call that fails sends the cause to the print callback. Calls on a distributed
 * matrix, and on a solver that was set up with one, are collective unless they only get or download something. */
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

typedef enum { AMGX_DIST_PARTITION_VECTOR = 0, AMGX_DIST_PARTITION_OFFSETS = 1 } AMGX_DIST_PARTITION_INFO;

typedef enum {
  AMGX_GET_PARAMS_DESC_JSON_TO_FILE = 0,
  AMGX_GET_PARAMS_DESC_JSON_TO_STRING = 1,
  AMGX_GET_PARAMS_DESC_TEXT_TO_FILE = 2,
  AMGX_GET_PARAMS_DESC_TEXT_TO_STRING = 3
} AMGX_GET_PARAMS_DESC_FLAG;

/* No function takes these. */
typedef enum {
  SOLVE_STATS = 1,
  GRID_STATS = 2,
  CONFIG = 4,
  PROFILE_STATS = 8,
  VISDATA = 16,
  RESIDUAL_HISTORY = 32
} AMGX_FLAGS;

#define AMGX_DECLARE_HANDLE(name) \
  typedef struct name##_struct { \
    char opaque; \
  } name##_struct, *name
AMGX_DECLARE_HANDLE(AMGX_config_handle);
AMGX_DECLARE_HANDLE(AMGX_resources_handle);
AMGX_DECLARE_HANDLE(AMGX_matrix_handle);
AMGX_DECLARE_HANDLE(AMGX_vector_handle);
AMGX_DECLARE_HANDLE(AMGX_solver_handle);
AMGX_DECLARE_HANDLE(AMGX_distribution_handle);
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
/* Page-locking makes copies to a GPU faster. Both take NULL, and succeed without a GPU. */
AMGX_API AMGX_RC AMGX_pin_memory(void *ptr, unsigned int bytes);
AMGX_API AMGX_RC AMGX_unpin_memory(void *ptr);
/* A crash prints a backtrace, and then goes to the earlier handler. AMGX_finalize resets too. */
AMGX_API AMGX_RC AMGX_install_signal_handler(void);
AMGX_API AMGX_RC AMGX_reset_signal_handler(void);
/* One callback serves the whole process. NULL restores standard output. */
AMGX_API AMGX_RC AMGX_register_print_callback(AMGX_print_callback func);
AMGX_API AMGX_RC AMGX_solver_register_print_callback(AMGX_print_callback func);

/* ---- Configurations: they live on while resources or solvers use them ---- */

AMGX_API AMGX_RC AMGX_config_create(AMGX_config_handle *cfg, const char *options);
AMGX_API AMGX_RC AMGX_config_create_from_file(AMGX_config_handle *cfg, const char *param_file);
AMGX_API AMGX_RC AMGX_config_create_from_file_and_string(AMGX_config_handle *cfg, const char *param_file,
                                                         const char *options);
/* After a failure the earlier settings stand. */
AMGX_API AMGX_RC AMGX_config_add_parameters(AMGX_config_handle *cfg, const char *options);
/* 2 for classical AMG, else 1. Cairn works with either. */
AMGX_API AMGX_RC AMGX_config_get_default_number_of_rings(AMGX_config_handle cfg, int *num_import_rings);
AMGX_API AMGX_RC AMGX_config_destroy(AMGX_config_handle cfg);
/* The mode must be AMGX_GET_PARAMS_DESC_JSON_TO_FILE. */
AMGX_API AMGX_RC AMGX_write_parameters_description(char *filename, AMGX_GET_PARAMS_DESC_FLAG mode);

/* ---- Resources: a GPU and a memory pool, which live on until the objects made from them are gone ---- */

/* `comm` points to an MPI_Comm, or is NULL. The first of `devices` does the work. */
AMGX_API AMGX_RC AMGX_resources_create(AMGX_resources_handle *rsc, AMGX_config_handle cfg, void *comm, int device_num,
                                       const int *devices);
AMGX_API AMGX_RC AMGX_resources_create_simple(AMGX_resources_handle *rsc, AMGX_config_handle cfg);
AMGX_API AMGX_RC AMGX_resources_destroy(AMGX_resources_handle rsc);

/* ---- Distributions: who owns the rows of a global upload ---- */

AMGX_API AMGX_RC AMGX_distribution_create(AMGX_distribution_handle *dist, AMGX_config_handle cfg);
AMGX_API AMGX_RC AMGX_distribution_destroy(AMGX_distribution_handle dist);
/* Host memory, which must last until the upload: an int for each row, or ranks + 1 offsets of the columns' type. */
AMGX_API AMGX_RC AMGX_distribution_set_partition_data(AMGX_distribution_handle dist, AMGX_DIST_PARTITION_INFO info,
                                                      const void *partition_data);
/* Columns and offsets are int64_t unless this makes them int. */
AMGX_API AMGX_RC AMGX_distribution_set_32bit_colindices(AMGX_distribution_handle dist, int use32bit);

/* ---- Matrices: zero-based CSR, counted in blocks ---- */

/* The mode is a real one, as for vectors and solvers. */
AMGX_API AMGX_RC AMGX_matrix_create(AMGX_matrix_handle *mtx, AMGX_resources_handle rsc, AMGX_Mode mode);
/* A solver that was set up with the matrix keeps its entries. */
AMGX_API AMGX_RC AMGX_matrix_destroy(AMGX_matrix_handle mtx);
/* A whole matrix on this process or, after maps are given, a rank's rows with local columns. `diag_data` is NULL, or
 * holds the diagonal blocks that the rows leave out. After a failure of any upload, the earlier entries stand. */
AMGX_API AMGX_RC AMGX_matrix_upload_all(AMGX_matrix_handle mtx, int n, int nnz, int block_dimx, int block_dimy,
                                        const int *row_ptrs, const int *col_indices, const void *data,
                                        const void *diag_data);
/* A rank's rows, with global int64_t columns. Without a partition vector, ranks own consecutive runs of rows. */
AMGX_API AMGX_RC AMGX_matrix_upload_all_global(AMGX_matrix_handle mtx, int n_global, int n, int nnz, int block_dimx,
                                               int block_dimy, const int *row_ptrs, const void *col_indices_global,
                                               const void *data, const void *diag_data, int allocated_halo_depth,
                                               int num_import_rings, const int *partition_vector);
/* The same with int columns. */
AMGX_API AMGX_RC AMGX_matrix_upload_all_global_32(AMGX_matrix_handle mtx, int n_global, int n, int nnz, int block_dimx,
                                                  int block_dimy, const int *row_ptrs, const void *col_indices_global,
                                                  const void *data, const void *diag_data, int allocated_halo_depth,
                                                  int num_import_rings, const int *partition_vector);
AMGX_API AMGX_RC AMGX_matrix_upload_distributed(AMGX_matrix_handle mtx, int n_global, int n, int nnz, int block_dimx,
                                                int block_dimy, const int *row_ptrs, const void *col_indices_global,
                                                const void *data, const void *diag_data,
                                                AMGX_distribution_handle distribution);
/* For each neighbour: the rows sent to it, and the halo columns, from n up, that receive its rows. */
AMGX_API AMGX_RC AMGX_matrix_comm_from_maps(AMGX_matrix_handle mtx, int allocated_halo_depth, int num_import_rings,
                                            int max_num_neighbors, const int *neighbors, const int *send_ptrs,
                                            const int *send_maps, const int *recv_ptrs, const int *recv_maps);
AMGX_API AMGX_RC AMGX_matrix_comm_from_maps_one_ring(AMGX_matrix_handle mtx, int allocated_halo_depth,
                                                     int num_neighbors, const int *neighbors, const int *send_sizes,
                                                     const int **send_maps, const int *recv_sizes,
                                                     const int **recv_maps);
/* In the order of the upload. A NULL array keeps that part. */
AMGX_API AMGX_RC AMGX_matrix_replace_coefficients(AMGX_matrix_handle mtx, int n, int nnz, const void *data,
                                                  const void *diag_data);
/* The arrays as they were uploaded. *diag_data becomes NULL, or a host array that the caller frees with free(). */
AMGX_API AMGX_RC AMGX_matrix_download_all(AMGX_matrix_handle mtx, int *row_ptrs, int *col_indices, void *data,
                                          void **diag_data);
AMGX_API AMGX_RC AMGX_matrix_get_size(AMGX_matrix_handle mtx, int *n, int *block_dimx, int *block_dimy);
AMGX_API AMGX_RC AMGX_matrix_get_nnz(AMGX_matrix_handle mtx, int *nnz);
/* y = A x; y must have its size already. */
AMGX_API AMGX_RC AMGX_matrix_vector_multiply(AMGX_matrix_handle mtx, AMGX_vector_handle x, AMGX_vector_handle y);
AMGX_API AMGX_RC AMGX_matrix_check_symmetry(AMGX_matrix_handle mtx, int *structurally_symmetric, int *symmetric);
/* Whether no row's other entries outweigh its diagonal. */
AMGX_API AMGX_RC AMGX_matrix_check_diag_dominant(AMGX_matrix_handle mtx, int *diag_dominant);
/* These two have no effect, since Cairn orders and colours the rows by itself. */
AMGX_API AMGX_RC AMGX_matrix_set_boundary_separation(AMGX_matrix_handle mtx, int boundary_separation);
AMGX_API AMGX_RC AMGX_matrix_attach_coloring(AMGX_matrix_handle mtx, int *row_coloring, int num_rows, int num_colors);
/* A point for each row, from which a solid's rigid-body modes are made. `geoz` may be NULL. */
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
/* The same, for new values in the matrix of the last setup. */
AMGX_API AMGX_RC AMGX_solver_resetup(AMGX_solver_handle slv, AMGX_matrix_handle mtx);
/* `sol` is the first guess and the answer. Not converging is no error: see the status. */
AMGX_API AMGX_RC AMGX_solver_solve(AMGX_solver_handle slv, AMGX_vector_handle rhs, AMGX_vector_handle sol);
/* The same without reading `sol`, which must still have its size. */
AMGX_API AMGX_RC AMGX_solver_solve_with_0_initial_guess(AMGX_solver_handle slv, AMGX_vector_handle rhs,
                                                        AMGX_vector_handle sol);
AMGX_API AMGX_RC AMGX_solver_get_status(AMGX_solver_handle slv, AMGX_SOLVE_STATUS *st);
AMGX_API AMGX_RC AMGX_solver_get_iterations_number(AMGX_solver_handle slv, int *n);
/* The absolute norm after `it` iterations of the last solve. One norm covers all components. */
AMGX_API AMGX_RC AMGX_solver_get_iteration_residual(AMGX_solver_handle slv, int it, int idx, double *res);
/* The solver's norm of b - A x, on the host in the vectors' type: for each component, or one with use_scalar_norm=1. */
AMGX_API AMGX_RC AMGX_solver_calculate_residual_norm(AMGX_solver_handle solver, AMGX_matrix_handle mtx,
                                                     AMGX_vector_handle rhs, AMGX_vector_handle x, void *norm_vector);

/* ---- Files, and the generator. `rhs` and `sol` handles may be NULL. ---- */

AMGX_API AMGX_RC AMGX_read_system(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                  const char *filename);
/* This process's rows, in the format that matrix_writer names. */
AMGX_API AMGX_RC AMGX_write_system(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                   const char *filename);
/* Without a partition vector, ranks get nearly equal runs of rows. */
AMGX_API AMGX_RC AMGX_read_system_distributed(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                              const char *filename, int allocated_halo_depth, int num_partitions,
                                              const int *partition_sizes, int partition_vector_size,
                                              const int *partition_vector);
/* One file. A partition vector restores the order of rows that were numbered rank by rank. */
AMGX_API AMGX_RC AMGX_write_system_distributed(AMGX_matrix_handle mtx, AMGX_vector_handle rhs, AMGX_vector_handle sol,
                                               const char *filename, int allocated_halo_depth, int num_partitions,
                                               const int *partition_sizes, int partition_vector_size,
                                               const int *partition_vector);
/* Host arrays for AMGX_matrix_upload_all_global, which the caller frees with free(). */
AMGX_API AMGX_RC AMGX_read_system_global(int *n, int *nnz, int *block_dimx, int *block_dimy, int **row_ptrs,
                                         void **col_indices_global, void **data, void **diag_data, void **rhs,
                                         void **sol, AMGX_resources_handle rsc, AMGX_Mode mode, const char *filename,
                                         int allocated_halo_depth, int num_partitions, const int *partition_sizes,
                                         int partition_vector_size, const int *partition_vector);
/* Host arrays for AMGX_matrix_comm_from_maps_one_ring and AMGX_matrix_upload_all. */
AMGX_API AMGX_RC AMGX_read_system_maps_one_ring(int *n, int *nnz, int *block_dimx, int *block_dimy, int **row_ptrs,
                                                int **col_indices, void **data, void **diag_data, void **rhs,
                                                void **sol, int *num_neighbors, int **neighbors, int **send_sizes,
                                                int ***send_maps, int **recv_sizes, int ***recv_maps,
                                                AMGX_resources_handle rsc, AMGX_Mode mode, const char *filename,
                                                int allocated_halo_depth, int num_partitions,
                                                const int *partition_sizes, int partition_vector_size,
                                                const int *partition_vector);
AMGX_API AMGX_RC AMGX_free_system_maps_one_ring(int *row_ptrs, int *col_indices, void *data, void *diag_data, void *rhs,
                                                void *sol, int num_neighbors, int *neighbors, int *send_sizes,
                                                int **send_maps, int *recv_sizes, int **recv_maps);
/* The 7-point Laplacian, with nx * ny * nz points on each of px * py * pz ranks. Both vectors become ones. */
AMGX_API AMGX_RC AMGX_generate_distributed_poisson_7pt(AMGX_matrix_handle mtx, AMGX_vector_handle rhs,
                                                       AMGX_vector_handle sol, int allocated_halo_depth,
                                                       int num_import_rings, int nx, int ny, int nz, int px, int py,
                                                       int pz);

#ifdef __cplusplus
}
#endif
#endif
