/* A bump allocator over a list of blocks, with a reference count. */
#include "base/arena.h"

#include <string.h>
#include <sys/mman.h>

#include "base/c_locale.h"
#include "base/machine.h"

/* After this many small blocks, page faults would dominate an arena's cost, so it maps huge pages. */
enum { BLOCK_BYTES = 64 << 10, SMALL_BLOCKS = 16, ALIGNMENT = 8 };

typedef struct block {
  char *start;
  size_t mapped_bytes; /* 0 if it is from the heap. */
} block;

struct tutti_arena {
  GArray *blocks;
  GSList *retained;
  char *next;
  size_t left;
};

static void clear_block(gpointer data) {
  const block *each = data;
  if (each->mapped_bytes)
    munmap(each->start, each->mapped_bytes);
  else
    g_free(each->start);
}

tutti_arena *tutti_arena_create(void) {
  tutti_arena *arena = g_atomic_rc_box_new0(tutti_arena);
  arena->blocks = g_array_new(FALSE, FALSE, sizeof(block));
  g_array_set_clear_func(arena->blocks, clear_block);
  return arena;
}

static void clear_arena(gpointer arena) {
  g_array_unref(((tutti_arena *)arena)->blocks);
  g_slist_free_full(((tutti_arena *)arena)->retained, (GDestroyNotify)tutti_arena_free);
}

void tutti_arena_free(tutti_arena *arena) {
  if (arena) g_atomic_rc_box_release_full(arena, clear_arena);
}

void tutti_arena_retain(tutti_arena *arena, tutti_arena *other) {
  arena->retained = g_slist_prepend(arena->retained, g_atomic_rc_box_acquire(other));
}

void *tutti_arena_adopt(tutti_arena *arena, void *memory) {
  g_array_append_vals(arena->blocks, &(block){memory, 0}, 1);
  return memory;
}

/* Recent kernels align a mapping whose length is a multiple of the huge page. Its tail stays on small pages. */
static char *add_block(tutti_arena *arena, size_t bytes) {
  const size_t mapped_bytes = (bytes + TUTTI_HUGE_PAGE - 1) / TUTTI_HUGE_PAGE * TUTTI_HUGE_PAGE;
  char *start = bytes < TUTTI_HUGE_PAGE
                    ? MAP_FAILED
                    : mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return tutti_arena_adopt(arena, g_malloc0(bytes));
  madvise(start, bytes / TUTTI_HUGE_PAGE * TUTTI_HUGE_PAGE, MADV_HUGEPAGE); /* Only a hint. */
  g_array_append_vals(arena->blocks, &(block){start, mapped_bytes}, 1);
  return start;
}

void *tutti_arena_alloc(tutti_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = G_MAXSIZE;
  if (bytes > BLOCK_BYTES / 4) return add_block(arena, bytes);
  if (bytes == 0) return arena; /* Any address will do. */
  bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (bytes > arena->left) {
    arena->left = arena->blocks->len < SMALL_BLOCKS ? BLOCK_BYTES : TUTTI_HUGE_PAGE;
    arena->next = add_block(arena, arena->left);
  }
  void *memory = arena->next;
  arena->next += bytes;
  arena->left -= bytes;
  return memory;
}

void *tutti_arena_copy(tutti_arena *arena, const void *data, size_t count, size_t size) {
  void *copy = tutti_arena_alloc(arena, count, size);
  return count ? memcpy(copy, data, count * size) : copy;
}

void *tutti_arena_keep(tutti_arena *arena, GArray *array) {
  return tutti_arena_copy(arena, array->data, array->len, g_array_get_element_size(array));
}

char *tutti_arena_strndup(tutti_arena *arena, const char *text, size_t length) {
  return memcpy(tutti_arena_alloc(arena, length + 1, 1), text, length);
}

char *tutti_arena_strdup(tutti_arena *arena, const char *text) {
  return tutti_arena_strndup(arena, text, strlen(text));
}

char *tutti_arena_printf(tutti_arena *arena, const char *format, ...) {
  TUTTI_IN_C_LOCALE;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return tutti_arena_strdup(arena, text);
}
