/* Cairn's files and built-in problems.
 *
 * Every array here is host memory. Rank 0 alone opens a file, so it may be a pipe, and only rank 0's
 * path and options count. After a failure, cairn_context_message gives the file, the line and the cause. */
#ifndef CAIRN_IO_H
#define CAIRN_IO_H

#include "cairn.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  int64_t length;
  double sum;
} cairn_stored_vector;

/* A matrix with what was stored beside it. The library makes it and owns its arrays. */
typedef struct {
  /* This rank's rows, ready for cairn_set_a, in offsets64, columns64 and values. A file's entries keep their order and
   * their repeats. `values` is NULL for a complex matrix. */
  cairn_csr A;
  int64_t first_row, local_rows; /* this rank's share, in scalar rows even where A has blocks */
  const double *rhs, *guess;     /* this rank's share of each; NULL, on all ranks, where there is none */
  const double *coordinates;     /* likewise, node after node; the gallery's solids have them */

  /* The rest is the same on all ranks. */
  int64_t rows, columns;              /* scalar */
  int64_t entries;                    /* scalar, with mirror images, stored zeros and repeats */
  double sum, imaginary_sum;          /* of those entries */
  int block_size;                     /* that the source declares, else 1 */
  int unknowns_per_node;              /* in force: each share holds whole nodes */
  int dimensions;                     /* of the coordinates */
  int separate_diagonal;              /* the file stores the diagonal apart, as AmgX may; A includes it */
  const int32_t *owners;              /* of each node, after cairn_system_partition; else NULL */
  const char *format;                 /* "matrix-market", "petsc-binary", "amgx-binary" or "gallery" */
  const char *field;                  /* "real", "integer", "pattern" or "complex" */
  const char *symmetry;               /* as declared: "general", "symmetric", "skew-symmetric" or "hermitian" */
  const cairn_stored_vector *vectors; /* that follow the matrix in its file: the first 16 */
  int vector_count;
} cairn_system;

/* Called on rank 0 as a file is read. `file_bytes` is 0 for a pipe. */
typedef void cairn_read_monitor(void *user, int64_t bytes_read, int64_t file_bytes);

/* Zero gives the defaults. */
typedef struct {
  int unknowns_per_node; /* for A, whose shares then hold whole nodes; by default the source's block size */
  cairn_read_monitor *monitor;
  void *user;
  /* Where no block size is given or declared, and the matrix has 2 or 3 times this many rows, that is
   * unknowns_per_node. */
  int64_t coordinate_rows;
  /* Nonzero lets pass what AmgX does: both triangles of a file with symmetry, wrong lengths before vectors, and data
   * left over. cairn_system_compress then drops a scalar text file's zeros, and keeps an order that it asks for. */
  int as_amgx;
  int64_t reserved[2];
} cairn_system_options;

/* Collective. `source` is "gallery:NAME:SIDE", "gallery:NAME", or the path of a Matrix Market file or of a binary one
 * of PETSc's or AmgX's, plain or gzip. The ranks get nearly equal runs of rows, in rank order. `options` may be NULL.
 * *system keeps the context alive, and is NULL after a failure. */
CAIRN_API int cairn_system_load(cairn_system **system, cairn_context *context, const char *source,
                                const cairn_system_options *options);
/* Collective. Takes NULL. */
CAIRN_API void cairn_system_free(cairn_system *system);

/* Collective. Makes each entry of A a dense block of unknowns_per_node, with repeats added up and columns ascending. */
CAIRN_API int cairn_system_compress(cairn_system *system);

typedef enum { CAIRN_FORMAT_MARKET = 0, CAIRN_FORMAT_AMGX_BINARY, CAIRN_FORMAT_PETSC_BINARY } cairn_format;
/* Collective. Writes a system, as safely as cairn_vector_write does a vector. The caller may fill one in itself: only A
 * (in offsets64, columns64 and values, unchecked), rhs, guess, separate_diagonal and columns (0 for a square matrix)
 * are read. */
CAIRN_API int cairn_system_write(cairn_context *context, const char *path, const cairn_system *system,
                                 cairn_format format);

/* Collective. Reads a Matrix Market or PETSc binary vector, or one number per line. Each rank takes `local_rows`
 * values, in rank order, and together they must take all. After a failure `values` is unchanged. */
CAIRN_API int cairn_vector_read(cairn_context *context, const char *path, int64_t local_rows, double *values);
/* Collective. Writes a Matrix Market array that reads back exactly, with gzip if the path ends in ".gz". After a
 * failure an earlier file of that name is unchanged. */
