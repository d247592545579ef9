/* Sizes the passes of a row builder. No choice made here shows in the result. */
#include "core/row_builder.h"

enum { SAMPLE_ROWS = 2048, SAMPLE_CAPACITY = 1024, FEW_ROWS = 8192, SLOTS_PER_LANE = 16 };

static Index power_of_two_from(double least) {
  Index power = 8;
  while (power < least && power < 1 << 30) power *= 2;
  return power;
}

static void run_pass(Ctx *c, Pass pass, RowBuilder *builder, const void *arguments) {
  if (!pass.count) return;
  SCOPE(scope, c);
  if (!c->gpu) {
    pass.table_count = threads_for(c, (Offset)pass.count * 32);
    pass.capacity = MAX(pass.capacity, SAMPLE_CAPACITY);
    pass.seen = TEMP_ZEROS(scope, Index, (Offset)pass.table_count * pass.columns);
    pass.sums = TEMP_ZEROS(scope, double, (Offset)pass.table_count *pass.columns);
  } else if (pass.capacity > LARGEST_SHARED_TABLE) {
    const Offset most_slots = 1 << 24;
    pass.table_count = (int)MIN(pass.count, MAX(1, most_slots / pass.capacity));
  }
  if (pass.table_count) pass.tables = TEMP(scope, char, (size_t)pass.table_count *pass.capacity *SLOT_BYTES);
  if (!failed(c)) builder(c, &pass, arguments);
}

/* Runs a sample of the rows, to choose the size of the accumulators and the room for the result. */
static void estimate(Ctx *c, Pass *pass, RowBuilder *builder, const void *arguments) {
  if (pass->count <= FEW_ROWS) {
    pass->capacity = MIN(power_of_two_from(1.5 * pass->columns), SAMPLE_CAPACITY);
    pass->room = (Offset)pass->count * MIN(pass->columns, 128);
    return;
  }
  SCOPE(scope, c);
  Pass trial = *pass;
  trial.step = (pass->count / SAMPLE_ROWS - 1) | 1; /* odd, so as not to keep in step with a grid */
  while (trial.step % 3 == 0 || trial.step % 5 == 0) trial.step -= 2;
  trial.count = MIN(pass->count / trial.step, GPU_MAILBOX_BYTES / 2 / (Index)sizeof(Index));
  trial.capacity = SAMPLE_CAPACITY;
  trial.sample = TEMP(scope, Index, 2 * trial.count);
  run_pass(c, trial, builder, arguments);
  const Index *sample = scope_download(&scope, trial.sample, sizeof(Index) * 2 * trial.count);
  if (!sample) return;
  double distinct = 0, entries = 0, busy = 1;
  for (Index k = 0; k < trial.count; k++)
    distinct += sample[2 * k], entries += sample[2 * k + 1], busy += sample[2 * k] > 0;
  /* Lanes wait for the longest chain of probes, so tables are kept less than half full. */
  for (pass->capacity = power_of_two_from(2.5 * distinct / busy);; pass->capacity *= 2) {
    Index too_long = 0;
    for (Index k = 0; k < trial.count; k++) too_long += sample[2 * k] > pass->capacity;
    if (too_long <= trial.count / 200) break;
  }
  pass->room = (Offset)((1.12 * entries / trial.count + 0.1) * pass->count);
}

static int choose_width(const Recipe *recipe, const Pass *pass) {
  const Offset busy_threads = 1 << 17;
  int width = pass->capacity > 8 ? 2 : 1;
  while (width < MAX_TEAM && (width * SLOTS_PER_LANE < pass->capacity || 2 * width <= recipe->natural_width ||
                              (Offset)pass->count * width < busy_threads))
    width *= 2;
  return width;
}

/* Runs every row, and then those that overflowed, until none does. */
static void build(Ctx *c, Pass pass, RowBuilder *builder, const void *arguments, int64_t *counted) {
  SCOPE(scope, c);
  Index *lists[2] = {TEMP(scope, Index, pass.count), NULL};
  mem_fill(c, pass.counters, 0, sizeof *counted * BUILD_COUNTERS);
  for (int round = 0;; round++) {
    pass.overflowed = lists[round % 2];
    run_pass(c, pass, builder, arguments);
    mem_read(c, counted, pass.counters, sizeof *counted * BUILD_COUNTERS);
    if (!counted[OVERFLOWS]) return;
    if (pass.capacity > MAX_ROW_LENGTH)
      fail(c, CAIRN_ERROR_LIMIT, "a row of a product would have 2^28 entries or more");
    if (!round) lists[1] = TEMP(scope, Index, counted[OVERFLOWS]);
    pass.list = pass.overflowed, pass.count = (Index)counted[OVERFLOWS];
    pass.capacity = MAX(pass.capacity, 64) * 4, pass.width = MAX_TEAM;
    mem_fill(c, &pass.counters[OVERFLOWS], 0, sizeof *counted);
  }
}

/* Threads on the CPU leave part of each batch unused. */
static Offset room_for(const Ctx *c, const Pass *pass) {
  if (pass->stride) return (Offset)pass->count * pass->stride;
  return c->gpu ? pass->room
                : pass->room + pass->room / 8 + 4 * (Offset)ROOM_BATCH * threads_for(c, (Offset)pass->count * 32);
}

Mat *mat_build(const Recipe *recipe, RowBuilder *builder, const void *arguments) {
  Ctx *c = recipe->rows->c;
  SCOPE(scope, c);
  const Numbering columns = recipe->columns->numbering;
  Pass pass = {recipe->rows->n,
               1,
               .width = MAX_TEAM,
               .lower = columns.lower,
               .columns = columns.n + recipe->columns->ghosts,
               .stride = recipe->most_entries,
               .sorted = recipe->sorted,
               .counters = TEMP_ZEROS(scope, uint64_t, BUILD_COUNTERS)};
  estimate(c, &pass, builder, arguments);
  pass.width = choose_width(recipe, &pass);
  int64_t counted[BUILD_COUNTERS];
  HELD Mat *C = NULL;
  do { /* again only if the estimate was too low; the first run has then counted the entries */
    pass.room = room_for(c, &pass);
    mat_release_at(&C);
    if (!(C = mat_create(recipe->rows, recipe->columns, recipe->pattern ? PATTERN : SCALAR, pass.room))) return NULL;
    pass.out = C->csr;
    build(c, pass, builder, arguments, counted);
    pass.room = counted[RESERVED];
  } while (!pass.stride && counted[RESERVED] > C->extent);
  C->entries = counted[RESERVED] - counted[WASTED];
  C->longest = pass.stride ? pass.stride : (Index)counted[LONGEST_BUILT];
  return recipe->sorted && C->longest > LONGEST_SORTED_IN_PLACE ? mat_sorted(c, C) : mat_if_sound(c, C);
}
