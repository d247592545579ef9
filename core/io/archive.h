/* The container of a dump, as docs/dump-format.md defines it: a numbered folder that holds a manifest, a line of JSON
 * for each rank, and the arrays that those lines point to. */
#pragma once

#include <jansson.h>
#include <limits.h>

#include "core/context.h"

typedef enum { INT32_ITEMS, INT64_ITEMS, FLOAT32_ITEMS, FLOAT64_ITEMS } ItemType;

/* In host memory. It is absent if `items` is NULL. */
typedef struct {
  ItemType type;
  int64_t count;
  const void *items;
} Array;

static inline size_t item_bytes(ItemType type) { return type == INT32_ITEMS || type == FLOAT32_ITEMS ? 4 : 8; }
static inline size_t array_bytes(Array array) { return item_bytes(array.type) * (size_t)array.count; }
static inline int64_t integer_at(Array array, int64_t k) {
  return array.type == INT32_ITEMS ? ((const int32_t *)array.items)[k] : ((const int64_t *)array.items)[k];
}
static inline double real_at(Array array, int64_t k) {
  return array.type == FLOAT32_ITEMS ? ((const float *)array.items)[k] : ((const double *)array.items)[k];
}

/* The arrays that a rank will write. Start it zeroed. */
typedef struct {
  int count;
  Array arrays[16];
  json_t *entries[16];
} Cargo;

/* Returns the array's entry for the rank's line, which archive_write completes; JSON's null for an absent one. */
json_t *cargo_add(Cargo *cargo, Array array);
/* Makes the folder that archives go into, with its parents, and checks that it takes files. */
void archive_prepare(Ctx *c, const char *folder);
/* Collective. Writes under the next free number, whole or not at all, and gives all ranks the path. Only rank 0's
 * folder and manifest count. A NULL manifest or line means that memory ran out. */
int archive_write(Ctx *c, const char *folder, json_t *manifest, const json_t *line, const Cargo *cargo,
                  char path[PATH_MAX]);

typedef struct {
  char path[PATH_MAX];
  json_t *manifest, *lines;
  const char *bytes; /* mapped */
  int64_t size;
} Archive;

/* Collective. Opens an archive, or the newest in a folder of them, on every rank. Close it after a failure too. */
int archive_open(Ctx *c, Archive *archive, const char *path);
void archive_close(Archive *archive);
/* Records that the archive is damaged. */
void archive_fail(Ctx *c, const Archive *archive, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Like json_unpack; what does not fit is damage. Returns whether no error is recorded. */
bool archive_unpack(Ctx *c, const Archive *archive, json_t *value, const char *format, ...);
/* The array that an object's member points to, with its checksum verified. It is absent after a failure. */
Array archive_array(Ctx *c, const Archive *archive, json_t *object, const char *name, bool of_reals);

/* A JSON string, with '?' for each byte outside ASCII if the text is not UTF-8. */
json_t *json_any_text(const char *text);
/* Appends the item, and gives the list; NULL if either is NULL or memory ran out. It takes over both. */
json_t *json_appended(json_t *list, json_t *item);
