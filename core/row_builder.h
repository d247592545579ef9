/* Matrices that are built row by row, in one pass: sparse products and interpolation.
 *
 *   ROW_BUILDER(name, fields) { ...add terms to `row`, the accumulator for row i... }
 *   Mat *C = BUILD_ROWS(name, &recipe, .field = ...);
 *
 * Terms for one column are added in the order of the calls, whatever the width of the team. The accumulator is a hash
 * table on the GPU and a dense array on the CPU. A row that does not fit is run again with a larger one, so the body
 * must have no other effect. */
#pragma once

#include "core/kernel.h"
#include "core/matrix.h"

C_LINKAGE_BEGIN

typedef struct {
  Space *rows;
  Halo *columns;
  Index most_entries; /* that the body leaves in a row, or 0 if unbounded */
  bool sorted;
  int natural_width; /* the usual length of the rows that are added */
  bool pattern;      /* the result has no values */
} Recipe;

enum { RESERVED, WASTED, OVERFLOWS, LONGEST_BUILT, BUILD_COUNTERS };
enum { LONGEST_SORTED_IN_PLACE = 1024, LARGEST_SHARED_TABLE = 4096, SLOT_BYTES = sizeof(double) + sizeof(Index) };

/* One pass over some of the rows. */
typedef struct {
  Index count, step; /* the rows are list[k], or k * step */
  const Index *list;
  int width;
  Index capacity; /* of an accumulator; a power of two */
  char *tables;   /* where shared memory is not used */
  int table_count;
  Index *seen; /* on the CPU: for each table, these two have an item for every column, and are zero between rows */
  double *sums;
  Index lower, columns;
  Index stride; /* between rows of the result; with 0 they take the next free room */
  bool sorted;
  Csr out;
  Offset room;
  uint64_t *counters;
  Index *overflowed;
  Index *sample; /* if set, receives each row's distinct columns and final length, and nothing is stored */
} Pass;

typedef void RowBuilder(Ctx *c, const Pass *pass, const void *arguments);
Mat *mat_build(const Recipe *recipe, RowBuilder *builder, const void *arguments);
#define BUILD_ROWS(name, recipe, ...) mat_build(recipe, name##_build, &(name##_args){__VA_ARGS__})

C_LINKAGE_END

typedef struct {
  Index *col;
  double *val;
  Index stride, capacity;
  Index *seen;
  double *sums;
  Index count;    /* once closed, the entries are 0 to count - 1, in no particular order */
  Index distinct; /* the count when it was closed */
  bool full, closed;
} Row;

#define ROW_COL(row, k) (row)->col[(k) * (row)->stride]
#define ROW_VAL(row, k) (row)->val[(k) * (row)->stride]
#define NO_COLUMN INT32_MAX

/* Drops the entries among the first `count` whose column was set to NO_COLUMN. */
INLINE void row_compact(Team t, Row *row, Index count) {
  row->count = 0;
  team_wait(t);
  EACH_BATCH (t, k, count) {
    Index col = k < count ? ROW_COL(row, k) : NO_COLUMN;
    double val = HOST_PASS || col != NO_COLUMN ? ROW_VAL(row, k) : 0;
    Index at = team_append(t, col != NO_COLUMN, &row->count);
    team_wait(t);
    if (HOST_PASS || col != NO_COLUMN) ROW_COL(row, at) = col, ROW_VAL(row, at) = val;
  }
  team_wait(t);
}

#ifdef __CUDACC__

INLINE void row_open(Team t, Row *row) {
  EACH_LANE (t, k, row->capacity) ROW_COL(row, k) = NO_COLUMN;
  team_wait(t);
}

INLINE void row_enter(Team t, Row *row, Index col, double term, bool valued) {
  enum { MOST_PROBES = 128 };
  Index slot = (Index)__umulhi((unsigned)col * 0x9e3779b1U, (unsigned)row->capacity);
  Index held = team_claim(t, &ROW_COL(row, slot), NO_COLUMN, col);
  for (int probes = row->full ? 0 : MIN(row->capacity, MOST_PROBES); held != col && held != NO_COLUMN;) {
    if (--probes < 0) {
      row->full = true;
      return;
    }
    slot = (slot + 1) & (row->capacity - 1);
    held = team_claim(t, &ROW_COL(row, slot), NO_COLUMN, col);
  }
  if (valued || held != col) ROW_VAL(row, slot) = (held == col ? ROW_VAL(row, slot) : 0.) + term;
}

