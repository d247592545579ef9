#include "core/io/input.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/memory.h"

int input_open(Input *in, Ctx *c, const char *path) {
  in->c = c;
  in->path = path;
  in->at = in->end = in->window = host_alloc(c, WINDOW_BYTES + 1);
  if (!in->window) return c->error.code;
  in->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!in->c_locale || !(in->file = gzopen(path, "rbe"))) return input_fail(in, "cannot open: %s", strerror(errno));
  struct stat status;
  if (!stat(path, &status) && S_ISREG(status.st_mode)) in->file_bytes = status.st_size;
  gzbuffer(in->file, WINDOW_BYTES / 16);
  return 0;
}

void input_close(Input *in) {
  if (in->file) gzclose(in->file);
  if (in->c_locale) freelocale(in->c_locale);
  if (in->window) mem_free(in->c, in->window);
}

int input_fail(const Input *in, const char *format, ...) {
  char cause[sizeof in->c->error.text], line[24] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  if (in->line) snprintf(line, sizeof line, ":%lld", (long long)in->line);
  return fail(in->c, CAIRN_ERROR_FILE, "%s%s: %s%s", in->path, line, cause,
              in->gzip_cut_short ? " (the gzip data is cut short)" : "");
}

static void fill(Input *in) {
  if (in->ended) return;
  size_t kept = (size_t)(in->end - in->at);
  memmove(in->window, in->at, kept);
  int wanted = (int)(WINDOW_BYTES - kept), got = gzread(in->file, in->window + kept, (unsigned)wanted), status;
  const char *why = strerror(errno);
  gzerror(in->file, &status);
  /* A short gzip stream is reported where the parser runs out, which gives it a line. */
  in->gzip_cut_short = status == Z_BUF_ERROR;
  if (got < 0) input_fail(in, "cannot read: %s", status == Z_ERRNO ? why : "the gzip data is damaged");
  in->ended = got < wanted;
  in->at = in->window;
  in->end = in->window + kept + MAX(got, 0);
  in->window[in->end - in->at] = '\n';
  if (in->monitor) in->monitor(in->user, in->file_bytes ? gzoffset(in->file) : gztell(in->file), in->file_bytes);
}

bool input_has(Input *in, size_t bytes) {
  if ((size_t)(in->end - in->at) < bytes) fill(in);
  return (size_t)(in->end - in->at) >= bytes && !failed(in->c);
}

const char *input_whole_lines(Input *in) {
  fill(in);
  if (in->ended) return in->end;
  const char *newline = memrchr(in->at, '\n', (size_t)(in->end - in->at));
  if (!newline) input_fail(in, "the line is longer than %d bytes", WINDOW_BYTES);
  return newline ? newline + 1 : in->at;
}

bool input_has_line(Input *in) {
  if (!memchr(in->at, '\n', (size_t)(in->end - in->at))) input_whole_lines(in);
  return in->at < in->end && !failed(in->c);
}

void input_skip_line(Input *in) {
  const char *newline = memchr(in->at, '\n', (size_t)(in->end - in->at));
  in->at = newline ? newline + 1 : in->end;
  in->line += newline != NULL;
}

int input_finish(Input *in) {
  while (input_has(in, 1)) in->at = in->end;
  return in->gzip_cut_short ? input_fail(in, "the file ends early") : in->c->error.code;
}
