#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/intake.h"

enum { WITH_GZIP_HEADER = 16 };

bool tutti_is_gzip(const char *bytes, size_t size) { return size >= 2 && bytes[0] == '\x1F' && bytes[1] == '\x8B'; }

/* As with gzip itself, members may follow each other, and other bytes after the last are ignored. */
static tutti_error *inflate_members(z_stream *stream, const char *end, tutti_intake *intake) {
  for (;;) {
    size_t room;
    TUTTI_TRY(tutti_intake_reserve(intake, &room));
    stream->avail_in = (uInt)MIN(end - (const char *)stream->next_in, G_MAXINT);
    stream->next_out = (Bytef *)intake->text + intake->size;
    stream->avail_out = (uInt)room;
    const int status = inflate(stream, Z_NO_FLUSH);
    intake->size += room - stream->avail_out;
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
  g_auto(tutti_intake) intake = {.max_bytes = max_bytes};
  tutti_error *error = inflate_members(&stream, bytes + size, &intake);
  inflateEnd(&stream);
  return error ? error : tutti_intake_finish(&intake, out_text, out_size);
}
