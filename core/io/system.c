/* Loading a system, whatever its source. */
#include "core/io/system.h"

#include <string.h>

#include "core/comm.h"
#include "core/memory.h"

const char *const field_names[] = {"real", "integer", "pattern", "complex"};
const char *const symmetry_names[] = {"general", "symmetric", "skew-symmetric", "hermitian"};

static const char *const format_names[] = {"matrix-market", "petsc-binary", "amgx-binary", "gallery"};
static const char gallery_prefix[] = "gallery:";

int system_share_rows(System *s) {
  Ctx *c = s->c;
  Facts *facts = &s->facts;
  if (!facts->unknowns_per_node) {
    Global ratio =
        s->coordinate_rows > 0 && facts->rows % s->coordinate_rows == 0 ? facts->rows / s->coordinate_rows : 0;
    facts->unknowns_per_node = facts->block_size == 1 && (ratio == 2 || ratio == 3) ? (int)ratio : facts->block_size;
  }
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

int system_open(Ctx *c, Input *in, const char *path) {
  if (c->rank == 0 && !path) fail(c, CAIRN_ERROR_ARGUMENT, "the path is NULL");
  if (c->rank == 0 && !failed(c)) input_open(in, c, path);
  return agree(c);
}

/* Collective. */
static Format open_source(Ctx *c, Input *in, const char *source) {
  if (max_over_ranks(c, c->rank == 0 && source && !strncmp(source, gallery_prefix, strlen(gallery_prefix))))
    return FORMAT_GALLERY;
  bool open = !system_open(c, in, source) && c->rank == 0;
  return (Format)max_over_ranks(c, !open                       ? FORMAT_MARKET
                                   : petsc_recognise(in)       ? FORMAT_PETSC
                                   : amgx_binary_recognise(in) ? FORMAT_AMGX
                                                               : FORMAT_MARKET);
}

void system_show(System *s) {
  const Facts *facts = &s->facts;
  s->shown =
      (cairn_system){.A = {.rows = system_local_rows(s) / s->entry_side,
                           .offsets64 = s->rows.offsets,
                           .columns64 = s->rows.columns,
                           .block_size = s->entry_side,
                           .unknowns_per_node = facts->unknowns_per_node / s->entry_side,
                           .partition = s->entry_side == facts->unknowns_per_node ? s->node_owners : s->row_owners},
                     .first_row = s->node_owners ? -1 : s->starts[s->c->rank],
                     .coordinates = s->coordinates,
                     .dimensions = s->dimensions,
                     .separate_diagonal = facts->separate_diagonal,
                     .owners = s->node_owners,
                     .unknowns_per_node = facts->unknowns_per_node,
                     .local_rows = system_local_rows(s),
                     .rows = facts->rows,
                     .columns = facts->columns,
                     .entries = facts->entries,
                     .sum = facts->sum,
                     .imaginary_sum = facts->imaginary_sum,
                     .block_size = facts->block_size,
                     .format = format_names[s->format],
                     .field = field_names[facts->field],
                     .symmetry = symmetry_names[facts->symmetry],
                     .vectors = facts->vectors,
                     .vector_count = facts->vector_count};
  if (facts->field == FIELD_COMPLEX) return;
  s->shown.A.values = s->rows.values;
  s->shown.rhs = s->rhs;
  s->shown.guess = s->guess;
}

static int load(System *s, const char *source, cairn_system_options options) {
  Ctx *c = s->c;
  s->source = source;
  s->entry_side = s->facts.block_size = 1;
  s->facts.unknowns_per_node = options.unknowns_per_node;
  s->coordinate_rows = options.coordinate_rows;
  s->as_amgx = max_over_ranks(c, c->rank == 0 && options.as_amgx);
  Input in = {.monitor = options.monitor, .user = options.user};
  s->format = open_source(c, &in, source);
  if (!failed(c)) {
    switch (s->format) {
      case FORMAT_MARKET: market_load(s, &in); break;
      case FORMAT_PETSC: petsc_load(s, &in); break;
      case FORMAT_AMGX: amgx_binary_load(s, &in); break;
      case FORMAT_GALLERY: gallery_load(s, c->rank == 0 ? source + strlen(gallery_prefix) : NULL); break;
    }
  }
  input_close(&in);
  if (!comm_broadcast(c, &s->facts, sizeof s->facts, 0)) system_show(s);
  return c->error.code;
}

static void system_free(Ctx *c, System *s) {
  if (!s) return;
  void *owned[] = {s->starts,      s->rows.offsets, s->rows.columns, s->rows.values, s->rhs, s->guess,
                   s->coordinates, s->node_owners,  s->row_owners,   s->maps,        s};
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

Global *vector_starts(Ctx *c, int64_t local_rows, const double *values) {
  if (local_rows < 0) fail(c, CAIRN_ERROR_ARGUMENT, "rank %d has %lld rows", c->rank, (long long)local_rows);
  if (local_rows > 0 && !values) fail(c, CAIRN_ERROR_ARGUMENT, "the values are NULL on rank %d", c->rank);
  return starts_of(c, local_rows);
}
