#include "core/primitives.h"

#include <stdlib.h>

#include "core/kernel.h"

KERNEL(number_items, Index *to;) { a.to[i] = (Index)i; }

#if HOST_PASS

Index *count_up(Scope *scope, Index n) {
  Index *items = TEMP(*scope, Index, n);
  LAUNCH(scope->c, number_items, n, items);
  return items;
}

void scan_counts(Ctx *c, const Index *counts, Offset n, Offset *starts) {
  if (failed(c) || !n) return;
  KERNEL_PHASE(c, "scan");
  if (ON_GPU(c)) {
    gpu_scan(c, counts, n, starts);
    return;
  }
  for (Offset k = 0, total = 0; k < n; total += counts[k++]) starts[k] = total;
}

Index select_flagged(Ctx *c, const Index *items, const uint8_t *keep, Index n, Index *kept) {
  Index count = 0;
  if (failed(c) || !n) return 0;
  KERNEL_PHASE(c, "select");
  if (ON_GPU(c)) {
    gpu_select(c, items, keep, n, kept, (Index *)c->partials);
    mem_read(c, &count, c->partials, sizeof count);
    return count;
  }
  Index end = n; /* so that the last write lands on an item that is kept */
  while (end && !keep[end - 1]) end--;
  for (Index k = 0; k < end; k++) kept[count] = items ? items[k] : k, count += keep[k] != 0;
  return count;
}

static int ascending(const void *a, const void *b) {
  Global x = *(const Global *)a, y = *(const Global *)b;
  return (x > y) - (x < y);
}

void sort_pairs(Ctx *c, const Index *keys, const Index *values, Index n, Index *sorted_keys, Index *sorted_values) {
  if (failed(c)) return;
  if (ON_GPU(c)) {
    gpu_sort_pairs(c, keys, values, n, sorted_keys, sorted_values);
    return;
  }
  SCOPE(scope, c);
  Global *pairs = TEMP(scope, Global, n);
  if (!pairs) return;
  for (Index k = 0; k < n; k++) pairs[k] = keys[k] * ((Global)1 << 32) + values[k];
  qsort(pairs, n, sizeof *pairs, ascending);
  for (Index k = 0; k < n; k++)
    sorted_keys[k] = (Index)(pairs[k] >> 32), sorted_values[k] = (Index)(pairs[k] & INT32_MAX);
}

Offset sort_unique(Global *items, Offset n) {
  /* Repeats are mostly near each other, and a small table drops those far faster than the sort would. */
  enum { RECENT = 2048 };
  Global recent[RECENT];
  Offset kept = 0;
  for (Global k = 0; k < RECENT; k++) recent[k] = k + 1; /* which belongs in another place */
  for (Offset k = 0; k < n; k++) {
    const Global item = items[kept] = items[k];
    kept += recent[(uint64_t)item % RECENT] != item;
    recent[(uint64_t)item % RECENT] = item;
  }
  if (!(n = kept)) return 0;
  qsort(items, n, sizeof *items, ascending);
  Offset count = 1;
  for (Offset k = 1; k < n; k++)
    if (items[k] != items[count - 1]) items[count++] = items[k];
  return count;
}

#endif
