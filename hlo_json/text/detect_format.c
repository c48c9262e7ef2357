/* Recognizes binary protobuf, text protobuf, MLIR bytecode and other binary data by their first bytes. */
#include "hlo_json/text/detect_format.h"

#include <string.h>

#define HOW_TO_GET_TEXT \
  "for the text, dump with --xla_dump_hlo_as_text, use compile().as_text() in JAX, or convert it with XLA's hlo-opt"

enum { FIRST_FIELD = 0x0A, SECOND_FIELD = 0x12, THIRD_FIELD = 0x1A }; /* Length-delimited field tags. */

/* An HloModuleProto begins with its name. It is the first field of an HloProto, which is the first field of an
 * HloSnapshot. */
static bool is_binary_proto(const guchar *at, const guchar *end) {
  for (int depth = 0; depth < 3 && at < end && *at++ == FIRST_FIELD; depth++) {
    uint64_t length = 0;
    for (int shift = 0; at < end && shift < 35; shift += 7) {
      length |= (uint64_t)(*at & 0x7F) << shift;
      if (*at++ < 0x80) break;
    }
    const guchar *after = at;
    while (after < end && (uint64_t)(after - at) < length && *after >= ' ') after++;
    if ((uint64_t)(after - at) == length && after < end && (*after == SECOND_FIELD || *after == THIRD_FIELD))
      return true;
  }
  return false;
}

static bool starts_with(const char *bytes, size_t size, const char *start) {
  return size >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

tutti_error *tutti_refuse_unsupported_format(const char *bytes, size_t size) {
  if (is_binary_proto((const guchar *)bytes, (const guchar *)bytes + size))
    return tutti_invalid("expected HLO text or JSON, found XLA's binary protobuf (.hlo.pb); " HOW_TO_GET_TEXT);
  if (starts_with(bytes, size, "name: \"") || starts_with(bytes, size, "hlo_module {\n  name: "))
    return tutti_invalid("expected HLO text or JSON, found protobuf's text format (.pbtxt); " HOW_TO_GET_TEXT);
  if (starts_with(bytes, size, "ML\xEFR"))
    return tutti_invalid("expected HLO, found MLIR bytecode; in JAX, use jit(f).lower(...).compile().as_text()");
  const char *zero = memchr(bytes, '\0', size);
  if (!zero) return NULL;
  const bool may_be_wide = size >= 4 && zero - bytes < 2 && zero[2] == '\0' && zero[1] != '\0';
  return tutti_invalid("expected HLO text or JSON in UTF-8, found binary data (a zero byte at offset %td)%s",
                       zero - bytes, may_be_wide ? "; if this is UTF-16, it needs a byte-order mark" : "");
}
