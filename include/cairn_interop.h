/* For layers that offer another library's interface on top of Cairn, as libamgxsh.so does. The rules of cairn.h hold.
 */
#ifndef CAIRN_INTEROP_H
#define CAIRN_INTEROP_H

#include "cairn_io.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. Returns the code of the lowest rank whose code is not 0, and makes its message the context's. */
CAIRN_API int cairn_agree(cairn_context *context, int code, const char *message);

/* Like cairn_copy, for `count` reals. Each size is that of a float or of a double. */
CAIRN_API int cairn_copy_reals(cairn_context *context, void *to, size_t to_size, const void *from, size_t from_size,
                               int64_t count);

/* Page-locks host memory, and undoes that, if CUDA can. It changes only how fast the memory is copied. */
CAIRN_API void cairn_pin(void *memory, size_t bytes);
CAIRN_API void cairn_unpin(void *memory);

/* ---- Settings: configuration in AmgX's dialect that belongs to no solver, and need not yet describe one ---- */

typedef struct cairn_settings cairn_settings;

/* Makes the settings of `earlier`, then those of the file, then those of the text; each may be NULL. It checks syntax
 * and names. Free *settings after a failure too: it holds the message. */
CAIRN_API int cairn_settings_create(cairn_settings **settings, const cairn_settings *earlier, const char *path,
                                    const char *text);
/* These two take NULL. */
CAIRN_API void cairn_settings_free(cairn_settings *settings);
CAIRN_API const char *cairn_settings_message(const cairn_settings *settings);
/* What AmgX would read for a name: its value, else its default, else "". A path leads from scope `default` through the
 * solvers named on it, as in "solver.preconditioner.algorithm". */
CAIRN_API const char *cairn_settings_value(const cairn_settings *settings, const char *path);
/* Collective. Replaces the solver's configuration. The process-wide settings are left to the caller to honour. */
CAIRN_API int cairn_use_settings(cairn_solver *solver, const cairn_settings *settings);
/* A JSON object with a member for each of AmgX's parameters, or NULL. The caller frees it with free(). */
CAIRN_API char *cairn_describe_amgx_parameters(void);

/* ---- Assemblies: a matrix, with a copy of the arrays that it was made from ---- */

/* How the halo columns, which follow a rank's own, are joined to other ranks' rows. All is host memory. For neighbour
 * k, the two sides list what they share in the same order, from starts[k] up to starts[k + 1]. */
typedef struct {
  int neighbours;
  const int32_t *ranks;
  const int32_t *send_starts, *send_rows;
  const int32_t *receive_starts, *receive_columns;
} cairn_halo_maps;

/* This rank's rows, counted in blocks and from 0. Zero every field that is not used. */
typedef struct {
  int64_t rows, entries;
  int64_t global_rows; /* unless 0, what the ranks' rows must add up to */
  int block_size;
  const int32_t *offsets;
  const int32_t *columns; /* or: */
  const int64_t *columns64;
  const void *values;
  const void *diagonal;        /* NULL, or a block for each row, which adds to the entries */
  int single;                  /* those two hold floats */
  int column_major;            /* within each block */
  const int32_t *partition;    /* as in cairn_csr */
  const cairn_halo_maps *maps; /* if set, as it must then be on all ranks, the columns are local */
  int64_t reserved[4];
} cairn_parts;

typedef struct cairn_assembly cairn_assembly;

/* Collective. Copies and checks the parts. *assembly is NULL after a failure. */
CAIRN_API int cairn_assembly_create(cairn_assembly **assembly, cairn_context *context, const cairn_parts *parts);
/* Collective. Takes NULL. */
CAIRN_API void cairn_assembly_free(cairn_assembly *assembly);
/* Collective. Makes a new matrix from other values, in the order of the first ones. A NULL array keeps that part. After
 * a failure the earlier matrix stands. */
CAIRN_API int cairn_assembly_update(cairn_assembly *assembly, const void *values, const void *diagonal,
                                    int column_major);
/* Not a new reference. It is NULL for a matrix with more columns than rows, which one rank without maps may keep. */
CAIRN_API cairn_matrix *cairn_assembly_matrix(cairn_assembly *assembly);
/* The copy, which lies where the context computes. It has no maps, and no partition where ranks own runs in order. */
CAIRN_API const cairn_parts *cairn_assembly_parts(const cairn_assembly *assembly);
/* Not collective. Until the next call on the assembly, the parts then have their arrays, which they may otherwise lack.
 */
CAIRN_API int cairn_assembly_restore(cairn_assembly *assembly);
/* Not collective. The rows with global columns and row-major blocks, and with an entry more for a separate diagonal. */
CAIRN_API int cairn_assembly_export(cairn_assembly *assembly, int64_t *offsets, int64_t *columns, double *values);

/* Collective. Makes the columns of a compressed, square system local. The system owns the maps' arrays, and its A then
 * no longer suits cairn_set_a. */
CAIRN_API int cairn_system_localise(cairn_system *system, cairn_halo_maps *maps);

/* ---- Measures ---- */

typedef struct {
  int symmetric_pattern;
  int64_t dominant_rows; /* scalar rows whose diagonal is, to rounding, at least the sum of the other magnitudes */
} cairn_matrix_traits;
/* Collective. */
CAIRN_API int cairn_matrix_inspect(cairn_matrix *matrix, cairn_matrix_traits *traits);

typedef struct {
  double l1, l2, largest;
} cairn_norms;
/* Collective. The norms of b - A x, for each of `components` interleaved unknowns. */
CAIRN_API int cairn_matrix_residual(cairn_matrix *matrix, const double *b, const double *x, int components,
                                    cairn_norms *norms);

#ifdef __cplusplus
}
#endif
#endif
