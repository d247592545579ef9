/* solver=AUTO: from the facts about a matrix to an ordinary tree. docs/methods.md gives the rules in words. */
#include "api/api.h"

/* Below this, a solve is bound by latency, and a leaner hierarchy only adds iterations. */
enum { MANY_ENTRIES = 2000000 };

/* Whether single precision has the range for the matrix, and its differences of x lose nothing to bad scaling. */
static bool fits_single(const Facts *f) {
  return f->smallest_exponent > -90 && f->largest_exponent < 90 && f->largest_exponent - f->smallest_exponent < 50 &&
         f->largest_spread < 1000;
}

/* Near an M-matrix: the smooth modes are locally constant, and a weak smoother and rounded entries do no harm. */
static bool is_diffusion_like(const Mat *A) { return A->unknowns_per_node == 1 && A->facts.mean_spread < 3; }

static bool may_be_definite(const Mat *A) {
  return A->symmetric && !A->facts.both_signs && A->facts.zero_diagonal_row < 0;
}

bool choose_automatically(const Mat *A, const Mat *approximation, int attempt, Text *choice) {
  const Facts *facts = &approximation->facts;
  const bool definite = may_be_definite(A) && may_be_definite(approximation);
  if (attempt > definite + 1) return false;
  const bool first = !attempt, last = attempt == definite + 1, easy = first && is_diffusion_like(approximation);
  const bool large = first && facts->entries >= MANY_ENTRIES;

  text_add(choice, "solver=%s, stall_iters=100, preconditioner=AMG\n",
           last       ? "FGMRES"
           : definite ? "PCG"
                      : "PBICGSTAB");
  if (last) text_add(choice, "gmres_n_restart=50\n");
  if (first && fits_single(&A->facts) && fits_single(facts)) {
    /* Away from diffusion, rounded entries shift the smoothest modes, so the Krylov method keeps the exact ones. */
    const char *rest = large ? "preconditioner.precision=SINGLE" : "preconditioner.entries=SINGLE";
    text_add(choice, "%s\n", easy ? "precision=SINGLE, preconditioner.entries=HALF" : rest);
  }
  if (large) text_add(choice, "preconditioner.aggressive_levels=1\n");
  /* Upwind connections alone coarsen slowly, and the wide stencils of a system hold many that are only half strong. */
  if (large)
    text_add(choice, "preconditioner.strength_threshold=%g\n",
             !definite                              ? 0.1
             : approximation->unknowns_per_node > 1 ? 0.5
                                                    : 0.3);
  if (first) text_add(choice, "preconditioner.smoother.relaxation_factor=1.75\n");
  if (!easy && !large) text_add(choice, "preconditioner.presweeps=2, preconditioner.postsweeps=2\n");
  return true;
}
