/* Errors and warnings, all in the form "file:line: item: cause". */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/settings.h"

enum { LONGEST_QUOTED = 120, LONGEST_FILE_NAME = 300 };

void config_out_of_memory(Error *error) {
  error_set(error, CAIRN_ERROR_MEMORY, "out of memory while reading the configuration");
}

/* Long names are cut, so that the cause always fits. */
static void write_file_and_line(Writer *out, const char *file, size_t line) {
  if (!file) {
    if (line) writer_add(out, "line %zu: ", line);
    return;
  }
  size_t length = strlen(file), cut = length - MIN(length, LONGEST_FILE_NAME);
  writer_add(out, "%s%s:%zu: ", cut ? "..." : "", file + cut, MAX(line, 1));
}

static void write_item(Writer *out, const char *before, Token item, const char *after) {
  writer_add(out, "%s%.*s%s%s", before, (int)MIN(item.length, LONGEST_QUOTED), item.start,
             item.length > LONGEST_QUOTED ? "..." : "", after);
}

void setting_print(Writer *out, const Setting *setting) {
  if (setting->scope && !is_default_scope(setting->scope)) write_item(out, "", token_of(setting->scope), ":");
  writer_add(out, "%s", setting->key);
  if (setting->opens) write_item(out, "(", token_of(setting->opens), ")");
  write_item(out, "=", token_of(setting->value), "");
}

static void introduce_setting(Writer *out, const Setting *setting) {
  write_file_and_line(out, setting->file, setting->line);
  setting_print(out, setting);
  writer_add(out, ": ");
}

static void introduce_item(Writer *out, const Parser *parser, Token item) {
  write_file_and_line(out, parser->file, parser->line);
  if (item.length) write_item(out, "", item, ": ");
}

static void fail_after(Writer *introduction, Error *error, const char *format, va_list arguments) {
  char cause[sizeof error->text];
  vsnprintf(cause, sizeof cause, format, arguments);
  char *text = writer_take(introduction);
  error_set(error, CAIRN_ERROR_CONFIG, "%s%s", text ? text : "", cause);
  free(text);
}

void setting_fail(Error *error, const Setting *setting, const char *format, ...) {
  Writer introduction = {0};
  if (setting) introduce_setting(&introduction, setting);
  va_list arguments;
  va_start(arguments, format);
  fail_after(&introduction, error, format, arguments);
  va_end(arguments);
}

void parser_fail(Parser *parser, Token item, const char *format, ...) {
  Writer introduction = {0};
  introduce_item(&introduction, parser, item);
  va_list arguments;
  va_start(arguments, format);
  fail_after(&introduction, parser->error, format, arguments);
  va_end(arguments);
}

void setting_warn(Writer *out, const Setting *setting, const char *cause) {
  introduce_setting(out, setting);
  writer_add(out, "%s\n", cause);
}

void parser_warn(Parser *parser, Token item, const char *cause) {
  introduce_item(&parser->config->warnings, parser, item);
  writer_add(&parser->config->warnings, "%s\n", cause);
}
