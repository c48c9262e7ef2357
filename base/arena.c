#include "base/arena.h"

#include <string.h>

#include "base/c_locale.h"

enum { BLOCK_BYTES = 64 * 1024, ALIGNMENT = 8 };

struct tutti_arena {
  GPtrArray *blocks;
  GSList *retained;
  char *next;
  size_t left;
};

tutti_arena *tutti_arena_create(void) {
  tutti_arena *arena = g_atomic_rc_box_new0(tutti_arena);
  arena->blocks = g_ptr_array_new_with_free_func(g_free);
  return arena;
}

static void clear_arena(gpointer arena) {
  g_ptr_array_unref(((tutti_arena *)arena)->blocks);
  g_slist_free_full(((tutti_arena *)arena)->retained, (GDestroyNotify)tutti_arena_free);
}

void tutti_arena_free(tutti_arena *arena) {
  if (arena) g_atomic_rc_box_release_full(arena, clear_arena);
}

void tutti_arena_retain(tutti_arena *arena, tutti_arena *other) {
  arena->retained = g_slist_prepend(arena->retained, g_atomic_rc_box_acquire(other));
}

static char *add_block(tutti_arena *arena, size_t count, size_t size) {
  char *block = g_malloc0_n(count, size);
  g_ptr_array_add(arena->blocks, block);
  return block;
}

void *tutti_arena_alloc(tutti_arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > BLOCK_BYTES / 4) return add_block(arena, count, size);
  bytes = (MAX(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (bytes > arena->left) {
    arena->next = add_block(arena, 1, BLOCK_BYTES);
    arena->left = BLOCK_BYTES;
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
