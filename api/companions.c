/* What the caller knows beside the matrix: coordinates, smooth modes and null vectors. */
#include "amg/aggregation/modes.h"
#include "api/api.h"

typedef struct {
  const char *name, *rows, *columns;
  int most_columns;
  bool by_row; /* as given; it is always kept so */
} Table;

static const Table tables[COMPANIONS] = {{"the coordinates", "nodes", "dimensions", 3, true},
                                         {"the near-null space", "rows", "vectors", MOST_MODES},
                                         {"the null space", "rows", "vectors", MOST_NULL_VECTORS}};

static void check_shape(Ctx *c, const Table *table, int64_t rows, int columns, const double *values) {
  if (columns < 0 || columns > table->most_columns)
    fail(c, columns < 0 ? CAIRN_ERROR_ARGUMENT : CAIRN_ERROR_LIMIT, "%s may have 0 to %d %s, not %d", table->name,
         table->most_columns, table->columns, columns);
  else if (rows < 0 || rows >= INT32_MAX)
    fail(c, CAIRN_ERROR_ARGUMENT, "%s cannot have %lld %s on rank %d", table->name, (long long)rows, table->rows,
         c->rank);
  else if (rows && columns && !values)
    fail(c, CAIRN_ERROR_ARGUMENT, "the array of %s is NULL on rank %d", table->name, c->rank);
  if (!same_on_all_ranks(c, hash64(columns)))
    fail(c, CAIRN_ERROR_ARGUMENT, "ranks disagree on the number of %s of %s", table->columns, table->name);
}

/* Collective. */
static Vec import_table(Ctx *c, const Table *table, int64_t rows, int columns, const double *values) {
  check_shape(c, table, rows, columns, values);
  if (failed(c) || !columns) return (Vec){0};
  SCOPE(scope, c);
  Vec kept = vec_create_wide(c, (Index)rows, columns);
  if (table->by_row)
    mem_copy_any(c, kept.data, values, vec_bytes(&kept));
  else
    vec_interleave(&kept, scope_resident(&scope, values, vec_bytes(&kept)));
  Space *space = space_create(c, rows);
  Global bad_row = vec_norms(&kept, space ? space->first : 0).bad_row;
  if (bad_row >= 0)
    fail(c, CAIRN_ERROR_ARGUMENT, "row %lld of %s (counting from 0) has a NaN or infinity", (long long)bad_row,
         table->name);
  space_release(space);
  return kept;
}

static int set_companion(cairn_solver *s, Companion which, int64_t rows, int columns, const double *values) {
  if (!s) return CAIRN_ERROR_ARGUMENT;
  solver_enter(s, NULL);
  Vec table = import_table(s->c, &tables[which], rows, columns, values);
  if (!agree(s->c) && (columns || s->companions[which].columns)) {
    Vec old = s->companions[which];
    start_over(s);
    s->companions[which] = table, table = old;
  }
  vec_free(&table);
  return solver_leave(s);
}

int cairn_set_coordinates(cairn_solver *s, int64_t nodes, int dimensions, const double *coordinates) {
  return set_companion(s, COORDINATES, nodes, dimensions, coordinates);
}

int cairn_set_near_null_space(cairn_solver *s, int64_t rows, int count, const double *vectors) {
  return set_companion(s, NEAR_NULL_SPACE, rows, count, vectors);
}

int cairn_set_null_space(cairn_solver *s, int64_t rows, int count, const double *vectors) {
  return set_companion(s, NULL_SPACE, rows, count, vectors);
}
