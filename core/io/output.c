#include "core/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/comm.h"
#include "core/memory.h"

enum { BUFFER_BYTES = 1 << 20, LONGEST_TEXT = 256 };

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

static void open_file(Output *out) {
  struct stat old;
  bool exists = !stat(out->path, &old);
  const char *extension = strrchr(out->path, '.');
  if (exists && !check(out, !access(out->path, W_OK))) return;
  /* A pipe or a device must be written to, not replaced. */
  out->descriptor = exists && !S_ISREG(old.st_mode) ? open(out->path, O_WRONLY | O_CLOEXEC)
                                                    : open_temporary(out, exists ? &old : NULL);
  if (!check(out, out->descriptor >= 0)) return;
  out->file = gzdopen(out->descriptor, extension && !strcmp(extension, ".gz") ? "wb" : "wbT");
  if (!check(out, out->file)) close(out->descriptor);
}

int output_open(Output *out, Ctx *c, const char *path) {
  *out = (Output){.c = c, .path = path, .buffer = host_alloc(c, BUFFER_BYTES)};
  if (c->rank == 0 && !path) fail(c, CAIRN_ERROR_ARGUMENT, "the path is NULL");
  if ((out->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0))) out->callers_locale = uselocale(out->c_locale);
  if (!out->c_locale) fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  if (!agree(c) && c->rank == 0 && path) open_file(out);
  return agree(c);
}

int output_close(Output *out) {
  Ctx *c = out->c;
  agree(c);
  if (out->file) {
    if (!failed(c) && *out->temporary) check(out, gzflush(out->file, Z_FINISH) == Z_OK && !fsync(out->descriptor));
    check(out, gzclose(out->file) == Z_OK);
  }
  if (*out->temporary && (failed(c) || !check(out, !rename(out->temporary, out->target)))) unlink(out->temporary);
  if (out->c_locale) uselocale(out->callers_locale), freelocale(out->c_locale);
  mem_free(c, out->buffer);
  return agree(c);
}

/* Between rank 0 and another rank, which both call it. */
static void pass(Ctx *c, int sender, void *bytes, int64_t count) {
  Peers other = {&(Peer){c->rank ? 0 : sender, 0, count}, 1, count}, none = {0};
  if (count) comm_exchange(c, 1, c->rank ? other : none, bytes, c->rank ? none : other, bytes);
}

/* Takes a sender's buffer a step towards the file. Returns its length, which is 0 when the sender's section ends. */
static int64_t forward(Output *out, int sender) {
  Ctx *c = out->c;
  int64_t count = out->used;
  if (sender) pass(c, sender, &count, sizeof count), pass(c, sender, out->buffer, count);
  if (c->rank == 0 && count && !failed(c)) check(out, gzwrite(out->file, out->buffer, (unsigned)count) > 0);
  out->used = 0;
  return count;
}

void output_bytes(Output *out, const void *bytes, size_t count) {
  for (size_t done = 0, piece; done < count; done += piece) {
    if (out->used == BUFFER_BYTES) forward(out, out->c->rank);
    piece = MIN(count - done, (size_t)(BUFFER_BYTES - out->used));
    memcpy(out->buffer + out->used, (const char *)bytes + done, piece);
    out->used += (int64_t)piece;
  }
}

void output_text(Output *out, const char *format, ...) {
  char text[LONGEST_TEXT];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  output_bytes(out, text, strlen(text));
}

void output_end_section(Output *out) {
  Ctx *c = out->c;
  for (int sender = c->rank; sender < (c->rank ? c->rank + 1 : c->size); sender++)
    while (forward(out, sender)) continue;
}
