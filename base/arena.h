/* Arena allocation, for many small objects that are freed together. */
#ifndef TUTTI_BASE_ARENA_H
#define TUTTI_BASE_ARENA_H

#include <glib.h>

typedef struct tutti_arena tutti_arena;

tutti_arena *tutti_arena_create(void);
/* Drops a reference. The memory stays valid while another arena retains it. */
void tutti_arena_free(tutti_arena *arena);
/* Keeps the memory of `other` for as long as that of `arena`. Threads may retain one arena at once. */
void tutti_arena_retain(tutti_arena *arena, tutti_arena *other);

/* Zeroed, aligned to 8 bytes, and never NULL, even for a count of 0. */
__attribute__((returns_nonnull)) void *tutti_arena_alloc(tutti_arena *arena, size_t count, size_t size);
#define tutti_arena_new(arena, type, count) ((type *)tutti_arena_alloc(arena, count, sizeof(type)))

/* Puts the next objects, up to that many bytes, in one block. The heap can then reuse it for one large object. */
void tutti_arena_reserve(tutti_arena *arena, size_t bytes);

/* Takes ownership of memory from g_malloc(), and returns it. */
void *tutti_arena_adopt(tutti_arena *arena, void *memory);
void *tutti_arena_copy(tutti_arena *arena, const void *data, size_t count, size_t size);
/* Copies the elements of `array` into the arena. */
void *tutti_arena_keep(tutti_arena *arena, GArray *array);
char *tutti_arena_strndup(tutti_arena *arena, const char *text, size_t length);
char *tutti_arena_strdup(tutti_arena *arena, const char *text);
char *tutti_arena_printf(tutti_arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_arena, tutti_arena_free)

#endif
