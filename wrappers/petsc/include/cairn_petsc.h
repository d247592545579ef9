/* Cairn as a PETSc preconditioner (-pc_type cairn) and as a whole solver (-ksp_type cairn). */
#ifndef CAIRN_PETSC_H
#define CAIRN_PETSC_H

#include <petscksp.h>

#include "cairn.h"

#define PCCAIRN "cairn"
#define KSPCAIRN "cairn"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes both types known; call it after PetscInitialize. The option -dll_append libcairnpetsc.so does the same for a
 * program that is already compiled. */
CAIRN_API PetscErrorCode cairn_petsc_register(void);

#ifdef __cplusplus
}
#endif
#endif
