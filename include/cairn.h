/* Cairn: algebraic multigrid for sparse A x = b, on GPUs and CPUs, over MPI.
 *
 * Calls that return int give 0 for success, a negative cairn_error, or (solves only) a positive cairn_status when the
 * solve did not converge. A collective call must be made by every rank, and returns the same code and message on each.
 * Matrix and vector arrays may be host or device memory. No call keeps a pointer to an array or string that it is
 * given. One thread at a time may use a context and the objects made from it. */
#ifndef CAIRN_H
#define CAIRN_H

#include <stddef.h>
#include <stdint.h>

#define CAIRN_VERSION "0.1.0"
#define CAIRN_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cairn_solver cairn_solver;
typedef struct cairn_context cairn_context; /* communicator, device, stream and memory pool */
typedef struct cairn_matrix cairn_matrix;   /* a checked copy of a matrix that solvers can share */

typedef enum {
  CAIRN_ERROR_ARGUMENT = -1,    /* a bad array, pointer or value, or a call out of order */
  CAIRN_ERROR_CONFIG = -2,      /* a bad configuration */
  CAIRN_ERROR_FILE = -3,        /* a file that cannot be read, understood or written */
  CAIRN_ERROR_MEMORY = -4,      /* out of host or device memory */
  CAIRN_ERROR_DEVICE = -5,      /* no usable GPU, or a failure in CUDA */
  CAIRN_ERROR_UNSUPPORTED = -6, /* valid input that the chosen method or this build cannot take */
  CAIRN_ERROR_LIMIT = -7,       /* input past a documented limit */
  CAIRN_ERROR_CHECK = -8        /* the self-check found a wrong result */
} cairn_error;

typedef enum {
  CAIRN_CONVERGED = 0,
  CAIRN_ROUNDING_LIMIT, /* the tolerance is out of reach, and the residual is at the level of rounding */
  CAIRN_UNCHECKED,      /* monitor_residual=0: a fixed count ran, with no NaN or growth */
  CAIRN_ITERATION_LIMIT,
  CAIRN_STAGNATED,
  CAIRN_DIVERGED,
  CAIRN_BREAKDOWN,
  CAIRN_INCONSISTENT, /* A is singular and b lies outside its range */
  CAIRN_STOPPED,      /* by the monitor */
  CAIRN_NOT_SOLVED    /* no solve has finished */
} cairn_status;

/* This rank's rows, with global column indices. Zero every field that is not used. Set one pointer of each pair.
 * Entries of a row may come in any order; repeated ones add up. Ranks own consecutive ranges of rows, in rank order,
 * unless `partition` is given. With blocks, `rows`, offsets, columns and `partition` count blocks. */
typedef struct {
  int64_t rows;
  const int32_t *offsets; /* rows + 1 of them */
  const int64_t *offsets64;
  const int32_t *columns;
  const int64_t *columns64;
  const double *values;
  const float *values32;
  int base;                 /* 0 or 1: the first offset and the first column */
  int block_size;           /* above 1: each entry is a dense, row-major block of this size */
  int unknowns_per_node;    /* above 1: scalar rows interleave this many unknowns */
  const int32_t *partition; /* host memory, the same on all ranks: the rank that owns each global row */
  int64_t reserved[8];
} cairn_csr;

/* ---- Solvers ---- */

/* Makes a solver on this process alone. `config` is configuration text, or NULL for the automatic choice.
 * Destroy *solver after a failure too: it holds the message. */
CAIRN_API int cairn_create(cairn_solver **solver, const char *config);
/* Collective. The same in a context, which the solver keeps alive. */
CAIRN_API int cairn_create_in(cairn_solver **solver, cairn_context *context, const char *config);
/* Collective. Takes NULL. */
CAIRN_API void cairn_destroy(cairn_solver *solver);
/* Why the last call on this solver did not return 0, or "". Valid until its next call. Takes NULL. */
CAIRN_API const char *cairn_message(const cairn_solver *solver);

typedef enum {
  CAIRN_DIALECT_DETECT = 0, /* AmgX's if the text sets config_version, else Cairn's */
  CAIRN_DIALECT_CAIRN,
  CAIRN_DIALECT_AMGX
} cairn_dialect;

/* Collective. Adds settings, which override earlier ones. Changing only the stopping test or what is printed keeps
 * the setup. After a failure the earlier settings stand. */
CAIRN_API int cairn_configure(cairn_solver *solver, const char *text, cairn_dialect dialect);
/* Collective. The same from a file, which rank 0 reads. */
CAIRN_API int cairn_configure_file(cairn_solver *solver, const char *path, cairn_dialect dialect);

/* Collective. Copies and checks the matrix. After a failure the earlier matrix stands. */
CAIRN_API int cairn_set_a(cairn_solver *solver, const cairn_csr *A);
/* Collective. Shares matrices made in the solver's context. The preconditioner is built from `approximation`, or
 * from A if that is NULL. */
CAIRN_API int cairn_set_matrix(cairn_solver *solver, cairn_matrix *A, cairn_matrix *approximation);

