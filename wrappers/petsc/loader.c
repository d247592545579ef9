/* libcairnpetsc.so: checks that the running PETSc is the one in the headers, and only then loads the two types.
 * It links neither PETSc nor MPI, since a second copy of those would fail to load before anything could say why. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "register.h"

#define FIND(scope, name) ((__typeof__(name) *)dlsym(scope, #name))
#define REBUILD "; build Cairn again with PETSC_DIR set to the program's PETSc"
/* Not through PetscError, whose communicator may be of another MPI. */
#define REFUSE(format, ...) (fprintf(stderr, "libcairnpetsc " format "\n", __VA_ARGS__), PETSC_ERR_SUP_SYS)

static const char VERSION[] = PetscStringize(PETSC_VERSION_MAJOR) "." PetscStringize(PETSC_VERSION_MINOR);

static PetscErrorCode check_petsc(void *scope) {
  /* Room for an integer of either width, whose low half comes first. */
  union {
    PetscInt number;
    int64_t room;
  } major = {.room = 0}, minor = {.room = 0};
  if (FIND(scope, PetscGetVersionNumber)(&major.number, &minor.number, NULL, NULL) ||
      major.number != PETSC_VERSION_MAJOR || minor.number != PETSC_VERSION_MINOR)
    return REFUSE("was built for PETSc %s, but the program uses %d.%d" REBUILD, VERSION, (int)major.number,
                  (int)minor.number);

  if (*FIND(scope, PetscGlobalSize) < 1) /* PetscInitialized is still false while -dll_append is read */
    return REFUSE("finds PETSc %s idle: the program has not called PetscInitialize, or uses a static or another PETSc",
                  VERSION);

  size_t index_bytes = 0;
  if (FIND(scope, PetscDataTypeGetSize)(PETSC_INT, &index_bytes) || index_bytes != sizeof(PetscInt))
    return REFUSE("was built for %zu-bit indices, but the program's PETSc has %zu-bit ones" REBUILD,
                  8 * sizeof(PetscInt), 8 * index_bytes);

  PetscBool found;
  PetscDataType scalar = PETSC_DATATYPE_UNKNOWN;
  if (FIND(scope, PetscDataTypeFromString)("SCALAR", &scalar, &found) || scalar != PETSC_DOUBLE)
    return REFUSE("needs a PETSc %s whose scalars are real and double", VERSION);
  return 0;
}

/* The types lie beside this file. They are never closed, since OpenMP's threads wait in code that came with them. */
static void *open_types(void) {
  Dl_info self;
  char path[PETSC_MAX_PATH_LEN];
  const char *slash = dladdr(VERSION, &self) ? strrchr(self.dli_fname, '/') : NULL;
  const char *folder = slash ? self.dli_fname : "";
  snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - folder) : 0, folder, TYPES_FILE);
  return dlopen(path, RTLD_NOW);
}

PetscErrorCode cairn_petsc_register(void) {
  /* Python keeps its PETSc out of the global scope, and there only the types' own link to it can be checked. */
  const int visible = FIND(RTLD_DEFAULT, PetscGetVersionNumber) != NULL;
  PetscErrorCode misfit = visible ? check_petsc(RTLD_DEFAULT) : 0;
  if (misfit) return misfit;
  void *types = open_types();
  if (!types) return REFUSE("was built for PETSc %s, and cannot be loaded here: %s", VERSION, dlerror());
  if (!visible && (misfit = check_petsc(types))) return misfit;
  return FIND(types, cairn_petsc_register_types)();
}

/* -dll_append derives this name from the file's. */
CAIRN_API PetscErrorCode PetscDLLibraryRegister_cairnpetsc(void) { return cairn_petsc_register(); }
