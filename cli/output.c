/* Text, JSON, errors and progress. */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/cli.h"

static void wipe_progress(App *app) {
  if (app->progress_showing) fputs("\r\033[K", stderr);
  app->progress_showing = false;
}

void show_progress(App *app, bool at_once, const char *format, ...) {
  if (app->rank != 0 || !app->on_terminal) return;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
  if (!at_once && now < app->progress_time + 0.1) return;
  app->progress_time = now;
  fflush(stdout);
  wipe_progress(app);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  app->progress_showing = true;
}

static void say_list(App *app, const char *format, va_list arguments) {
  if (app->rank != 0 || app->arguments.json) return;
  wipe_progress(app);
  vprintf(format, arguments);
}

void say(App *app, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say_list(app, format, arguments);
  va_end(arguments);
}

void say_line(App *app, const char *label, const char *format, ...) {
  say(app, "%-10s", label);
  va_list arguments;
  va_start(arguments, format);
  say_list(app, format, arguments);
  va_end(arguments);
  say(app, "\n");
}

void print_for_solver(void *user, const char *text) {
  App *app = user;
  wipe_progress(app);
  fputs(text, app->arguments.json ? stderr : stdout);
}

void put(App *app, const char *key, json_t *value) { json_object_set_new(app->report, key, value); }

int complain(App *app, const char *format, ...) {
  if (*app->error) return EXIT_ERROR;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(app->error, sizeof app->error, format, arguments);
  va_end(arguments);
  return EXIT_ERROR;
}

int finish_output(App *app, int status) {
  if (app->rank != 0) return status;
  wipe_progress(app);
  if (status == EXIT_ERROR) {
    put(app, "status", json_string("error"));
    put(app, "error", json_text(app->error));
  }
  if (app->arguments.json) {
    json_dumpf(app->report, stdout, JSON_INDENT(2));
    putchar('\n');
  }
  if (fflush(stdout) || ferror(stdout)) status = complain(app, "cannot write standard output: %s", strerror(errno));
  if (status == EXIT_ERROR) fprintf(stderr, "cairn: %s\n", app->error);
  return status;
}

json_t *json_finite(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_index(int index) { return index < 0 ? json_null() : json_integer(index); }

/* The bytes of the character that starts the text, or 0 if it is not UTF-8. Jansson is the judge. */
static size_t character_bytes(const char *text) {
  for (size_t bytes = 1; bytes <= 4 && text[bytes - 1]; bytes++) {
    json_t *character = json_stringn(text, bytes);
    if (!character) continue;
    json_decref(character);
    return bytes;
  }
  return 0;
}

json_t *json_text(const char *text) {
  char *clean = malloc(3 * strlen(text) + 1), *end = clean;
  if (!clean) return NULL;
  while (*text) {
    size_t bytes = character_bytes(text);
    end = bytes ? mempcpy(end, text, bytes) : stpcpy(end, "\xEF\xBF\xBD");
    text += bytes ? bytes : 1;
  }
  json_t *string = json_stringn(clean, (size_t)(end - clean));
  free(clean);
  return string;
}

Text with_commas(int64_t number) {
  char digits[24];
  Text grouped = {""};
  int count = snprintf(digits, sizeof digits, "%lld", (long long)number), length = 0;
  for (int k = 0; k < count; k++) {
    if (k && (count - k) % 3 == 0) grouped.text[length++] = ',';
    grouped.text[length++] = digits[k];
  }
  return grouped;
}

/* Each unit is a thousand times the one before. */
static Text in_units(double amount, const char *const *units) {
  for (; amount >= 999.5 && units[1]; units++) amount /= 1000;
  Text scaled;
  snprintf(scaled.text, sizeof scaled.text, amount < 999.5 ? "%.3g %s" : "%.0f %s", amount, *units);
  return scaled;
}

Text in_time_units(double seconds) { return in_units(seconds * 1e6, (const char *[]){"us", "ms", "s", NULL}); }
Text in_byte_units(double bytes) { return in_units(bytes, (const char *[]){"B", "kB", "MB", "GB", "TB", NULL}); }
