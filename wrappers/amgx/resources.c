/* Resources, and the objects made from them. */
#include <stdatomic.h>
#if CAIRN_MPI
#include <mpi.h>
#endif

#include "objects.h"

enum { MEMORY_SPACES = 2 };

typedef struct Resources {
  Object base;
  int references; /* the handle, and each object */
  Config *config;
  int gpu;
  cairn_context *alone[MEMORY_SPACES], *shared[MEMORY_SPACES]; /* made on first use */
  bool has_comm, on_first_rank;
#if CAIRN_MPI
  MPI_Comm comm; /* MPI_COMM_WORLD if none was given */
#endif
} Resources;

#if CAIRN_MPI
static bool mpi_is_running(void) {
  int started, finished;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started && !finished;
}

static MPI_Comm comm_of(const Resources *resources) { return resources ? resources->comm : MPI_COMM_WORLD; }
#endif

static int rank_in(const Resources *resources) {
  int rank = 0;
#if CAIRN_MPI
  if (mpi_is_running()) MPI_Comm_rank(comm_of(resources), &rank);
#else
  (void)resources;
#endif
  return rank;
}

bool is_first_rank(const void *owner) {
  return owner ? ((const Object *)owner)->resources->on_first_rank : !rank_in(NULL);
}

void AMGX_abort(AMGX_resources_handle rsc, int err) {
  fflush(NULL);
#if CAIRN_MPI
  if (mpi_is_running()) MPI_Abort(comm_of((Resources *)rsc), err);
#else
  (void)rsc;
#endif
  exit(err);
}

AMGX_RC AMGX_resources_create(AMGX_resources_handle *rsc, AMGX_config_handle cfg, void *comm, int device_num,
                              const int *devices) {
  if (rsc) *rsc = NULL;
  REQUIRE(NULL, rsc && cfg, "the place for the resources, or their configuration, is NULL");
  REQUIRE(NULL, device_num == 0 || (device_num > 0 && devices && devices[0] >= 0), "the list of devices is not valid");
#if CAIRN_MPI
  REQUIRE(NULL, !comm || *(MPI_Comm *)comm != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
#endif
  Resources *resources = malloc(sizeof *resources);
  if (!resources) return OUT_OF_MEMORY(NULL);
  *resources = (Resources){{resources}, 1, config_retain(cfg), device_num ? devices[0] : 0, .has_comm = comm};
#if CAIRN_MPI
  resources->comm = comm ? *(MPI_Comm *)comm : MPI_COMM_WORLD;
#endif
  resources->on_first_rank = !rank_in(resources);
  *rsc = (AMGX_resources_handle)resources;
  return AMGX_RC_OK;
}

AMGX_RC AMGX_resources_create_simple(AMGX_resources_handle *rsc, AMGX_config_handle cfg) {
  return AMGX_resources_create(rsc, cfg, NULL, 0, NULL);
}

static void release(Resources *resources) {
  if (--resources->references) return;
  for (int space = 0; space < MEMORY_SPACES; space++) {
    cairn_context_release(resources->alone[space]);
    cairn_context_release(resources->shared[space]);
  }
  config_release(resources->config);
  free(resources);
}

AMGX_RC AMGX_resources_destroy(AMGX_resources_handle rsc) {
  REQUIRE(NULL, rsc, "the resources are NULL");
  release((Resources *)rsc);
  return AMGX_RC_OK;
}

const cairn_settings *resource_settings(const void *owner) {
  return ((const Object *)owner)->resources->config->settings;
}

static cairn_context_options options_for(const Resources *resources, AMGX_MemorySpace space) {
  return space == AMGX_host ? (cairn_context_options){.device = CAIRN_DEVICE_CPU}
                            : (cairn_context_options){.choose_gpu = 1, .gpu = resources->gpu};
}

/* A context that failed to start is not kept. */
static AMGX_RC check_start(const Resources *resources, cairn_context **context, int err) {
  const AMGX_RC code = context_outcome(resources, *context, err);
  if (code) cairn_context_release(*context), *context = NULL;
  return code;
}

static AMGX_RC start_alone(Resources *resources, AMGX_MemorySpace space) {
  static atomic_flag mentioned = ATOMIC_FLAG_INIT;
  const cairn_context_options options = options_for(resources, space);
  cairn_context **context = &resources->alone[space];
  TRY(check_start(resources, context, cairn_context_create(context, &options)));
  if (space == AMGX_device && describe_context(*context).device == CAIRN_DEVICE_CPU &&
      !atomic_flag_test_and_set(&mentioned))
    announce(resources, "Cairn has no GPU to use here, so device modes run on the CPU.\n");
  return AMGX_RC_OK;
}

AMGX_RC shared_context(const Object *object, cairn_context **context) {
  Resources *resources = object->resources;
  *context = object->context;
  if (!resources->has_comm) return AMGX_RC_OK;
#if CAIRN_MPI
  REQUIRE(object, mpi_is_running(), "the resources have a communicator, but MPI is not running");
  const AMGX_MemorySpace space = AMGX_GET_MODE_VAL(AMGX_MemorySpace, object->mode);
  const cairn_context_options options = options_for(resources, space);
  cairn_context **shared = &resources->shared[space];
  int ranks = 1;
  if (!*shared) MPI_Comm_size(resources->comm, &ranks);
  if (ranks > 1) TRY(check_start(resources, shared, cairn_context_create_mpi(shared, resources->comm, &options)));
  if (*shared) *context = *shared;
  return AMGX_RC_OK;
#else
  return REFUSE(object, AMGX_RC_BAD_PARAMETERS, "the resources have a communicator, but Cairn was built without MPI");
#endif
}

#define OR_IS(one) || mode == (one)

AMGX_RC object_describe(Object *object, AMGX_resources_handle rsc, AMGX_Mode mode) {
  Resources *resources = (Resources *)rsc;
  REQUIRE(NULL, resources, "the resources are NULL");
  if (!(false AMGX_FORALL_BUILDS(OR_IS)))
    return REFUSE(resources, AMGX_RC_BAD_MODE, "mode %d is %s; use AMGX_mode_dDDI, dDFI or dFFI, or their host forms",
                  mode, false AMGX_FORCOMPLEX_BUILDS(OR_IS) ? "complex, and Cairn solves real systems" : "not valid");
  const AMGX_MemorySpace space = AMGX_GET_MODE_VAL(AMGX_MemorySpace, mode);
  if (!resources->alone[space]) TRY(start_alone(resources, space));
  *object = (Object){resources, mode, resources->alone[space]};
  return AMGX_RC_OK;
}

AMGX_RC object_create(Object **object, size_t bytes, AMGX_resources_handle rsc, AMGX_Mode mode) {
  Object base;
  *object = NULL;
  TRY(object_describe(&base, rsc, mode));
  if (!(*object = calloc(1, bytes))) return OUT_OF_MEMORY(rsc);
  **object = base;
  base.resources->references++;
  return AMGX_RC_OK;
}

void object_destroy(Object *object) {
  release(object->resources);
  free(object);
}
