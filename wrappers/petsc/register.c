/* The two ways into the plug-in, and the check that it fits the PETSc that is running. */
#include "engine.h"

/* Where PETSc is not the one in the headers, none of its macros that reach into its structures is safe. */
#define REFUSE(...) \
  PetscError(PETSC_COMM_SELF, __LINE__, __func__, __FILE__, PETSC_ERR_SUP_SYS, PETSC_ERROR_INITIAL, __VA_ARGS__)
#define REBUILD "; build it again with PETSC_DIR set to this PETSc"

static PetscErrorCode check_running_petsc(void) {
  /* Room for an integer of either width, whose low half comes first. */
  union {
    PetscInt number;
    int64_t room;
  } major = {.room = 0}, minor = {.room = 0};
  size_t index_bytes = 0;
  PetscDataType scalar = PETSC_DATATYPE_UNKNOWN;
  PetscBool found;
  if (PETSC_COMM_WORLD == MPI_COMM_NULL) {
    fputs("libcairnpetsc needs PetscInitialize to be called first, and PETSc to be a shared library\n", stderr);
    return PETSC_ERR_ORDER;
  }
  if (PetscGetVersionNumber(&major.number, &minor.number, NULL, NULL) || major.number != PETSC_VERSION_MAJOR ||
      minor.number != PETSC_VERSION_MINOR)
    return REFUSE("libcairnpetsc was built for PETSc %d.%d, but the program uses %d.%d" REBUILD, PETSC_VERSION_MAJOR,
                  PETSC_VERSION_MINOR, (int)major.number, (int)minor.number);
  if (PetscDataTypeGetSize(PETSC_INT, &index_bytes) || index_bytes != sizeof(PetscInt))
    return REFUSE("libcairnpetsc was built for %d-bit indices, but the program's PETSc has %d-bit ones" REBUILD,
                  8 * (int)sizeof(PetscInt), 8 * (int)index_bytes);
  if (PetscDataTypeFromString("SCALAR", &scalar, &found) || scalar != PETSC_DOUBLE)
    return REFUSE("libcairnpetsc needs a PETSc whose scalars are real and double");
  return PETSC_SUCCESS;
}

PetscErrorCode cairn_petsc_register(void) {
  const PetscErrorCode misfit = check_running_petsc();
  if (misfit) return misfit;
  PetscFunctionBegin;
  PetscCall(PCRegister(PCCAIRN, create_pc));
  PetscCall(KSPRegister(KSPCAIRN, create_ksp));
  PetscCall(register_events());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* -dll_append derives this name from the file's. */
CAIRN_API PetscErrorCode PetscDLLibraryRegister_cairnpetsc(void) { return cairn_petsc_register(); }
