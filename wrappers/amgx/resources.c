/* Resources, and the objects made from them. */
#include <stdatomic.h>
#if CAIRN_MPI
#include <mpi.h>
#endif

#include "objects.h"

typedef struct Resources {
  int references; /* the handle, and each object */
  int gpu;
  cairn_context *contexts[2]; /* by AMGX_MemorySpace; made on first use */
#if CAIRN_MPI
  MPI_Comm comm;
#endif
} Resources;

AMGX_RC AMGX_resources_create(AMGX_resources_handle *rsc, AMGX_config_handle cfg, void *comm, int device_num,
                              const int *devices) {
  REQUIRE(rsc && cfg, "the place for the resources, or their configuration, is NULL");
  *rsc = NULL;
  REQUIRE(device_num == 0 || (device_num > 0 && devices && devices[0] >= 0), "the list of devices is not valid");
  Resources *resources = calloc(1, sizeof *resources);
  if (!resources) return REFUSE(AMGX_RC_NO_MEMORY, "out of host memory");
  resources->references = 1;
  resources->gpu = device_num ? devices[0] : 0;
#if CAIRN_MPI
  resources->comm = comm ? *(MPI_Comm *)comm : MPI_COMM_WORLD;
#else
  (void)comm;
#endif
  *rsc = (AMGX_resources_handle)resources;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_resources_create_simple(AMGX_resources_handle *rsc, AMGX_config_handle cfg) {
  return AMGX_resources_create(rsc, cfg, NULL, 0, NULL);
}

static void release(Resources *resources) {
  if (--resources->references) return;
  cairn_context_release(resources->contexts[AMGX_host]);
  cairn_context_release(resources->contexts[AMGX_device]);
  free(resources);
}

AMGX_RC AMGX_resources_destroy(AMGX_resources_handle rsc) {
  REQUIRE(rsc, "the resources are NULL");
  release((Resources *)rsc);
  return AMGX_RC_OK;
}

void AMGX_abort(AMGX_resources_handle rsc, int err) {
#if CAIRN_MPI
  int started, finished;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  if (started && !finished) MPI_Abort(rsc ? ((Resources *)rsc)->comm : MPI_COMM_WORLD, err);
#else
  (void)rsc;
#endif
  exit(err);
}

static void mention_missing_gpu(const cairn_context *context) {
  static atomic_flag mentioned = ATOMIC_FLAG_INIT;
  cairn_context_info info;
  cairn_context_describe(context, &info);
  if (info.device == CAIRN_DEVICE_CPU && !atomic_flag_test_and_set(&mentioned))
    print_text(NULL, "Cairn has no GPU to use here, so device modes run on the CPU.\n");
}

/* The context spans this process alone whatever the communicator, as do the matrices of AMGX_matrix_upload_all. */
static AMGX_RC open_context(Resources *resources, AMGX_MemorySpace space) {
  cairn_context_options on_host = {.device = CAIRN_DEVICE_CPU}, on_device = {.choose_gpu = 1, .gpu = resources->gpu};
  cairn_context *context;
  int err = cairn_context_create(&context, space == AMGX_host ? &on_host : &on_device);
  AMGX_RC code = context_outcome(context, err);
  if (code) {
    cairn_context_release(context);
    return code;
  }
  if (space == AMGX_device) mention_missing_gpu(context);
  resources->contexts[space] = context;
  return AMGX_RC_OK;
}

AMGX_RC object_create(Object **object, size_t bytes, AMGX_resources_handle rsc, AMGX_Mode mode) {
  Resources *resources = (Resources *)rsc;
  *object = NULL;
  REQUIRE(resources, "the resources are NULL");
  if (mode != AMGX_mode_hDDI && mode != AMGX_mode_dDDI)
    return REFUSE(AMGX_RC_BAD_MODE, "mode %d is not supported; use AMGX_mode_dDDI or AMGX_mode_hDDI", mode);
  AMGX_MemorySpace space = AMGX_GET_MODE_VAL(AMGX_MemorySpace, mode);
  if (!resources->contexts[space]) TRY(open_context(resources, space));
  *object = calloc(1, bytes);
  if (!*object) return REFUSE(AMGX_RC_NO_MEMORY, "out of host memory");
  **object = (Object){resources, resources->contexts[space]};
  resources->references++;
  return AMGX_RC_OK;
}

void object_destroy(Object *object) {
  release(object->resources);
  free(object);
}

AMGX_RC check_together(const void *handle, const void *other) {
  REQUIRE(handle && other, "a matrix, vector or solver is NULL");
  REQUIRE(((const Object *)handle)->context == ((const Object *)other)->context,
          "the objects in one call must share their resources and mode");
  return AMGX_RC_OK;
}
