#include "core/io/archive.h"

#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/comm.h"
#include "core/io/deal.h"
#include "core/io/output.h"
#include "core/memory.h"

#define FORMAT "cairn-dump"
#define NAME_FORMAT "dump-%04lld"
#define MANIFEST "manifest.json"
#define LINES "ranks.jsonl"
#define ARRAYS "arrays.bin"
enum { VERSION = 1, ALIGNMENT = 8 };

static const char *const type_names[] = {"int32", "int64", "float32", "float64"};

json_t *json_any_text(const char *text) {
  json_t *string = json_string(text);
  char *plain = string ? NULL : strdup(text);
  if (!plain) return string;
  for (char *at = plain; *at; at++)
    if ((unsigned char)*at > 127) *at = '?';
  string = json_string(plain);
  free(plain);
  return string;
}

json_t *json_appended(json_t *list, json_t *item) {
  if (!json_array_append_new(list, item)) return list;
  json_decref(list);
  return NULL;
}

static json_int_t checksum_of(Array array) { return (json_int_t)crc32_z(0, array.items, array_bytes(array)); }
static size_t padding_after(Array array) { return -array_bytes(array) % ALIGNMENT; }

static void check_byte_order(Ctx *c) {
  if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) fail(c, CAIRN_ERROR_UNSUPPORTED, "dumps need a little-endian machine");
}

static const char *join(Ctx *c, char path[PATH_MAX], const char *folder, const char *name) {
  if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
    fail(c, CAIRN_ERROR_FILE, "the path is too long: %s", folder);
  return path;
}

static const char *numbered(Ctx *c, char path[PATH_MAX], const char *folder, long long number) {
  char name[32];
  snprintf(name, sizeof name, NAME_FORMAT, number);
  return join(c, path, folder, name);
}

/* 0 if the folder holds no archive. */
static long long highest_number(const char *folder) {
  long long highest = 0;
  DIR *listing = opendir(folder);
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    const char *digits = strchr(entry->d_name, '-');
    const long long number = digits ? strtoll(digits + 1, NULL, 10) : 0;
    char name[32];
    snprintf(name, sizeof name, NAME_FORMAT, number);
    if (number < INT_MAX && !strcmp(name, entry->d_name)) highest = MAX(highest, number);
  }
  if (listing) closedir(listing);
  return highest;
}

/* ---- Writing ---- */

json_t *cargo_add(Cargo *cargo, Array array) {
  if (!array.items) return json_null();
  assert(cargo->count < (int)LENGTH(cargo->arrays));
  cargo->arrays[cargo->count] = array;
  return cargo->entries[cargo->count++] = json_pack("{s:s,s:I,s:i,s:I}", "type", type_names[array.type], "count",
                                                    (json_int_t)array.count, "offset", 0, "crc32", checksum_of(array));
}

static void cannot_write(Ctx *c, const char *folder) {
  fail(c, CAIRN_ERROR_FILE, "%s: cannot write dumps there: %s", folder, strerror(errno));
}

void archive_prepare(Ctx *c, const char *folder) {
  check_byte_order(c);
  char path[PATH_MAX];
  join(c, path, folder, "");
  for (char *slash = path; !failed(c) && (slash = strchr(slash + 1, '/'));) {
    *slash = 0;
    if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST) cannot_write(c, folder);
    *slash = '/';
  }
  if (access(path, W_OK | X_OK)) cannot_write(c, folder);
}

/* Collective. */
static void write_arrays(Ctx *c, const char *draft, const Cargo *cargo) {
  SCOPE(scope, c);
  int64_t bytes = 0;
  for (int k = 0; k < cargo->count; k++) bytes += array_bytes(cargo->arrays[k]) + padding_after(cargo->arrays[k]);
  const Global *starts = scope_hold(&scope, starts_of(c, bytes));
  char path[PATH_MAX];
  Output out;
  if (!output_open(&out, c, join(c, path, draft, ARRAYS)) && starts) {
    int64_t offset = starts[c->rank];
    for (int k = 0; k < cargo->count; k++) {
      const Array array = cargo->arrays[k];
      json_integer_set(json_object_get(cargo->entries[k], "offset"), offset);
      output_bytes(&out, array.items, array_bytes(array));
      output_bytes(&out, (char[ALIGNMENT]){0}, padding_after(array));
      offset += array_bytes(array) + padding_after(array);
    }
    output_end_section(&out);
  }
  output_close(&out);
}