CAIRN_API int cairn_vector_write(cairn_context *context, const char *path, int64_t local_rows, const double *values);

/* A dense table, such as coordinates or a null space. */
typedef struct {
  int64_t rows, local_rows;
  int columns;
  double *values; /* this rank's rows; the caller frees them with free() */
} cairn_table;

/* Zero gives the defaults. */
typedef struct {
  int64_t rows;      /* that the table must have; by default any number */
  int most_columns;  /* by default 4,096 */
  int rows_per_node; /* each share holds whole nodes */
  int by_rows;       /* nonzero stores row after row, instead of column after column */
  int64_t reserved[4];
} cairn_table_options;

/* Collective. Reads a Matrix Market file, or text with a row on each line. The ranks get the same runs of nodes as
 * from cairn_system_load. `options` may be NULL. *table is zero after a failure. */
CAIRN_API int cairn_table_read(cairn_table *table, cairn_context *context, const char *path,
                               const cairn_table_options *options);

/* Collective. Reads a table of one column, or raw 32-bit integers. Every rank gets all of it, and frees it with
 * free(). */
CAIRN_API int cairn_partition_read(cairn_context *context, const char *path, int32_t **owners, int64_t *count);
/* Collective. Moves a system's rows and vectors to their owners, which are given for each row or for each node and are
 * the same on all ranks. It sets A.partition and `owners`, and first_row becomes -1. A bad partition changes nothing;
 * after another failure the system can only be freed. */
CAIRN_API int cairn_system_partition(cairn_system *system, const int32_t *owners, int64_t count);

typedef enum { CAIRN_TO_OWNERS, CAIRN_TO_RUNS } cairn_move;
/* Collective. Moves nodes of `width` values between the owners and consecutive runs, in which files are read and
 * written. This rank's run has `run` nodes. `from` and `to` may be one array, with room for either. */
CAIRN_API int cairn_partition_move(cairn_context *context, const int32_t *owners, int64_t run, int width,
                                   cairn_move way, const double *from, double *to);

/* A call that cairn_set_dump or CAIRN_DUMP saved. The library makes it and owns its strings. */
typedef struct {
  const char *path;
  const char *version; /* of the Cairn that wrote it */
  const char *call;    /* "solve", "solve_from_zero", "setup" or "precondition" */
  int64_t rows;        /* scalar */
  int ranks, threads;
  cairn_device device;
  int code; /* that the call returned */
  const char *message, *status;
  int iterations;
  double relative_residual; /* NaN if no solve finished */
  int reused_prolongators;  /* of an earlier matrix, which a replay cannot do */
} cairn_dump;

typedef struct {
  int repeated;                  /* the call was made; if not, the rest is not set */
  int same_outcome;              /* the code and the status */
  int first_different_level;     /* -1 if the hierarchies are the same, bit for bit */
  int first_different_iteration; /* likewise for the residuals */
  double history_difference;     /* the largest relative one, over the iterations that both runs made */
  double x_difference;           /* the largest, over the largest entry; NaN unless both runs gave an x */
  int64_t nonzeros;              /* of A */
  int64_t reserved[4];
} cairn_comparison;

/* Collective. Opens a dump, or the newest in a folder of them. Unlike other files, every rank reads it. *dump is NULL
 * after a failure, and may serve any context. */
CAIRN_API int cairn_dump_open(cairn_dump **dump, cairn_context *context, const char *path);
/* Takes NULL. */
CAIRN_API void cairn_dump_close(cairn_dump *dump);
/* Collective. Replaces the solver's configuration by the dump's. */
CAIRN_API int cairn_dump_configure(const cairn_dump *dump, cairn_solver *solver);
/* Collective. Gives the solver the dump's matrices and vectors, repeats the call, and returns its code. With
 * `as_dumped` it starts from what earlier solves had taught AUTO, and stops where the caller's monitor did. */
CAIRN_API int cairn_dump_replay(const cairn_dump *dump, cairn_solver *solver, int as_dumped,
                                cairn_comparison *comparison);

/* The tree that a solver's configuration means, for people to read, with the settings that have no effect. The caller
 * frees it with free(). */
CAIRN_API char *cairn_explain_config(const cairn_solver *solver);

/* The name of a built-in problem, counting from 0; NULL past the last. */
CAIRN_API const char *cairn_gallery_name(int index);
/* A share of the benchmarks' right-hand side: uniform in [-1, 1), and a function of the global row alone. */
CAIRN_API void cairn_gallery_random(int64_t first_row, int64_t local_rows, double *values);

#ifdef __cplusplus
}
#endif
#endif
