/* What the loader calls once it has checked the running PETSc. */
#pragma once

#include "cairn_petsc.h"

CAIRN_API PetscErrorCode cairn_petsc_register_types(void);
