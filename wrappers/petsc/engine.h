/* What the PC and the KSP have in common: a Cairn solver, kept in step with PETSc's options and matrices. */
#pragma once

#include "bridge.h"
#include "cairn_petsc.h"

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *OptionItems;
#else
typedef PetscOptionItems OptionItems;
#endif

enum { LONGEST_SETTINGS = 8192 };

typedef struct {
  char file[PETSC_MAX_PATH_LEN];
  char text[LONGEST_SETTINGS]; /* single parameters, which override the file */
} Settings;

typedef struct {
  PetscObject owner;
  PetscBool one_cycle; /* for a PC */
  Settings settings;
  PetscInt nodes, dimensions;
  PetscReal *coordinates;
  cairn_solver *solver; /* NULL before the first setup, and where the matrix has no rows */
  PetscBool symmetric;
  char refusal[1024]; /* why Cairn did not take the last values, or "" */
} Engine;

typedef enum { EVENT_IMPORT, EVENT_SETUP, EVENT_APPLY, EVENT_SOLVE, EVENTS } Event;
PetscErrorCode register_events(void);

PetscErrorCode create_pc(PC pc);
PetscErrorCode create_ksp(KSP ksp);

/* Adds the options that start with `stem`, such as "pc_cairn_", after the object's prefix. */
PetscErrorCode read_settings(OptionItems PetscOptionsObject, const char *stem, Settings *settings);
PetscErrorCode list_parameters(OptionItems PetscOptionsObject, const char *stem);

/* Collective. Other settings than before discard the solver. */
PetscErrorCode engine_configure(Engine *engine, const Settings *settings);
PetscErrorCode engine_set_coordinates(Engine *engine, PetscInt dimensions, PetscInt nodes,
                                      const PetscReal *coordinates);
/* Collective. Values that are not finite leave a refusal and raise no error, so that a time step can be tried again. */
PetscErrorCode engine_set_up(Engine *engine, Mat A, Mat approximation);
/* Collective. As call_on_vectors, and logged. */
PetscErrorCode engine_run(Engine *engine, SolverCall *call, Vec b, Vec x, int *cairn_code);
PetscErrorCode engine_view(const Engine *engine, PetscViewer viewer);
/* Collective. Keeps only the settings. */
PetscErrorCode engine_reset(Engine *engine);

/* PETSc's mark for a vector that holds no answer is an infinity or a NaN. VecSet may refuse those. */
PetscErrorCode fill_vector(Vec v, PetscScalar value);
