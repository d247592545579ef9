/* Runs of binary numbers, as PETSc's and AmgX's files hold them. Not collective, unless marked. */
#pragma once

#include "core/io/system.h"

typedef struct {
  Input *in;
  bool big_endian;
  size_t integer_bytes;
  const char *part;     /* being read, for messages */
  int64_t done, length; /* items of that part */
  int64_t largest;      /* integer allowed in it */
  int64_t last_offset;  /* that binary_read_differences has seen */
  double sum;           /* of its reals */
} BinaryReader;

/* The next integer of 4 or 8 bytes, or 0 at the end. */
int64_t binary_peek(Input *in, size_t bytes, bool big_endian);
int64_t binary_take(BinaryReader *r, size_t bytes);
void binary_begin(BinaryReader *r, const char *part, int64_t length, int64_t largest);

WordReader binary_read_integers;
/* Reads ascending offsets, and gives the steps between them. */
WordReader binary_read_differences;
/* With NULL for `words` it only sums them. */
WordReader binary_read_reals;

/* Collective. Reads the part that has begun, with `read_lengths`, and then the columns and values of this many entries,
 * which only rank 0 need know. */
int binary_read_rows(System *s, BinaryReader *r, WordReader *read_lengths, int64_t entries);
