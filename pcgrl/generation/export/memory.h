/* Memory for generator.c: from the C library, or in WebAssembly, which has none, from the end of the module's own. */
#include <stddef.h>
#include <stdint.h>

#ifndef __wasm__
#include <stdlib.h>

static void *zeroed(size_t size) { return calloc(1, size); }
static void release(void *memory) { free(memory); }

/* Writing zeros would make the system supply every page, and a solver seldom uses most of its own. */
static void *zeroed_again(void *memory, size_t used, size_t size) { return (void)used, free(memory), zeroed(size); }

#else
#define PAGE_BYTES 65536

static void *zeroed(size_t size) {
    size_t first_page = __builtin_wasm_memory_grow(0, (size + PAGE_BYTES - 1) / PAGE_BYTES);
    return first_page == SIZE_MAX ? NULL : (void *)(first_page * PAGE_BYTES);
}

/* A module has one generator, and they go together. */
static void release(void *memory) { (void)memory; }

static void *zeroed_again(void *memory, size_t used, size_t size) { return (void)size, __builtin_memset(memory, 0, used); }

/* Room in which generator.js writes a request. */
PCGRL_API void *pcgrl_allocate(size_t size) { return zeroed(size); }
#endif
