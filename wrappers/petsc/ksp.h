/* -ksp_type cairn: the whole solve in Cairn. */
#pragma once

#include <petsc/private/kspimpl.h>

#include "engine.h"

/* Collective. Solves with an engine that is set up, under the KSP's test and monitors, and records the outcome. */
PetscErrorCode solve_for_ksp(KSP ksp, Engine *engine);
