/* A window on a plain or gzip file, which is read once from start to end. Not collective. */
#pragma once

#include <locale.h>
#include <zlib.h>

#include "cairn_io.h"
#include "core/context.h"

enum { WINDOW_BYTES = 1 << 20 }; /* also the longest line */

typedef struct {
  Ctx *c;
  const char *path;
  gzFile file;
  char *window;
  const char *at, *end; /* the unread bytes; a newline stands at `end` */
  bool ended;           /* the file has nothing past `end` */
  bool gzip_cut_short;
  int64_t line; /* of `at`; 0 in a binary file */
  int64_t file_bytes;
  locale_t c_locale;
  cairn_read_monitor *monitor;
  void *user;
} Input;

int input_open(Input *in, Ctx *c, const char *path);
/* Takes a zeroed Input. */
void input_close(Input *in);

/* Records an error that starts with the path and line. */
int input_fail(const Input *in, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Whether the window holds this many unread bytes, after reading more if it must. */
bool input_has(Input *in, size_t bytes);
/* Whether there is another line. If so, the window holds all of it. */
bool input_has_line(Input *in);
/* Fills the window, and returns the end of its last whole line. */
const char *input_whole_lines(Input *in);
void input_skip_line(Input *in);
/* Reads to the end, which is where gzip keeps its checksum. */
int input_finish(Input *in);