INLINE void row_gather(Team t, Row *row) { row_compact(t, row, row->capacity); }

#else

INLINE void row_open(Team t, Row *row) { (void)t, (void)row; }

/* Whether a column is new cannot be predicted, so nothing branches on it. */
INLINE void row_enter(Team t, Row *row, Index col, double term, bool valued) {
  (void)t;
  if (__builtin_expect(row->count == row->capacity, 0)) {
    row->full = true;
    return;
  }
  row->col[row->count] = col;
  row->count += 1 - row->seen[col];
  row->seen[col] = 1;
  if (valued) row->sums[col] += term;
}

INLINE void row_gather(Team t, Row *row) {
  EACH_LANE (t, k, row->count) {
    const Index col = row->col[k];
    row->val[k] = row->sums[col], row->sums[col] = 0, row->seen[col] = 0;
  }
}

#endif

/* Between two waits, lanes add to different columns. */
INLINE void row_add(Team t, Row *row, Index col, double term) { row_enter(t, row, col, term, true); }
/* For a pattern. Lanes may mark the same column at once. */
INLINE void row_mark(Team t, Row *row, Index col) { row_enter(t, row, col, 0, false); }

/* Ends the adding. The body may then change the entries. */
INLINE void row_close(Team t, Row *row) {
  if (row->closed) return;
  row_gather(t, row);
  row->full = team_any(t, row->full);
  row->distinct = row->count;
  row->closed = true;
}

/* Each lane may offer a term. They are added in the order of the lanes. */
INLINE void row_add_each(Team t, Row *row, bool offered, Index col, double term) {
  for (int lane = 0; lane < t.width; lane++) {
    if (offered && lane == t.lane) row_add(t, row, col, term);
    team_wait(t);
  }
}

/* Each lane offers a weight and a row of B, which may be empty. They are added in the order of the lanes. */
INLINE void row_add_rows(Team t, Row *row, Csr B, double weight, Span span) {
  if (HOST_PASS) {
    EACH_ENTRY (t, p, span) row_add(t, row, B.col[p], weight * B.val[p]);
    return;
  }
  enum { MOST_AHEAD = 4 };
  const int ahead = MIN(t.width, MOST_AHEAD); /* rows whose first loads are in flight together */
  for (unsigned offered = team_vote(t, length_of(span) > 0); any_team(t, offered);) {
    Span spans[MOST_AHEAD];
    Index cols[MOST_AHEAD];
    double weights[MOST_AHEAD], vals[MOST_AHEAD];
    UNROLL
    for (int u = 0; u < ahead; u++, offered &= offered - 1) {
      int lane = bit_length(offered & -offered) - 1;
      spans[u] = team_read(t, span, lane), weights[u] = team_read(t, weight, lane);
      if (!offered) spans[u] = 0;
      bool mine = t.lane < length_of(spans[u]);
      cols[u] = mine ? B.col[start_of(spans[u]) + t.lane] : 0, vals[u] = mine ? B.val[start_of(spans[u]) + t.lane] : 0;
    }
    UNROLL
    for (int u = 0; u < ahead; u++) {
      Index col = cols[u];
      double val = vals[u];
      for (Index k = t.lane; k < length_of(spans[u]);) {
        row_add(t, row, col, weights[u] * val);
        if ((k += t.width) < length_of(spans[u]))
          col = B.col[start_of(spans[u]) + k], val = B.val[start_of(spans[u]) + k];
      }
      team_wait(t);
    }
  }
}

/* After the body: returns how many entries are to be stored. */
INLINE Index row_finish(Team t, Row *row, const Pass *pass, Offset item, Index i) {
  row_close(t, row);
  if (item >= pass->count) return 0;
  if (pass->sample) {
    if (!t.lane)
      pass->sample[2 * item] = row->full ? 2 * row->capacity : row->distinct, pass->sample[2 * item + 1] = row->count;
    return 0;
  }
  if (row->full && !t.lane) pass->overflowed[atomic_add(&pass->counters[OVERFLOWS], 1)] = i;
  return row->full ? 0 : row->count;
}

