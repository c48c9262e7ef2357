/* A bump allocator over a list of blocks, with a reference count. */
#include "base/arena.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "base/c_locale.h"
#include "base/machine.h"

/* Small blocks fill the gaps that others have left in the heap. A large arena maps huge pages instead, which saves page
 * faults, once the unused end of the last one matters little. */
enum { FIRST_BLOCK_BYTES = 4 << 10, BLOCK_BYTES = 64 << 10, SMALL_BLOCKS = 128, ALIGNMENT = 8 };

typedef struct block {
  char *start;
  size_t mapped_bytes; /* 0 if it is from the heap. */
} block;

struct tutti_arena {
  GArray *blocks;
  GSList *retained;
  char *next;
  size_t left, block_count; /* The count leaves out the blocks that hold only one object. */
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
static char *add_block(tutti_arena *arena, size_t bytes, bool is_huge) {
  const size_t mapped_bytes = (bytes + TUTTI_HUGE_PAGE - 1) / TUTTI_HUGE_PAGE * TUTTI_HUGE_PAGE;
  char *start = bytes < TUTTI_HUGE_PAGE || !is_huge
                    ? MAP_FAILED
                    : mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return tutti_arena_adopt(arena, g_malloc0(bytes));
  madvise(start, bytes / TUTTI_HUGE_PAGE * TUTTI_HUGE_PAGE, MADV_HUGEPAGE); /* Only a hint. */
  g_array_append_vals(arena->blocks, &(block){start, mapped_bytes}, 1);
  return start;
}

static char *take(tutti_arena *arena, size_t bytes) {
  bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  arena->left -= bytes;
  return (arena->next += bytes) - bytes;
}

__attribute__((noinline)) static void *take_from_new_block(tutti_arena *arena, size_t bytes) {
  if (bytes > BLOCK_BYTES / 4) return add_block(arena, bytes, true);
  arena->left = !arena->block_count && bytes <= FIRST_BLOCK_BYTES ? FIRST_BLOCK_BYTES
                : arena->block_count < SMALL_BLOCKS               ? BLOCK_BYTES
                                                                  : TUTTI_HUGE_PAGE;
  arena->next = add_block(arena, arena->left, true);
  arena->block_count++;
  return take(arena, bytes);
}

void *tutti_arena_alloc(tutti_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = G_MAXSIZE;
  if (bytes == 0) return arena; /* Any address will do. */
  return bytes <= arena->left ? take(arena, bytes) : take_from_new_block(arena, bytes);
}

void tutti_arena_reserve(tutti_arena *arena, size_t bytes) {
  if (bytes <= MAX(arena->left, BLOCK_BYTES)) return;
  arena->left = bytes / ALIGNMENT * ALIGNMENT;
  arena->next = add_block(arena, arena->left, bytes > (size_t)SMALL_BLOCKS * BLOCK_BYTES);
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
