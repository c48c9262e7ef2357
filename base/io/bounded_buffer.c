#include "base/io/bounded_buffer.h"

#include "tutti/text.h"

enum { FIRST_CAPACITY = 1 << 16, MOST_ROOM = 1 << 30 };

tutti_error *tutti_intake_check(const tutti_intake *intake, uint64_t size) {
  if (size <= intake->max_bytes) return NULL;
  return tutti_invalid("larger than the limit of %s", tutti_bytes_label((int64_t)intake->max_bytes).text);
}

tutti_error *tutti_intake_reserve(tutti_intake *intake, size_t *out_room) {
  *out_room = 0;
  TUTTI_TRY(tutti_intake_check(intake, intake->size));
  if (intake->size == intake->capacity) {
    const size_t capacity = MIN(MAX(2 * intake->capacity, FIRST_CAPACITY), intake->max_bytes + 1);
    char *larger = g_try_realloc(intake->text, capacity);
    if (!larger)
      return tutti_fail(TUTTI_ERROR_RESOURCE, "out of memory after %s", tutti_bytes_label((int64_t)intake->size).text);
    intake->text = larger;
    intake->capacity = capacity;
  }
  *out_room = MIN(intake->capacity - intake->size, MOST_ROOM);
  return NULL;
}

tutti_error *tutti_intake_finish(tutti_intake *intake, char **out_text, size_t *out_size) {
  TUTTI_TRY(tutti_intake_reserve(intake, &(size_t){0}));
  intake->text[intake->size] = '\0';
  *out_text = g_steal_pointer(&intake->text);
  *out_size = intake->size;
  return NULL;
}
