/* Writing a vector: the ranks send their shares to rank 0 in turn, a batch at a time. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/comm.h"
#include "core/io/system.h"
#include "core/memory.h"

typedef struct {
  Ctx *c;
  const char *path;
  char target[PATH_MAX];         /* the path with its links followed */
  char temporary[PATH_MAX + 48]; /* "" while none exists */
  int descriptor;
  gzFile file;
  locale_t c_locale;
} Output;

static bool check(Output *out, bool success) {
  if (!success) fail(out->c, CAIRN_ERROR_FILE, "%s: cannot write: %s", out->path, strerror(errno));
  return success;
}

static int open_temporary(Output *out, const struct stat *old) {
  if (!realpath(out->path, out->target)) snprintf(out->target, sizeof out->target, "%s", out->path);
  /* Not mkstemp, whose files ignore the umask. */
  snprintf(out->temporary, sizeof out->temporary, "%s.%d-%llx.part", out->target, (int)getpid(),
           (unsigned long long)(wall_seconds() * 1e9));
  int descriptor = open(out->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? old->st_mode & 0777 : 0666);
  if (descriptor < 0) *out->temporary = 0;
  return descriptor;
}

static void output_open(Output *out) {
  struct stat old;
  bool exists = !stat(out->path, &old);
  const char *extension = strrchr(out->path, '.');
  if (!check(out, (out->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)))) return;
  if (exists && !check(out, !access(out->path, W_OK))) return;
  /* A pipe or a device must be written to, not replaced. */
  out->descriptor = exists && !S_ISREG(old.st_mode) ? open(out->path, O_WRONLY | O_CLOEXEC)
                                                    : open_temporary(out, exists ? &old : NULL);
  if (!check(out, out->descriptor >= 0)) return;
  out->file = gzdopen(out->descriptor, extension && !strcmp(extension, ".gz") ? "wb" : "wbT");
  if (!check(out, out->file)) close(out->descriptor);
}

static void output_close(Output *out) {
  if (out->file) {
    if (!failed(out->c) && *out->temporary) check(out, gzflush(out->file, Z_FINISH) == Z_OK && !fsync(out->descriptor));
    check(out, gzclose(out->file) == Z_OK);
  }
  if (*out->temporary && (failed(out->c) || !check(out, !rename(out->temporary, out->target)))) unlink(out->temporary);
  if (out->c_locale) freelocale(out->c_locale);
}

static void print_values(Output *out, const double *values, int64_t count) {
  if (failed(out->c)) return;
  locale_t callers = uselocale(out->c_locale);
  for (int64_t k = 0; k < count && !failed(out->c); k++) check(out, gzprintf(out->file, "%.17g\n", values[k]) > 0);
  uselocale(callers);
}

static void write_shares(Output *out, const Global *starts, const double *values) {
  Ctx *c = out->c;
  SCOPE(scope, c);
  double *buffer = HOST_TEMP(scope, double, c->rank == 0 ? BATCH_WORDS : 0);
  if (agree(c)) return;
  if (c->rank == 0) {
    check(out,
          gzprintf(out->file, "%%%%MatrixMarket matrix array real general\n%lld 1\n", (long long)starts[c->size]) > 0);
    print_values(out, values, starts[1]);
  }
  for (int rank = 1; rank < c->size; rank++) {
    for (int64_t at = 0, rows = starts[rank + 1] - starts[rank]; at < rows; at += BATCH_WORDS) {
      int64_t count = MIN(rows - at, BATCH_WORDS);
      Peers root = {&(Peer){0, at, count}, 1, count}, sender = {&(Peer){rank, 0, count}, 1, count}, none = {0};
      if (c->rank == rank) comm_exchange(c, sizeof *values, root, values, none, NULL);
      if (c->rank != 0) continue;
      comm_exchange(c, sizeof *values, none, NULL, sender, buffer);
      print_values(out, buffer, count);
    }
  }
}

int cairn_vector_write(cairn_context *c, const char *path, int64_t local_rows, const double *values) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  Output out = {.c = c, .path = path};
  if (c->rank == 0 && !path) fail(c, CAIRN_ERROR_ARGUMENT, "the path is NULL");
  Global *starts = vector_starts(c, local_rows, values);
  if (starts) {
    if (c->rank == 0 && path) output_open(&out);
    write_shares(&out, starts, values);
    output_close(&out);
  }
  mem_free(c, starts);
  agree(c);
  return context_leave(c);
}