/* Collective. What is known beside the matrix, for this rank's rows. Each may come before or after the matrix, stays
 * until it is replaced, and is forgotten with a count of 0. The sizes are checked at setup. */
/* Node after node, with 1 to 3 numbers each. A solid's rigid-body modes are made from them. */
CAIRN_API int cairn_set_coordinates(cairn_solver *solver, int64_t nodes, int dimensions, const double *coordinates);
/* Up to 16 vectors, one after another, that A nearly annihilates. They take the place of coordinates. */
CAIRN_API int cairn_set_near_null_space(cairn_solver *solver, int64_t rows, int count, const double *vectors);
/* Up to 256 vectors, one after another, that span the null space of A. */
CAIRN_API int cairn_set_null_space(cairn_solver *solver, int64_t rows, int count, const double *vectors);

/* Orders all later GPU work of the solver's context on this cudaStream_t. Ignored on the CPU. */
CAIRN_API int cairn_set_stream(cairn_solver *solver, void *stream);
/* Collective. Builds the hierarchy now, where it is not yet built; a solve does so too. */
CAIRN_API int cairn_setup(cairn_solver *solver);
/* Collective. x is the first guess and the answer; after an error it is unchanged. Returns when x is ready. */
CAIRN_API int cairn_solve(cairn_solver *solver, const double *b, double *x);
/* Collective. The same without reading x. */
CAIRN_API int cairn_solve_from_zero(cairn_solver *solver, const double *b, double *x);
/* Collective. x = M b, for the caller's own Krylov method: M is the root's preconditioner, or one iteration of a root
 * that is stationary. Sets up if needed; x is not read, may be b, and is not checked for NaN. M is linear to double
 * rounding unless it holds a Krylov method, so its vectors must be double: under AUTO, set
 * preconditioner.precision=DOUBLE. */
CAIRN_API int cairn_precondition(cairn_solver *solver, const double *b, double *x);

/* Receives, on rank 0, the tables and warnings that the configuration asks for. The default is standard output. */
typedef void cairn_printer(void *user, const char *text);
CAIRN_API void cairn_set_printer(cairn_solver *solver, cairn_printer *printer, void *user);

typedef struct {
  int solving;              /* 0 during setup */
  int step;                 /* the level being built, or the iterations done */
  int64_t rows;             /* of that level */
  double relative_residual; /* while solving */
} cairn_progress;
/* Called on each rank that sets it, after each level and iteration. Nonzero on any rank stops a solve. Set a monitor
 * on all ranks or on none. */
typedef int cairn_monitor(void *user, const cairn_progress *progress);
CAIRN_API void cairn_set_monitor(cairn_solver *solver, cairn_monitor *monitor, void *user);

typedef enum { CAIRN_DUMP_ALWAYS = 0, CAIRN_DUMP_FAILURES } cairn_dump_when;
/* Collective; only rank 0's arguments count. Saves each later solve, or each call that fails, in a new subfolder of
 * `folder`, for `cairn replay`; NULL ends that. It overrides the environment's CAIRN_DUMP and CAIRN_DUMP_WHEN. The
 * notes say where a call was saved, or why it was not. Before cairn_set_a, it also keeps that call's arrays as given.
 */
CAIRN_API int cairn_set_dump(cairn_solver *solver, const char *folder, cairn_dump_when when);

/* ---- Results: not collective, the same on all ranks. Pointers stay valid until the solver's next collective call. */

typedef struct {
  cairn_status status;
  int iterations;
  double residual;          /* of the x returned: b - A x in double precision, in the configured norm */
  double relative_residual; /* that over the norm of b; 0 when both are 0 */
  double rhs_norm;
  const double *history; /* iterations + 1 absolute residual norms, from the first guess on */
  /* Where A is symmetric with zero row sums, all of the above are for b without its mean. */
  double inconsistency; /* the share of b that was so removed */
  double operator_complexity, grid_complexity;
  double setup_seconds, solve_seconds;
  int64_t peak_bytes; /* the most that the context has held, on the rank that held most */
  int64_t reserved[8];
} cairn_result;
CAIRN_API const cairn_result *cairn_get_result(const cairn_solver *solver);

typedef struct {
  int64_t rows, nonzeros;
  int ranks; /* that own rows of it */
} cairn_level;
/* The levels of the first hierarchy in the solver tree, finest first; none without multigrid or before setup. */
CAIRN_API const cairn_level *cairn_get_levels(const cairn_solver *solver, int *count);
/* Collective. A hash of the patterns and values of that hierarchy's operators; 0 if there is none. */
CAIRN_API int cairn_hierarchy_checksum(cairn_solver *solver, uint64_t *checksum);
/* Every setting in force, as text that reads back to the same solver. After setup it shows what AUTO chose. */
CAIRN_API const char *cairn_get_config(cairn_solver *solver);
/* Lines on settings that have no effect and on what the solver changed by itself, or "". */
CAIRN_API const char *cairn_get_notes(const cairn_solver *solver);

typedef struct {
  const char *stage; /* "setup" or "solve" */
  const char *name;
  int level; /* -1 outside the hierarchy */
  int64_t calls;
  double seconds; /* without the phases inside it */
  double bytes;   /* that it must move */
} cairn_phase;
/* This rank's phases, when the configuration has profile=1. `copy_bandwidth` is measured, in bytes read plus written
 * per second. */
