/* A growing byte buffer with a size limit. */
#include "base/io/bounded_buffer.h"

#include "tutti/text.h"

enum { FIRST_CAPACITY = 1 << 16, MAX_ROOM = 1 << 30 };

tutti_error *tutti_bounded_buffer_check(const tutti_bounded_buffer *buffer, uint64_t size) {
  if (size <= buffer->max_bytes) return NULL;
  return tutti_invalid("larger than the limit of %s", tutti_bytes_label((int64_t)buffer->max_bytes).text);
}

tutti_error *tutti_bounded_buffer_reserve(tutti_bounded_buffer *buffer, size_t *out_room) {
  *out_room = 0;
  TUTTI_TRY(tutti_bounded_buffer_check(buffer, buffer->size));
  if (buffer->size == buffer->capacity) {
    const size_t least = MAX(buffer->expected_size + 1, FIRST_CAPACITY),
                 capacity = MIN(MAX(2 * buffer->capacity, least), buffer->max_bytes + 1);
    char *larger = g_try_realloc(buffer->text, capacity);
    if (!larger)
      return tutti_fail(TUTTI_ERROR_RESOURCE, "out of memory after %s", tutti_bytes_label((int64_t)buffer->size).text);
    buffer->text = larger;
    buffer->capacity = capacity;
  }
  *out_room = MIN(buffer->capacity - buffer->size, MAX_ROOM);
  return NULL;
}

tutti_error *tutti_bounded_buffer_finish(tutti_bounded_buffer *buffer, char **out_text, size_t *out_size) {
  TUTTI_TRY(tutti_bounded_buffer_reserve(buffer, &(size_t){0}));
  buffer->text[buffer->size] = '\0';
  *out_text = g_steal_pointer(&buffer->text);
  *out_size = buffer->size;
  return NULL;
}