INLINE void row_store(Team t, const Row *row, const Pass *pass, Index i, Offset start, Index count) {
  if (pass->sample || start + count > pass->room) return;
  if (!t.lane) pass->out.row[i] = span_of(start, count);
  bool sort = pass->sorted && count <= LONGEST_SORTED_IN_PLACE;
  EACH_LANE (t, k, count) {
    Index col = ROW_COL(row, k), rank = sort ? 0 : k;
    if (sort)
      for (Index other = 0; other < count; other++) rank += ROW_COL(row, other) < col;
    pass->out.col[start + rank] = col;
    if (pass->out.val) pass->out.val[start + rank] = ROW_VAL(row, k);
  }
}

INLINE Index pass_row(const Pass *pass, Index item) { return pass->list ? pass->list[item] : item * pass->step; }

#ifdef __CUDACC__
#include "core/cuda/row_builder.cuh"
#else

/* A thread takes room in batches, to keep off the shared counter. */
typedef struct {
  Offset next, end;
  uint64_t wasted, longest;
} Room;
enum { ROOM_BATCH = 1 << 14 };

INLINE Offset take_room(Room *room, const Pass *pass, Index count) {
  if (room->next + count > room->end) {
    Offset batch = MAX(16 * (Offset)MIN(count, ROOM_BATCH), MAX(count, ROOM_BATCH));
    room->wasted += room->end - room->next;
    room->next = (Offset)atomic_add(&pass->counters[RESERVED], batch);
    room->end = room->next + batch;
  }
  room->longest = MAX(room->longest, (uint64_t)count);
  return (room->next += count) - count;
}

INLINE void return_room(const Room *room, const Pass *pass) {
  atomic_add(&pass->counters[WASTED], room->wasted + room->end - room->next);
  atomic_max(&pass->counters[LONGEST_BUILT], room->longest);
}

INLINE Row row_of_thread(const Pass *pass, int thread) {
  double *val = (double *)(pass->tables + (size_t)thread * pass->capacity * SLOT_BYTES);
  return (Row){(Index *)(val + pass->capacity),
               val,
               1,
               pass->capacity,
               pass->seen + (Offset)thread * pass->columns + pass->lower,
               pass->sums + (Offset)thread * pass->columns + pass->lower};
}

#define ROW_BUILDER(name, ...) \
  KERNEL_ARGUMENTS(name, __VA_ARGS__) \
  INLINE void name##_body(name##_args a, Index i, Team t, Row *row); \
  INLINE void name##_item(name##_args a, const Pass *pass, Index item, int thread, Room *room) { \
    Row row = row_of_thread(pass, thread); \
    Index i = pass_row(pass, item); \
    name##_body(a, i, team_of(1), &row); \
    Index count = row_finish(team_of(1), &row, pass, item, i); \
    Offset start = take_room(room, pass, count); \
    row_store(team_of(1), &row, pass, i, pass->stride ? (Offset)i * pass->stride : start, count); \
  } \
  CPU_VARIANTS static void name##_cpu(const Pass *pass, name##_args a) { \
    int threads = pass->table_count; \
    IN_THREADS(threads, (Offset)pass->count, Room room = {0}, name##_item(a, pass, (Index)i, thread, &room), \
               return_room(&room, pass)) \
  } \
  void GPU_ENTRY(name)(Ctx * c, const Pass *pass, const void *arguments); \
  static void name##_build(Ctx *c, const Pass *pass, const void *arguments) { \
    KERNEL_PHASE(c, pass->sample ? #name " sample" : pass->list ? #name " again" : #name); \
    if (ON_GPU(c)) \
      GPU_ENTRY(name)(c, pass, arguments); \
    else \
      name##_cpu(pass, *(const name##_args *)arguments); \
  } \
  INLINE void name##_body(const name##_args a, const Index i, const Team t, Row *row)

#endif