CAIRN_API const cairn_phase *cairn_get_profile(cairn_solver *solver, int *count, double *copy_bandwidth);

CAIRN_API const char *cairn_status_name(cairn_status status);
/* Every method and parameter, as text or JSON; with a name, that method or parameter alone. NULL if the name is
 * unknown. The caller frees it with free(). */
CAIRN_API char *cairn_describe_options(const char *name, int as_json);

/* ---- Contexts ---- */

typedef enum { CAIRN_DEVICE_AUTO = 0, CAIRN_DEVICE_CPU, CAIRN_DEVICE_GPU } cairn_device;

/* Zero gives the defaults. The environment variable CAIRN_DEVICE=cpu|gpu overrides `device`. */
typedef struct {
  cairn_device device;
  int choose_gpu, gpu; /* with choose_gpu set, the CUDA ordinal to use; else ranks spread over their node's GPUs */
  int threads;         /* on the CPU; by default OMP_NUM_THREADS, else this rank's share of its cores */
  int64_t reserved[4];
} cairn_context_options;

/* `options` may be NULL. Release *context after a failure too: it holds the message. */
CAIRN_API int cairn_context_create(cairn_context **context, const cairn_context_options *options);
/* Collective. The context lives on until its solvers and matrices are gone. Takes NULL. */
CAIRN_API void cairn_context_release(cairn_context *context);
/* Why the last call that took this context, or one of its matrices, failed. Takes NULL. */
CAIRN_API const char *cairn_context_message(const cairn_context *context);
/* The solver's context; not a new reference. */
CAIRN_API cairn_context *cairn_get_context(const cairn_solver *solver);

typedef struct {
  cairn_device device; /* CPU or GPU */
  char device_name[256];
  int gpu, rank, ranks, threads;
  int built_with_cuda, built_with_mpi;
  int64_t bytes, peak_bytes; /* held by this rank */
} cairn_context_info;
CAIRN_API void cairn_context_describe(const cairn_context *context, cairn_context_info *info);

/* Zeroed memory where the context computes. Not collective. */
CAIRN_API int cairn_allocate(cairn_context *context, size_t bytes, void **memory);
CAIRN_API void cairn_free(cairn_context *context, void *memory);
/* Copies between any two of host and device memory, and returns when done. Not collective. */
CAIRN_API int cairn_copy(cairn_context *context, void *to, const void *from, size_t bytes);

/* ---- Matrices ---- */

/* Collective. Copies and checks A. *matrix is NULL after a failure. */
CAIRN_API int cairn_matrix_create(cairn_matrix **matrix, cairn_context *context, const cairn_csr *A);
/* Collective. The matrix lives on while a solver uses it. Takes NULL. */
CAIRN_API void cairn_matrix_release(cairn_matrix *matrix);
/* Collective. y = A x, in double precision. */
CAIRN_API int cairn_matrix_multiply(cairn_matrix *matrix, const double *x, double *y);

typedef struct {
  int64_t rows, nonzeros; /* global and scalar, after repeated entries are merged */
  int64_t local_rows, longest_row;
  int symmetric;     /* to rounding */
  int zero_row_sums; /* to rounding, in every row: A is singular, with the constant in its null space */
} cairn_matrix_info;
CAIRN_API void cairn_matrix_describe(const cairn_matrix *matrix, cairn_matrix_info *info);

/* ---- The self-check. A fault gives CAIRN_ERROR_CHECK, with a message that names it. ---- */

typedef struct {
  double latency, bandwidth; /* seconds for 8 bytes, and bytes per second for 2 MiB, on the slowest rank */
} cairn_link;

typedef struct {
  int tests, skipped;    /* those that ran, and those that the other engine could not */
  int level, rank;       /* of the first fault; -1 where it has none, or there is none */
  char operation[64];    /* or "" */
  int levels;            /* of the hierarchy */
  int symmetry_tested;   /* the cycle is meant to be symmetric */
  cairn_link host, halo; /* from cairn_check_messages; a halo goes from device to device */
  int64_t reserved[4];
} cairn_check_report;

/* Collective. Sets up if needed, and tests each level's halos and products, the Galerkin identity and the cycle's
 * symmetry. A failure discards the setup. With CAIRN_CHECK=1 every setup does this. `report` may be NULL. */
CAIRN_API int cairn_check(cairn_solver *solver, cairn_check_report *report);
/* Collective. Tests and times messages between the ranks. `report` may be NULL. */
CAIRN_API int cairn_check_messages(cairn_context *context, cairn_check_report *report);

/* ---- MPI: declared when mpi.h is included first. The communicator is duplicated. ---- */
#ifdef MPI_VERSION
CAIRN_API int cairn_create_mpi(cairn_solver **solver, MPI_Comm comm, const char *config);
CAIRN_API int cairn_context_create_mpi(cairn_context **context, MPI_Comm comm, const cairn_context_options *options);
#endif

#ifdef __cplusplus
}
#endif
#endif
