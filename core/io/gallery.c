/* Built-in problems: each rank writes its own rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/comm.h"
#include "core/io/problems.h"
#include "core/io/system.h"

enum { LARGEST_SIDE = 1000000, STREAM_RHS = 0 };

typedef struct {
  int64_t problem, side;
} Request;

const char *cairn_gallery_name(int index) {
  const Problem *problem = gallery_problems;
  for (; problem->name && index != 0; index--) problem++;
  return problem->name;
}

void cairn_gallery_random(int64_t first_row, int64_t local_rows, double *values) {
  for (int64_t i = 0; i < local_rows; i++) values[i] = 2 * gallery_uniform(STREAM_RHS, first_row + i) - 1;
}

static Request parse_request(System *s, const char *text) {
  Ctx *c = s->c;
  size_t length = strcspn(text, ":"), listed = 0;
  char names[256] = "", *end;
  for (const Problem *problem = gallery_problems; problem->name; problem++) {
    listed += snprintf(names + listed, sizeof names - listed, "%s%s", listed ? ", " : "", problem->name);
    if (strlen(problem->name) != length || strncmp(problem->name, text, length) != 0) continue;
    Request request = {problem - gallery_problems, problem->default_side};
    if (text[length] &&
        ((request.side = strtoll(text + length + 1, &end, 10)) < 1 || request.side > LARGEST_SIDE || *end))
      fail(c, CAIRN_ERROR_ARGUMENT, "%s: the side must be a whole number from 1 to %d", s->source, LARGEST_SIDE);
    if (problem->block > 1 && s->facts.unknowns_per_node && s->facts.unknowns_per_node != problem->block)
      fail(c, CAIRN_ERROR_ARGUMENT, "%s has %d unknowns per node, not %d", s->source, problem->block,
           s->facts.unknowns_per_node);
    return request;
  }
  fail(c, CAIRN_ERROR_ARGUMENT, "%s: no such problem; the gallery has %s", s->source, names);
  return (Request){0};
}

/* Collective. Where cells differ in their number of rows, each rank counts those of a share of the cells. */
static Global count_rows(Scope *scope, const Problem *problem, Grid *grid) {
  Ctx *c = scope->c;
  if (!problem->rows_in_cell) return grid->cells * problem->block;
  if (!(grid->cell_shares = scope_hold(scope, even_starts(c, grid->cells, 1)))) return 0;
  Global rows = 0;
#pragma omp parallel for num_threads(c->threads) reduction(+ : rows)
  for (Global cell = grid->cell_shares[c->rank]; cell < grid->cell_shares[c->rank + 1]; cell++)
    rows += problem->rows_in_cell(cell);
  grid->row_shares = scope_hold(scope, starts_of(c, rows));
  return grid->row_shares ? grid->row_shares[c->size] : 0;
}

/* Returns the sum of the entries. */
static double write_rows(System *s, const Problem *problem, const Grid *grid) {
  Ctx *c = s->c;
  Global rows = grid->last - grid->first, area = (Global)problem->block * problem->block;
  if (!(s->rows.offsets = HOST_NEW(c, Offset, rows + 1))) return 0;
#pragma omp parallel for num_threads(c->threads)
  for (Global i = 0; i < rows; i++) {
    Global columns[LONGEST_ROW];
    double values[LONGEST_ROW];
    s->rows.offsets[i + 1] = problem->row(grid, grid->first + i, columns, values);
  }
  for (Global i = 0; i < rows; i++) s->rows.offsets[i + 1] += s->rows.offsets[i];
  s->rows.columns = HOST_NEW(c, Global, s->rows.offsets[rows]);
  s->rows.values = HOST_NEW(c, double, s->rows.offsets[rows] * area);
  if (failed(c)) return 0;
  double sum = 0;
#pragma omp parallel for num_threads(c->threads) reduction(+ : sum)
  for (Global i = 0; i < rows; i++) {
    double *values = s->rows.values + s->rows.offsets[i] * area, row_sum = 0;
    int length = problem->row(grid, grid->first + i, s->rows.columns + s->rows.offsets[i], values);
    for (int k = 0; k < length * area; k++) row_sum += values[k];
    sum += row_sum;
  }
  s->facts.entries = s->rows.offsets[rows] * area;
  return sum;
}

static void write_coordinates(System *s, const Problem *problem, const Grid *grid) {
  s->dimensions = problem->dimensions;
  s->coordinates = HOST_NEW(s->c, double, (grid->last - grid->first) * s->dimensions);
  for (Global i = grid->first; s->coordinates && i < grid->last; i++)
    problem->position(grid, i, s->coordinates + (i - grid->first) * s->dimensions);
}

int gallery_load(System *s, const char *text) {
  Ctx *c = s->c;
  SCOPE(scope, c);
  Request request = text ? parse_request(s, text) : (Request){0};
  if (comm_broadcast(c, &request, sizeof request, 0)) return c->error.code;
  const Problem *problem = &gallery_problems[request.problem];
  Grid grid = {.side = request.side, .cells = request.side * request.side};
  if (problem->dimensions == 3) grid.cells *= request.side;
  if (c->rank == 0 && grid.cells * problem->block / c->size > INT32_MAX)
    fail(c, CAIRN_ERROR_LIMIT, "%s: a rank would have more than %d rows; use more ranks", s->source, INT32_MAX);
  if (agree(c)) return c->error.code;

  Facts *facts = &s->facts;
  facts->rows = facts->columns = count_rows(&scope, problem, &grid);
  facts->symmetry = problem->symmetric ? SYMMETRIC : GENERAL;
  facts->block_size = s->entry_side = problem->block;
  if (system_share_rows(s)) return c->error.code;
  grid.first = s->starts[c->rank] / problem->block;
  grid.last = s->starts[c->rank + 1] / problem->block;
  if (problem->prepare && grid.first < grid.last) problem->prepare(&scope, &grid);
  if (problem->position) write_coordinates(s, problem, &grid);
  facts->sum = write_rows(s, problem, &grid);
  facts->entries = sum_over_ranks(c, facts->entries);
  return reduce_reals(c, REDUCE_SUM, &facts->sum, 1);
}