/* Collective. A rank with a NULL value adds nothing. */
static void write_json(Ctx *c, const char *draft, const char *name, const json_t *value, size_t flags) {
  char path[PATH_MAX], *text = value ? json_dumps(value, flags) : NULL;
  if (value && !text) fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  Output out;
  if (!output_open(&out, c, join(c, path, draft, name))) {
    if (text) output_bytes(&out, text, strlen(text)), output_bytes(&out, "\n", 1);
    output_end_section(&out);
  }
  output_close(&out);
  free(text);
}

/* Some file systems cannot do this, and have no need to. */
static void sync_folder(const char *folder) {
  const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor >= 0) fsync(descriptor), close(descriptor);
}

/* A rename never replaces a folder that has files, so of two writers that want one number, one moves on to the next. */
static void publish(Ctx *c, const char *draft, const char *folder, char path[PATH_MAX]) {
  sync_folder(draft);
  for (long long number = highest_number(folder) + 1;; number++) {
    numbered(c, path, folder, number);
    if (failed(c) || !rename(draft, path)) break;
    if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR) cannot_write(c, folder);
    if (access(draft, F_OK)) cannot_write(c, folder);
  }
  sync_folder(folder);
}

static void discard(Ctx *c, const char *draft) {
  static const char *const names[] = {ARRAYS, LINES, MANIFEST};
  char path[PATH_MAX];
  for (size_t k = 0; k < LENGTH(names); k++) unlink(join(c, path, draft, names[k]));
  rmdir(draft);
}

/* Not mkdtemp, whose folders ignore the umask. */
static bool start_draft(Ctx *c, const char *folder, char draft[PATH_MAX]) {
  archive_prepare(c, folder);
  char name[64];
  snprintf(name, sizeof name, ".partial-%d-%llx", (int)getpid(), (unsigned long long)(wall_seconds() * 1e9));
  join(c, draft, folder, name);
  if (!failed(c) && mkdir(draft, 0777)) cannot_write(c, folder);
  return !failed(c);
}

int archive_write(Ctx *c, const char *folder, json_t *manifest, const json_t *line, const Cargo *cargo,
                  char path[PATH_MAX]) {
  json_t *head = json_pack("{s:s,s:i,s:i}", "format", FORMAT, "version", VERSION, "ranks", c->size);
  if (!line || json_object_update(head, manifest)) fail(c, CAIRN_ERROR_MEMORY, "out of host memory");
  char draft[PATH_MAX] = "";
  const bool drafted = !agree(c) && !c->rank && start_draft(c, folder, draft);
  if (!agree(c)) write_arrays(c, draft, cargo);
  if (!agree(c)) write_json(c, draft, LINES, line, JSON_COMPACT);
  if (!agree(c)) write_json(c, draft, MANIFEST, c->rank ? NULL : head, JSON_INDENT(2));
  json_decref(head);
  if (drafted && !failed(c)) publish(c, draft, folder, path);
  if (drafted && failed(c)) discard(c, draft);
  return comm_broadcast(c, path, PATH_MAX, 0);
}

/* ---- Reading ---- */

void archive_fail(Ctx *c, const Archive *archive, const char *format, ...) {
  char cause[sizeof c->error.text];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  fail(c, CAIRN_ERROR_FILE, "%s: the dump is damaged: %s", archive->path, cause);
}

bool archive_unpack(Ctx *c, const Archive *archive, json_t *value, const char *format, ...) {
  json_error_t error;
  va_list arguments;
  va_start(arguments, format);
  if (json_vunpack_ex(value, &error, 0, format, arguments)) archive_fail(c, archive, "%s", error.text);
  va_end(arguments);
  return !failed(c);
}

static FILE *open_member(Ctx *c, const Archive *archive, const char *name) {
  char path[PATH_MAX];
  FILE *file = failed(c) ? NULL : fopen(join(c, path, archive->path, name), "rbe");
  if (!file && !failed(c)) fail(c, CAIRN_ERROR_FILE, "%s: rank %d cannot open it: %s", path, c->rank, strerror(errno));
  return file;
}

/* Returns the first `count` values of a file, as a list. */
static json_t *read_json(Ctx *c, const Archive *archive, const char *name, int count) {
  FILE *file = open_member(c, archive, name);
  json_t *list = json_array();
  for (int k = 0; file && k < count && !failed(c); k++) {
    json_error_t error = {.text = "out of memory"};
    if (!(list = json_appended(list, json_loadf(file, JSON_DISABLE_EOF_CHECK, &error))))
      archive_fail(c, archive, "%s: %s", name, error.text);
  }
  if (file) fclose(file);
  return list;
}

