/* Errors, devices and vectors. */
#include "bridge.h"

#include <petscdevice.h>
#include <stdlib.h>

PetscErrorCode error_code_of(int cairn_code) {
  switch (cairn_code) {
    case CAIRN_ERROR_ARGUMENT:
    case CAIRN_ERROR_CONFIG: return PETSC_ERR_ARG_WRONG;
    case CAIRN_ERROR_FILE: return PETSC_ERR_FILE_OPEN;
    case CAIRN_ERROR_UNSUPPORTED: return PETSC_ERR_SUP;
    case CAIRN_ERROR_LIMIT: return PETSC_ERR_ARG_OUTOFRANGE;
    /* Not PETSC_ERR_MEM, whose handler prints PETSc's own allocations in place of the message. */
    default: return cairn_code > 0 ? PETSC_ERR_CONV_FAILED : PETSC_ERR_LIB;
  }
}

static PetscErrorCode is_cuda(PetscObject object, PetscBool *answer) {
  return PetscObjectTypeCompareAny(object, answer, VECSEQCUDA, VECMPICUDA, MATSEQAIJCUSPARSE, MATMPIAIJCUSPARSE, "");
}

static PetscErrorCode share_gpu(Mat A, cairn_context_options *options) {
  PetscBool cuda;
  PetscFunctionBegin;
  PetscCall(is_cuda((PetscObject)A, &cuda));
  options->choose_gpu = cuda;
#if PetscDefined(HAVE_CUDA)
  if (cuda) {
    PetscDeviceContext current;
    PetscDevice device;
    PetscInt ordinal;
    PetscCall(PetscDeviceContextGetCurrentContext(&current));
    PetscCall(PetscDeviceContextGetDevice(current, &device));
    PetscCall(PetscDeviceGetDeviceId(device, &ordinal));
    options->gpu = (int)ordinal;
  }
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode claim_device_arrays(const cairn_context *context, PetscObject object, PetscBool *claimed) {
  cairn_context_info info;
  PetscFunctionBegin;
  PetscCall(is_cuda(object, claimed));
  cairn_context_describe(context, &info);
  if (info.device != CAIRN_DEVICE_GPU) *claimed = PETSC_FALSE;
#if PetscDefined(HAVE_CUDA)
  if (*claimed) {
    PetscDeviceContext current;
    PetscCall(PetscDeviceContextGetCurrentContext(&current));
    PetscCall(PetscDeviceContextSynchronize(current));
  }
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void print_through_petsc(void *user, const char *text) {
  (void)user;
  PetscCallVoid(PetscPrintf(PETSC_COMM_SELF, "%s", text));
}

PetscErrorCode create_solver(MPI_Comm comm, Mat like, cairn_solver **solver) {
  cairn_context_options options = {0};
  cairn_context *context;
  int ranks, all_ranks;
  char message[1024];
  PetscFunctionBegin;
  if (like) PetscCall(share_gpu(like, &options));
  /* Cairn divides a node's cores among the ranks that it sees, and on a sub-communicator it does not see them all. */
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Comm_size(MPI_COMM_WORLD, &all_ranks));
  if (ranks < all_ranks && !getenv("OMP_NUM_THREADS")) options.threads = 1;

  *solver = NULL;
  cairn_context_create_mpi(&context, comm, &options); /* its error passes to the solver */
  const int code = context ? cairn_create_in(solver, context, NULL) : CAIRN_ERROR_MEMORY;
  cairn_context_release(context);
  PetscCall(PetscStrncpy(message, cairn_message(*solver), sizeof message));
  if (code) cairn_destroy(*solver), *solver = NULL;
  CALL_CAIRN(code, message);
  cairn_set_printer(*solver, print_through_petsc, NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These are valid on every Vec. On a CUDA one they give the device array, where the plain calls give a host copy. */
static PetscErrorCode read_resident(Vec v, const PetscScalar **array) {
  return VecGetArrayReadAndMemType(v, array, NULL);
}
static PetscErrorCode update_resident(Vec v, PetscScalar **array) { return VecGetArrayAndMemType(v, array, NULL); }

PetscErrorCode call_on_vectors(SolverCall *call, cairn_solver *solver, Vec b, Vec x, int *cairn_code) {
  const PetscScalar *b_array;
  PetscScalar *x_array;
  PetscBool b_resident, x_resident;
  PetscFunctionBegin;
  PetscCall(claim_device_arrays(cairn_get_context(solver), (PetscObject)b, &b_resident));
  PetscCall(claim_device_arrays(cairn_get_context(solver), (PetscObject)x, &x_resident));
  PetscCall((b_resident ? read_resident : VecGetArrayRead)(b, &b_array));
  PetscCall((x_resident ? update_resident : VecGetArray)(x, &x_array));
  *cairn_code = call(solver, b_array, x_array);
  PetscCall((x_resident ? VecRestoreArrayAndMemType : VecRestoreArray)(x, &x_array));
  PetscCall((b_resident ? VecRestoreArrayReadAndMemType : VecRestoreArrayRead)(b, &b_array));
  PetscFunctionReturn(PETSC_SUCCESS);
}
