#include "core/io/problems.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  STREAM_LAYERS = 1,
  STREAM_PERMEABILITY = 2,
  STREAM_SHUFFLE = 3,
  STREAM_JITTER = 4, /* one for each axis */
  STREAM_CROWDING = 7,
  STREAM_POSITION = 8, /* one for each axis */
  STREAM_STIFFNESS = 11
};

double gallery_uniform(uint64_t stream, uint64_t i) {
  uint64_t z = (i + 1) * 0x9e3779b97f4a7c15ULL + stream * 0xd1b54a32d192ed03ULL;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
  return (double)((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

/* ---- Grids ---- */

typedef struct {
  Global x, y, z;
} Point;

static Point locate(Global side, Global cell) { return (Point){cell % side, cell / side % side, cell / side / side}; }
static Global cell_at(Global side, Point p) { return (p.z * side + p.y) * side + p.x; }
static Point moved(Point p, Point by) { return (Point){p.x + by.x, p.y + by.y, p.z + by.z}; }
static Global along(Point p, int axis) { return axis == 0 ? p.x : axis == 1 ? p.y : p.z; }
static bool inside(Global side, Point p) {
  return p.x >= 0 && p.y >= 0 && p.z >= 0 && p.x < side && p.y < side && p.z < side;
}

/* A cell's neighbourhood, itself included, is numbered in the order of the cells. */
enum { NEIGHBOURS = 27, CENTRE = 13 };
#define LINE(y, z) \
  {-1, y, z}, {0, y, z}, { 1, y, z }
#define PLANE(z) LINE(-1, z), LINE(0, z), LINE(1, z)
static const Point steps[NEIGHBOURS] = {PLANE(-1), PLANE(0), PLANE(1)};

typedef struct {
  int count, neighbours[NEIGHBOURS];
} Stencil;
static const Stencil five_points = {5, {10, 12, 13, 14, 16}}, seven_points = {7, {4, 10, 12, 13, 14, 16, 22}};
static const Stencil nine_points = {9, {9, 10, 11, 12, 13, 14, 15, 16, 17}};
static const Stencil all_points = {
    27, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26}};

/* Makes a row from weights, indexed by neighbour, leaving out those beyond the grid. */
static int stencil_row(const Grid *g, Point p, const Stencil *stencil, const double *weights, Global *columns,
                       double *values) {
  int length = 0;
  for (int k = 0; k < stencil->count; k++) {
    Point neighbour = moved(p, steps[stencil->neighbours[k]]);
    if (!inside(g->side, neighbour)) continue;
    columns[length] = cell_at(g->side, neighbour);
    values[length++] = weights[stencil->neighbours[k]];
  }
  return length;
}

/* Makes the tables cover these cells and their neighbours. */
static void cover(Grid *g, Global first, Global last) {
  Global reach = g->side * g->side + g->side + 1;
  g->low = MAX(first - reach, 0);
  g->high = MIN(last + reach, g->cells);
}

static double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static void cross(const double *a, const double *b, double *product) {
  for (int d = 0; d < 3; d++) product[d] = a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3];
}

/* ---- Laplacians ---- */

static int laplace_row(const Grid *g, Global i, const Stencil *stencil, Global *columns, double *values) {
  double weights[NEIGHBOURS];
  for (int k = 0; k < NEIGHBOURS; k++) weights[k] = k == CENTRE ? stencil->count - 1 : -1;
  return stencil_row(g, locate(g->side, i), stencil, weights, columns, values);
}

static int poisson5_row(const Grid *g, Global i, Global *columns, double *values) {
  return laplace_row(g, i, &five_points, columns, values);
}

static int poisson7_row(const Grid *g, Global i, Global *columns, double *values) {
  return laplace_row(g, i, &seven_points, columns, values);
}

static int poisson27_row(const Grid *g, Global i, Global *columns, double *values) {
  return laplace_row(g, i, &all_points, columns, values);
}

static int neumann7_row(const Grid *g, Global i, Global *columns, double *values) {
  int length = poisson7_row(g, i, columns, values);
  for (int k = 0; k < length; k++)
    if (columns[k] == i) values[k] = length - 1;
  return length;
}

/* ---- Bilinear elements in 2D; diffusion 1 along 30 degrees and 0.01 across ---- */

static int aniso2d_row(const Grid *g, Global i, Global *columns, double *values) {
  const double across = 0.01, c = sqrt(3) / 2, s = 0.5, stiffness[] = {2, -1}, mass[] = {4. / 6, 1. / 6};
  double kxx = c * c + across * s * s, kyy = s * s + across * c * c, kxy = (1 - across) * c * s, weights[NEIGHBOURS];
  for (int k = 0; k < nine_points.count; k++) {
    int neighbour = nine_points.neighbours[k], dx = (int)steps[neighbour].x, dy = (int)steps[neighbour].y;
    weights[neighbour] =
        kxx * stiffness[abs(dx)] * mass[abs(dy)] + kyy * mass[abs(dx)] * stiffness[abs(dy)] - kxy * dx * dy / 2;
  }
  return stencil_row(g, locate(g->side, i), &nine_points, weights, columns, values);
}

/* ---- Two-point fluxes in flat cells; six decades of layered permeability; pressure fixed on the x faces ---- */

static void reservoir_prepare(Scope *scope, Grid *g) {
  cover(g, g->first, g->last);
  if (!(g->field = HOST_TEMP(*scope, double, g->high - g->low))) return;
#pragma omp parallel for num_threads(scope->c->threads)
  for (Global i = g->low; i < g->high; i++) {
    Point p = locate(g->side, i);
    Global layer = p.z / 3;
    Point body = {(p.x + layer * 5) / 12 % g->side, (p.y + layer * 7) / 24 % g->side, layer};
    double decades = 5 * gallery_uniform(STREAM_LAYERS, cell_at(g->side, body));
    g->field[i - g->low] = pow(10, decades + gallery_uniform(STREAM_PERMEABILITY, i) - 3);
  }
}

static int reservoir_row(const Grid *g, Global i, Global *columns, double *values) {
  Point p = locate(g->side, i);
  double mine = g->field[i - g->low], weights[NEIGHBOURS] = {0};
  for (int k = 0; k < seven_points.count; k++) {
    int neighbour = seven_points.neighbours[k];
    if (neighbour == CENTRE) continue;
    Point step = steps[neighbour], q = moved(p, step);
    double area = step.z ? 10 : step.y ? 4 : 1, flux = step.x ? 2 * mine : 0;
    if (inside(g->side, q)) flux = area * 2 / (1 / mine + 1 / g->field[cell_at(g->side, q) - g->low]);
    weights[neighbour] = -flux;
    weights[CENTRE] += flux;
  }
  return stencil_row(g, p, &seven_points, weights, columns, values);
}

/* ---- Upwind transport round a vortex with a through-flow in z; cell Peclet number up to about 10 ---- */

static int convdiff_row(const Grid *g, Global i, Global *columns, double *values) {
  Point p = locate(g->side, i);
  double a = M_PI * ((double)p.x + .5) / (double)g->side, b = M_PI * ((double)p.y + .5) / (double)g->side;
  double velocity[] = {10 * sin(a) * cos(b), -10 * cos(a) * sin(b), 1}, weights[NEIGHBOURS] = {0};
  for (int k = 0; k < seven_points.count; k++) {
    int neighbour = seven_points.neighbours[k];
    if (neighbour == CENTRE) continue;
    double step[] = {(double)steps[neighbour].x, (double)steps[neighbour].y, (double)steps[neighbour].z};
    weights[neighbour] = -(1 + fmax(0, -dot(velocity, step)));
    weights[CENTRE] -= weights[neighbour];
  }
  return stencil_row(g, p, &seven_points, weights, columns, values);
}

/* ---- Linear tetrahedra on a jittered mesh, numbered at random within runs of vertices ---- */

enum { RUN = 4096 };
static Global run_start(Global i) { return i - i % RUN; }

static void tets_prepare(Scope *scope, Grid *g) {
  cover(g, run_start(g->first), run_start(g->last + RUN - 1));
  g->low = run_start(g->low);
  g->high = MIN(run_start(g->high + RUN - 1), g->cells);
  Global count = g->high - g->low;
  g->old_of = HOST_TEMP(*scope, Global, count);
  g->new_of = HOST_TEMP(*scope, Global, count);
  if (failed(scope->c)) return;
#pragma omp parallel for num_threads(scope->c->threads)
  for (Global run = 0; run < count; run += RUN) {
    Global end = MIN(run + RUN, count);
    for (Global i = run; i < end; i++) {
      Global j = i - (Global)(gallery_uniform(STREAM_SHUFFLE, g->low + i) * (double)(i - run + 1));
      g->old_of[i] = g->old_of[j];
      g->old_of[j] = g->low + i;
    }
    for (Global i = run; i < end; i++) g->new_of[g->old_of[i] - g->low] = g->low + i;
  }
}

/* Adds to the weights the row of corner `mine` of a tetrahedron whose corners are these neighbours. */
static void add_tetrahedron(double positions[NEIGHBOURS][3], const int *corners, int mine, double *weights) {
  double edges[3][3], gradients[4][3];
  for (int a = 0; a < 3; a++)
    for (int d = 0; d < 3; d++) edges[a][d] = positions[corners[a + 1]][d] - positions[corners[0]][d];
  for (int a = 0; a < 3; a++) cross(edges[(a + 1) % 3], edges[(a + 2) % 3], gradients[a + 1]);
  for (int d = 0; d < 3; d++) gradients[0][d] = -gradients[1][d] - gradients[2][d] - gradients[3][d];
  double six_volumes = fabs(dot(edges[0], gradients[1]));
  for (int a = 0; a < 4; a++) weights[corners[a]] += dot(gradients[mine], gradients[a]) / (6 * six_volumes);
}

static int tets_row(const Grid *g, Global i, Global *columns, double *values) {
  /* A cube has a tetrahedron for each order in which a walk along its edges can take the three axes. */
  static const int walks[6][3] = {{1, 3, 9}, {1, 9, 3}, {3, 1, 9}, {3, 9, 1}, {9, 1, 3}, {9, 3, 1}};
  static const Stencil linked = {15, {0, 1, 3, 4, 9, 10, 12, 13, 14, 16, 17, 22, 23, 25, 26}};
  Point p = locate(g->side, g->old_of[i - g->low]);
  double weights[NEIGHBOURS] = {0}, positions[NEIGHBOURS][3] = {{0}};
  for (int k = 0; k < linked.count; k++) {
    Point step = steps[linked.neighbours[k]];
    Global padded = cell_at(g->side + 2, moved(moved(p, step), (Point){1, 1, 1}));
    for (int d = 0; d < 3; d++)
      positions[linked.neighbours[k]][d] = (double)along(step, d) + 0.4 * gallery_uniform(STREAM_JITTER + d, padded);
  }
  for (int walk = 0; walk < 6; walk++) {
    for (int mine = 0; mine < 4; mine++) {
      int corners[4] = {0};
      corners[mine] = CENTRE;
      for (int a = mine; a < 3; a++) corners[a + 1] = corners[a] + walks[walk][a];
      for (int a = mine; a > 0; a--) corners[a - 1] = corners[a] - walks[walk][a - 1];
      add_tetrahedron(positions, corners, mine, weights);
    }
  }
  int length = stencil_row(g, p, &linked, weights, columns, values);
  for (int k = 0; k < length; k++) {
    Global column = g->new_of[columns[k] - g->low];
    double value = values[k];
    int at = k;
    for (; at > 0 && columns[at - 1] > column; at--) {
      columns[at] = columns[at - 1];
      values[at] = values[at - 1];
    }
    columns[at] = column;
    values[at] = value;
  }
  return length;
}

/* ---- Pressure on scattered particles, 3 to 9 a cell, coupled within one cell width; free surface on top ---- */

static int particles_in_cell(Global cell) { return 3 + (int)(7 * gallery_uniform(STREAM_CROWDING, cell)); }

static double *position_of(const Grid *g, Global particle) { return g->field + 3 * (particle - g->cell_start[0]); }

static void particles_prepare(Scope *scope, Grid *g) {
  int share = 0;
  while (g->row_shares[share + 1] <= g->first) share++;
  Global cell = g->cell_shares[share], row = g->row_shares[share];
  while (row + particles_in_cell(cell) <= g->first) row += particles_in_cell(cell++);
  Global last_cell = cell;
  for (Global end = row; end < g->last;) end += particles_in_cell(last_cell++);
  cover(g, cell, last_cell);
  while (cell > g->low) row -= particles_in_cell(--cell);

  Global count = g->high - g->low;
  if (!(g->cell_start = HOST_TEMP(*scope, Global, count + 1))) return;
  g->cell_start[0] = row;
  for (Global k = 0; k < count; k++) g->cell_start[k + 1] = g->cell_start[k] + particles_in_cell(g->low + k);
  if (!(g->field = HOST_TEMP(*scope, double, 3 * (g->cell_start[count] - row)))) return;
#pragma omp parallel for num_threads(scope->c->threads)
  for (Global k = 0; k < count; k++) {
    Point p = locate(g->side, g->low + k);
    for (Global i = g->cell_start[k]; i < g->cell_start[k + 1]; i++)
      for (int d = 0; d < 3; d++)
        position_of(g, i)[d] = (double)along(p, d) + 0.999999 * gallery_uniform(STREAM_POSITION + d, i);
  }
}

static int particles_row(const Grid *g, Global i, Global *columns, double *values) {
  const double *mine = position_of(g, i);
  Point p = {(Global)mine[0], (Global)mine[1], (Global)mine[2]};
  int length = 0, diagonal = 0;
  double sum = p.z == g->side - 1;
  for (int k = 0; k < NEIGHBOURS; k++) {
    if (!inside(g->side, moved(p, steps[k]))) continue;
    const Global *start = &g->cell_start[cell_at(g->side, moved(p, steps[k])) - g->low];
    for (Global j = start[0]; j < start[1]; j++) {
      const double *other = position_of(g, j), gap[] = {mine[0] - other[0], mine[1] - other[1], mine[2] - other[2]};
      double weight = 1 - dot(gap, gap);
      if (weight <= 0) continue;
      if (j == i) diagonal = length;
      if (j != i) sum += weight;
      columns[length] = j;
      values[length++] = -weight;
    }
  }
  values[diagonal] = sum != 0 ? sum : 1;
  return length;
}

/* ---- Trilinear hexahedra, Poisson ratio 0.3, stiffness varying tenfold; clamped beyond z = 0, else free ---- */

enum { CORNERS = 8, BLOCK = 9 };
static Point corner_of(int corner) { return (Point){corner & 1, corner >> 1 & 1, corner >> 2}; }
static double *element_block(const Grid *g, int a, int b) { return g->field + (ptrdiff_t)(a * CORNERS + b) * BLOCK; }

static void elasticity_prepare(Scope *scope, Grid *g) {
  const double lambda = 0.3 / (1.3 * 0.4), mu = 1 / 2.6;
  if (!(g->field = HOST_TEMP(*scope, double, CORNERS *CORNERS *BLOCK))) return;
  for (int gauss_point = 0; gauss_point < CORNERS; gauss_point++) {
    double gradients[CORNERS][3];
    for (int a = 0; a < CORNERS; a++) {
      for (int d = 0; d < 3; d++) {
        gradients[a][d] = a >> d & 1 ? 1 : -1;
        for (int e = 0; e < 3; e++)
          if (e != d) gradients[a][d] *= 0.5 + ((a ^ gauss_point) >> e & 1 ? -0.5 : 0.5) / sqrt(3);
      }
    }
    for (int a = 0; a < CORNERS; a++) {
      for (int b = 0; b < CORNERS; b++) {
        const double *u = gradients[a], *v = gradients[b];
        for (int d = 0; d < 3; d++)
          for (int e = 0; e < 3; e++)
            element_block(g, a, b)[d * 3 + e] +=
                (lambda * u[d] * v[e] + mu * u[e] * v[d] + (d == e) * mu * dot(u, v)) / 8;
      }
    }
  }
}

static int elasticity_row(const Grid *g, Global i, Global *columns, double *values) {
  Point p = locate(g->side, i);
  double blocks[NEIGHBOURS][BLOCK] = {{0}};
  for (int a = 0; a < CORNERS; a++) {
    Point mine = corner_of(a), back = {-mine.x, -mine.y, -mine.z}, element = moved(p, back);
    if (element.x < 0 || element.y < 0 || MAX(MAX(element.x, element.y), element.z) > g->side - 2) continue;
    Point region = {element.x / 4, element.y / 4, (element.z + 1) / 4};
    double young = pow(10, gallery_uniform(STREAM_STIFFNESS, cell_at(g->side, region)));
    for (int b = 0; b < CORNERS; b++) {
      double *block = blocks[CENTRE + cell_at(3, moved(corner_of(b), back))];
      for (int e = 0; e < BLOCK; e++) block[e] += young * element_block(g, a, b)[e];
    }
  }
  ptrdiff_t length = 0;
  for (int k = 0; k < NEIGHBOURS; k++) {
    if (!inside(g->side, moved(p, steps[k]))) continue;
    columns[length] = cell_at(g->side, moved(p, steps[k]));
    memcpy(values + BLOCK * length++, blocks[k], sizeof blocks[k]);
  }
  return (int)length;
}

static void elasticity_position(const Grid *g, Global i, double *coordinates) {
  Point above_clamp = moved(locate(g->side, i), (Point){0, 0, 1});
  for (int d = 0; d < 3; d++) coordinates[d] = (double)along(above_clamp, d);
}

const Problem gallery_problems[] = {
    {"poisson5", 256, 2, 1, true, poisson5_row, NULL, NULL},
    {"poisson7", 40, 3, 1, true, poisson7_row, NULL, NULL},
    {"poisson27", 32, 3, 1, true, poisson27_row, NULL, NULL},
    {"neumann7", 40, 3, 1, true, neumann7_row, NULL, NULL},
    {"aniso2d", 256, 2, 1, true, aniso2d_row, NULL, NULL},
    {"reservoir", 40, 3, 1, true, reservoir_row, reservoir_prepare, NULL},
    {"convdiff", 40, 3, 1, false, convdiff_row, NULL, NULL},
    {"tets", 32, 3, 1, true, tets_row, tets_prepare, NULL},
    {"particles", 20, 3, 1, true, particles_row, particles_prepare, particles_in_cell},
    {"elasticity", 16, 3, 3, true, elasticity_row, elasticity_prepare, NULL, elasticity_position},
    {"small", 50, 3, 1, true, poisson7_row, NULL, NULL},
    {0}};
