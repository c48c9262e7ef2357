/* Decompresses gzip data with zlib. */
#include "base/io/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/io/bounded_buffer.h"
#include "base/machine.h"
#include "tutti/text.h"

enum { WITH_GZIP_HEADER = 16 };

bool tutti_is_gzip(const char *bytes, size_t size) { return size >= 2 && bytes[0] == '\x1F' && bytes[1] == '\x8B'; }

/* Dumps compress about 20 to 1. A far higher ratio suggests a decompression bomb, and parsing takes many times the size
 * of the text. */
static tutti_error *check_ratio(const tutti_bounded_buffer *buffer, size_t zipped) {
  enum { MAX_RATIO = 128, UNCHECKED_BYTES = 1 << 20, MEMORY_DIVISOR = 64 };
  if (buffer->size <= UNCHECKED_BYTES || buffer->size / MAX_RATIO <= zipped) return NULL;
  const int64_t max = tutti_machine_memory() / MEMORY_DIVISOR;
  if (buffer->size <= (uint64_t)max) return NULL;
  return tutti_invalid(
      "it unzips to over %d times its size, so in place of the limit of %s it has one of %s, a %dth of the memory; "
      "unzip it first",
      MAX_RATIO, tutti_bytes_label((int64_t)buffer->max_bytes).text, tutti_bytes_label(max).text, MEMORY_DIVISOR);
}

/* As with gzip itself, members may follow each other, and other bytes after the last are ignored. */
static tutti_error *inflate_members(z_stream *stream, const char *end, tutti_bounded_buffer *buffer) {
  for (const Bytef *first = stream->next_in;;) {
    const bool is_full = buffer->size == buffer->capacity;
    size_t room;
    TUTTI_TRY(tutti_bounded_buffer_reserve(buffer, &room));
    if (is_full) TUTTI_TRY(check_ratio(buffer, (size_t)(stream->next_in - first)));
    stream->avail_in = (uInt)MIN(end - (const char *)stream->next_in, G_MAXINT);
    stream->next_out = (Bytef *)buffer->text + buffer->size;
    stream->avail_out = (uInt)room;
    const int status = inflate(stream, Z_NO_FLUSH);
    buffer->size += room - stream->avail_out;
    if (status == Z_OK) continue;
    if (status != Z_STREAM_END)
      return tutti_invalid("the gzip data is %s", status == Z_BUF_ERROR ? "cut off" : "damaged");
    const char *rest = (const char *)stream->next_in;
    if (!tutti_is_gzip(rest, (size_t)(end - rest))) return NULL;
    inflateReset(stream);
  }
}

tutti_error *tutti_gunzip(const char *bytes, size_t size, uint64_t max_bytes, char **out_text, size_t *out_size) {
  *out_text = NULL;
  *out_size = 0;
  z_stream stream = {.next_in = (const Bytef *)bytes};
  if (inflateInit2(&stream, WITH_GZIP_HEADER + MAX_WBITS) != Z_OK)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "out of memory");
  g_auto(tutti_bounded_buffer) buffer = {.max_bytes = max_bytes};
  tutti_error *error = inflate_members(&stream, bytes + size, &buffer);
  inflateEnd(&stream);
  return error ? error : tutti_bounded_buffer_finish(&buffer, out_text, out_size);
}
