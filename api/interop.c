/* Small services for the layers above: one verdict on all ranks, floats at the boundary, and pinned memory. */
#include "core/kernel.h"
#include "core/vector.h"

KERNEL(convert_reals, Vec to, from;) { vec_set(a.to, i, vec_get(a.from, i)); }

#if HOST_PASS

#include "cairn_interop.h"

int cairn_agree(cairn_context *c, int code, const char *message) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  if (code) fail(c, code, "%s", message ? message : "");
  agree(c);
  return context_leave(c);
}

static Vec reals_at(const void *data, size_t size) {
  return (Vec){.data = (void *)data, .precision = size == sizeof(float) ? SINGLE : DOUBLE};
}

static bool is_size_of_real(size_t size) { return size == sizeof(float) || size == sizeof(double); }

static void copy_reals(Ctx *c, void *to, size_t to_size, const void *from, size_t from_size, int64_t count) {
  SCOPE(scope, c);
  if (to_size != from_size) {
    void *converted = TEMP(scope, char, to_size *count);
    from = scope_resident(&scope, from, from_size * count);
    LAUNCH(c, convert_reals, count, reals_at(converted, to_size), reals_at(from, from_size));
    from = converted;
  }
  mem_copy_any(c, to, from, to_size * count);
}

int cairn_copy_reals(cairn_context *c, void *to, size_t to_size, const void *from, size_t from_size, int64_t count) {
  if (!c) return CAIRN_ERROR_ARGUMENT;
  context_enter(c);
  if (count < 0 || (count && (!to || !from)) || !is_size_of_real(to_size) || !is_size_of_real(from_size))
    fail(c, CAIRN_ERROR_ARGUMENT, "a copy needs two arrays of floats or doubles, and their length");
  else if (count)
    copy_reals(c, to, to_size, from, from_size, count);
  return context_leave(c);
}

void cairn_pin(void *memory, size_t bytes) {
  if (CAIRN_CUDA && memory && bytes) gpu_pin(memory, bytes);
}

void cairn_unpin(void *memory) {
  if (CAIRN_CUDA && memory) gpu_unpin(memory);
}

#endif
