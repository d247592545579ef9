/* A file that all ranks add to, section by section. Within a section their bytes follow in rank order; rank 0 writes
 * them as they come, a buffer at a time. */
#pragma once

#include <limits.h>
#include <locale.h>
#include <zlib.h>

#include "core/context.h"

typedef struct {
  Ctx *c;
  const char *path;
  char target[PATH_MAX];         /* the path with its links followed */
  char temporary[PATH_MAX + 48]; /* "" while none exists */
  int descriptor;
  gzFile file;
  locale_t c_locale, callers_locale;
  char *buffer;
  int64_t used;
} Output;

/* Collective. Close it after a failure too. */
int output_open(Output *out, Ctx *c, const char *path);
/* Collective. The file takes its name only if no rank has failed. */
int output_close(Output *out);

void output_bytes(Output *out, const void *bytes, size_t count);
/* For short pieces, such as a line. */
void output_text(Output *out, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Collective. */
void output_end_section(Output *out);
