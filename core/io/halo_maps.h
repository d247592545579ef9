/* Between global columns and local ones with cairn_halo_maps. */
#pragma once

#include "cairn_interop.h"
#include "core/memory.h"

/* Collective. Checks the maps, and gives the global number of each local column, on the host and in the scope. */
Global *number_local_columns(Scope *scope, const cairn_halo_maps *maps, const Global *starts, int64_t *count);
