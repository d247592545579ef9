/* Rank 0 reads, and deals what it has read to the owners, a batch at a time. Memory grows with what has arrived and
 * never with what a header claims. Rank r owns items starts[r] up to starts[r + 1]. */
#pragma once

#include "core/context.h"

enum { BATCH_WORDS = 1 << 16 };

typedef struct {
  Global row, column;
  double value;
} Entry;

typedef struct Batch {
  struct Batch *next;
  int64_t count;
  Entry entries[]; /* or words */
} Batch;

typedef struct {
  Batch *first, *last;
  int64_t count;
} Pile;

/* Frees the first batch. */
void pile_drop(Ctx *c, Pile *pile);
void pile_free(Ctx *c, Pile *pile);

/* Collective. The starts of shares with these sizes; mem_free it. NULL on all ranks after a failure, like the next. */
Global *starts_of(Ctx *c, int64_t mine);
/* Collective. The starts of nearly equal shares of whole nodes. They are AmgX's: rank r starts at floor(r n / size). */
Global *even_starts(Ctx *c, Global rows, int rows_per_node);
/* Collective. Starts that give rank 0 every item. */
static inline Global *root_starts(Ctx *c) { return starts_of(c, c->rank == 0 ? INT64_MAX : 0); }

/* Gives the next entries, which last until the next call, and their number; 0 at the end or after a failure. */
typedef int64_t EntryReader(void *reader, const Entry **entries);
/* Collective. Adds to `pile` the entries of this rank's rows, in the order read. */
int deal_entries(Ctx *c, const Global *starts, EntryReader *read, void *reader, Pile *pile);

/* Reads the next `count` words: integers or reals of 8 bytes. */
typedef void WordReader(void *reader, int64_t count, void *words);
/* Collective. This rank's run of a sequence of words; mem_free it. NULL on all ranks after a failure. */
void *deal_words(Ctx *c, const Global *starts, WordReader *read, void *reader);
/* Collective. The same from the length of this rank's run. */
void *deal_my_words(Ctx *c, int64_t count, WordReader *read, void *reader);
