/* Counted memory. A failed allocation records its error in the context and returns NULL. Frees take NULL. */
#pragma once

#include "core/context.h"

C_LINKAGE_BEGIN

/* Where the context computes; not cleared. */
void *mem_alloc(Ctx *c, size_t bytes);
/* On the host; zeroed. */
void *host_alloc(Ctx *c, size_t bytes);
/* On the host, for messages and fast transfers; not cleared. */
void *pinned_alloc(Ctx *c, size_t bytes);
/* Frees any of the three. */
void mem_free(Ctx *c, void *memory);
void mem_free_newest(Ctx *c);

#define NEW(c, Type, count) ((Type *)mem_alloc(c, sizeof(Type) * (size_t)(count)))
#define HOST_NEW(c, Type, count) ((Type *)host_alloc(c, sizeof(Type) * (size_t)(count)))

void mem_fill(Ctx *c, void *to, int byte, size_t bytes);
/* In stream order, between the host and where the context computes. An unpinned source may be reused at once. */
void mem_copy(Ctx *c, void *to, const void *from, size_t bytes);
/* To or from an array of the caller's, which may be anywhere, and waits. After a failure it leaves `to` alone. */
void mem_copy_any(Ctx *c, void *to, const void *from, size_t bytes);
/* To the host, and waits. After a failure it gives zeros. */
void mem_read(Ctx *c, void *to, const void *from, size_t bytes);
/* One counter or position. */
int64_t mem_read_integer(Ctx *c, const int64_t *from);
void mem_wait(Ctx *c);
/* Whether the context's kernels can use the caller's array where it is. */
bool mem_is_resident(Ctx *c, const void *memory);

/* Temporaries, freed when the enclosing block ends. */
enum { SCOPE_CAPACITY = 24 };
typedef struct {
  Ctx *c;
  int count;
  void *held[SCOPE_CAPACITY];
} Scope;
void scope_end(Scope *scope);
void *scope_hold(Scope *scope, void *memory);
void *scope_zeros(Scope *scope, size_t bytes);
/* The array itself if it is resident, else a copy that is. */
const void *scope_resident(Scope *scope, const void *array, size_t bytes);
/* A host copy of a resident array. */
void *scope_download(Scope *scope, const void *array, size_t bytes);

#define SCOPE(name, context) __attribute__((cleanup(scope_end))) Scope name = {context, 0, {NULL}}
#define TEMP(scope, Type, count) ((Type *)scope_hold(&(scope), NEW((scope).c, Type, count)))
#define TEMP_ZEROS(scope, Type, count) ((Type *)scope_zeros(&(scope), sizeof(Type) * (size_t)(count)))
#define HOST_TEMP(scope, Type, count) ((Type *)scope_hold(&(scope), HOST_NEW((scope).c, Type, count)))

C_LINKAGE_END