/* Returns the number of ranks. */
static int read_manifest(Ctx *c, Archive *archive) {
  json_t *list = read_json(c, archive, MANIFEST, 1);
  archive->manifest = json_incref(json_array_get(list, 0));
  json_decref(list);
  const char *format = json_string_value(json_object_get(archive->manifest, "format"));
  if (!format || strcmp(format, FORMAT) != 0) fail(c, CAIRN_ERROR_FILE, "%s is not a dump of Cairn's", archive->path);
  int version = 0, ranks = 0;
  if (archive_unpack(c, archive, archive->manifest, "{s:i}", "version", &version) && version > VERSION)
    fail(c, CAIRN_ERROR_UNSUPPORTED, "%s has format version %d, and this Cairn reads up to version %d; use a newer one",
         archive->path, version, VERSION);
  if (archive_unpack(c, archive, archive->manifest, "{s:i}", "ranks", &ranks) && (ranks < 1 || version < 1))
    archive_fail(c, archive, "it has version %d and %d ranks", version, ranks);
  return ranks;
}

static void map_arrays(Ctx *c, Archive *archive) {
  FILE *file = open_member(c, archive, ARRAYS);
  if (!file) return;
  struct stat status;
  void *bytes = fstat(fileno(file), &status) ? MAP_FAILED
                                             : mmap(NULL, status.st_size + 1, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (bytes == MAP_FAILED)
    fail(c, CAIRN_ERROR_FILE, "%s/" ARRAYS ": cannot read: %s", archive->path, strerror(errno));
  else
    archive->bytes = bytes, archive->size = status.st_size;
  fclose(file);
}

static void locate(Ctx *c, const char *given, char path[PATH_MAX]) {
  if (access(given, R_OK)) fail(c, CAIRN_ERROR_FILE, "%s: cannot open: %s", given, strerror(errno));
  const long long newest = highest_number(given);
  if (!access(join(c, path, given, MANIFEST), F_OK))
    snprintf(path, PATH_MAX, "%s", given);
  else if (newest)
    numbered(c, path, given, newest);
  else
    fail(c, CAIRN_ERROR_FILE, "%s is neither a dump nor a folder that holds one", given);
}

int archive_open(Ctx *c, Archive *archive, const char *path) {
  *archive = (Archive){0};
  check_byte_order(c);
  if (!c->rank && !path) fail(c, CAIRN_ERROR_ARGUMENT, "the path is NULL");
  if (!c->rank && path) locate(c, path, archive->path);
  if (comm_broadcast(c, archive->path, sizeof archive->path, 0)) return c->error.code;
  archive->lines = read_json(c, archive, LINES, read_manifest(c, archive));
  map_arrays(c, archive);
  return agree(c);
}

void archive_close(Archive *archive) {
  json_decref(archive->manifest);
  json_decref(archive->lines);
  if (archive->bytes) munmap((void *)archive->bytes, archive->size + 1);
}

Array archive_array(Ctx *c, const Archive *archive, json_t *object, const char *name, bool of_reals) {
  json_t *entry = json_object_get(object, name);
  const char *type;
  json_int_t count, offset, checksum;
  if (!entry || json_is_null(entry) ||
      !archive_unpack(c, archive, entry, "{s:s,s:I,s:I,s:I}", "type", &type, "count", &count, "offset", &offset,
                      "crc32", &checksum))
    return (Array){0};
  Array array = {of_reals ? FLOAT32_ITEMS : INT32_ITEMS, count};
  if (strcmp(type, type_names[array.type]) != 0) array.type++;
  if (strcmp(type, type_names[array.type]) != 0)
    archive_fail(c, archive, "array '%s' cannot have type %s", name, type);
  else if (count < 0 || offset < 0 || offset % ALIGNMENT || offset > archive->size ||
           count > (archive->size - offset) / (int64_t)item_bytes(array.type))
    archive_fail(c, archive, "array '%s' does not lie within " ARRAYS, name);
  else if (array.items = archive->bytes + offset, checksum_of(array) != checksum)
    archive_fail(c, archive, "array '%s' at byte %lld fails its checksum", name, offset);
  return failed(c) ? (Array){0} : array;
}
