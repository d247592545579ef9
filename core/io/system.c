/* The public calls that read. */
#include "core/io/system.h"

#include <string.h>

#include "core/comm.h"
#include "core/memory.h"

const char *const field_names[] = {"real", "integer", "pattern", "complex"};
const char *const symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian"};

typedef enum { FORMAT_MARKET, FORMAT_PETSC, FORMAT_GALLERY } Format;
static const char *const format_names[] = {"matrix-market", "petsc-binary", "gallery"};
static const char gallery_prefix[] = "gallery:";

int system_share_rows(System *s) {
  Ctx *c = s->c;
  Facts *facts = &s->facts;
  if (!facts->unknowns_per_node) facts->unknowns_per_node = facts->block_size;
  if (c->rank == 0 && !failed(c) && facts->rows % facts->unknowns_per_node)
    fail(c, CAIRN_ERROR_ARGUMENT, "%s: %lld rows do not divide into nodes of %d unknowns", s->source,
         (long long)facts->rows, facts->unknowns_per_node);
  if (!comm_broadcast(c, facts, sizeof *facts, 0)) s->starts = even_starts(c, facts->rows, facts->unknowns_per_node);
  return c->error.code;
}

void system_list_vector(System *s, int64_t length, double sum) {
  if (s->facts.vector_count < LISTED_VECTORS)
    s->facts.vectors[s->facts.vector_count++] = (cairn_stored_vector){length, sum};
}

/* Collective. Opens the file on rank 0. */
static Format open_file(Ctx *c, Input *in, const char *path) {
  if (c->rank == 0 && !path) fail(c, CAIRN_ERROR_ARGUMENT, "the path is NULL");
  bool petsc = c->rank == 0 && !failed(c) && !input_open(in, c, path) && petsc_recognise(in);
  return max_over_ranks(c, petsc) ? FORMAT_PETSC : FORMAT_MARKET;
}

static void show(System *s, Format format) {
  const Facts *facts = &s->facts;
  s->shown = (cairn_system){.A = {.rows = system_local_rows(s) / s->entry_side,
                                  .offsets64 = s->offsets,
                                  .columns64 = s->columns,
                                  .block_size = s->entry_side,
                                  .unknowns_per_node = facts->unknowns_per_node / s->entry_side},
                            .first_row = s->starts[s->c->rank],
                            .local_rows = system_local_rows(s),
                            .rows = facts->rows,
                            .columns = facts->columns,
                            .entries = facts->entries,
                            .sum = facts->sum,
                            .imaginary_sum = facts->imaginary_sum,
                            .block_size = facts->block_size,
                            .format = format_names[format],
                            .field = field_names[facts->field],
                            .symmetry = symmetry_names[facts->symmetry],
                            .vectors = facts->vectors,
                            .vector_count = facts->vector_count};
  if (facts->field == FIELD_COMPLEX) return;
  s->shown.A.values = s->values;
  s->shown.rhs = s->rhs;
  s->shown.guess = s->guess;
}

static int load(System *s, const char *source, cairn_system_options options) {
  Ctx *c = s->c;
  s->source = source;
  s->entry_side = s->facts.block_size = 1;
  s->facts.unknowns_per_node = options.unknowns_per_node;
  bool gallery = c->rank == 0 && source && !strncmp(source, gallery_prefix, strlen(gallery_prefix));
  Input in = {.monitor = options.monitor, .user = options.user};
  Format format = max_over_ranks(c, gallery) ? FORMAT_GALLERY : open_file(c, &in, source);
  if (!failed(c)) {
    switch (format) {
      case FORMAT_MARKET: market_load(s, &in); break;
      case FORMAT_PETSC: petsc_load(s, &in); break;
      case FORMAT_GALLERY: gallery_load(s, gallery ? source + strlen(gallery_prefix) : NULL); break;
    }
  }
  input_close(&in);
  if (!comm_broadcast(c, &s->facts, sizeof s->facts, 0)) show(s, format);
  return c->error.code;
}

static void system_free(Ctx *c, System *s) {
  if (!s) return;
  void *owned[] = {s->starts, s->offsets, s->columns, s->values, s->rhs, s->guess, s};
  for (size_t k = 0; k < LENGTH(owned); k++) mem_free(c, owned[k]);
}

int cairn_system_load(cairn_system **system, cairn_context *c, const char *source,
                      const cairn_system_options *options) {
  if (system) *system = NULL;
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  cairn_system_options chosen = options ? *options : (cairn_system_options){0};
  if (!system) fail(c, CAIRN_ERROR_ARGUMENT, "the place for the system is NULL");
  if (chosen.unknowns_per_node < 0) fail(c, CAIRN_ERROR_ARGUMENT, "unknowns_per_node is negative");
  System *s = HOST_NEW(c, System, 1);
  if (s) s->c = c;
  if (!agree(c) && s && system && !load(s, source, chosen)) {
    c->references++;
    *system = &s->shown;
  } else {
    system_free(c, s);
  }
  return context_leave(c);
}

void cairn_system_free(cairn_system *system) {
  if (!system) return;
  System *s = (System *)system;
  Ctx *c = s->c;
  system_free(c, s);
  cairn_context_release(c);
}

static void read_vector(Ctx *c, Input *in, Format format, const Global *starts, double *values) {
  Global first = starts[c->rank], count = starts[c->rank + 1] - first;
  if (format == FORMAT_PETSC) {
    double *dealt = petsc_read_vector(c, in, starts);
    if (!agree(c) && count) memcpy(values, dealt, sizeof *values * count);
    mem_free(c, dealt);
    return;
  }
  Pile pile = {0};
  if (!market_read_vector(c, in, starts, &pile) && count) {
    memset(values, 0, sizeof *values * count);
    for (const Batch *batch = pile.first; batch; batch = batch->next) {
      for (const Entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        double *value = &values[entry->row - first];
        *value = *value != 0 ? *value + entry->value : entry->value; /* adding to 0 would lose the sign of -0 */
      }
    }
  }
  pile_free(c, &pile);
}

Global *vector_starts(Ctx *c, int64_t local_rows, const double *values) {
  if (local_rows < 0) fail(c, CAIRN_ERROR_ARGUMENT, "rank %d has %lld rows", c->rank, (long long)local_rows);
  if (local_rows > 0 && !values) fail(c, CAIRN_ERROR_ARGUMENT, "the values are NULL on rank %d", c->rank);
  return starts_of(c, local_rows);
}

int cairn_vector_read(cairn_context *c, const char *path, int64_t local_rows, double *values) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  Input in = {0};
  Global *starts = vector_starts(c, local_rows, values);
  Format format = open_file(c, &in, path);
  if (!failed(c)) read_vector(c, &in, format, starts, values);
  input_close(&in);
  mem_free(c, starts);
  return context_leave(c);
}
