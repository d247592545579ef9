/* Scans, selections and sorts, on arrays where the context computes. */
#pragma once

#include "core/memory.h"

C_LINKAGE_BEGIN

/* 0 to n - 1, in the scope. */
Index *count_up(Scope *scope, Index n);
/* starts[k] is the sum of the counts before k. To get the total, add a last count to both. */
void scan_counts(Ctx *c, const Index *counts, Offset n, Offset *starts);
/* Copies, in order, the items whose flag is set, and returns how many. NULL items are 0 to n - 1. */
Index select_flagged(Ctx *c, const Index *items, const uint8_t *keep, Index n, Index *kept);
/* Stable, provided that the values ascend. */
void sort_pairs(Ctx *c, const Index *keys, const Index *values, Index n, Index *sorted_keys, Index *sorted_values);

/* On the host: sorts and drops repeats, and returns how many remain. */
Offset sort_unique(Global *items, Offset n);

C_LINKAGE_END
