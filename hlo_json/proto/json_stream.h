/* Parses JSON that consists mostly of lists of objects. It parses one object at a time, so the whole tree is never in
 * memory. */
#ifndef TUTTI_HLO_JSON_PROTO_JSON_STREAM_H
#define TUTTI_HLO_JSON_PROTO_JSON_STREAM_H

#include "base/json/syntax.h"

typedef struct tutti_json_stream_options {
  int depth;                /* Keys match only at this nesting depth or deeper. */
  const char *list_key;     /* The objects in lists with this key are streamed. */
  const char *repeated_key; /* The member with this key is parsed once for each distinct text. */
} tutti_json_stream_options;

typedef struct tutti_json_stream tutti_json_stream;

/* *out_skeleton is the JSON with an index in place of each streamed object. Returns NULL if there are no such objects,
 * or the skeleton is invalid. `text` and `file` must outlive the stream. */
tutti_json_stream *tutti_json_stream_create(const char *text, size_t size, const char *file,
                                            tutti_json_stream_options options, json_t **out_skeleton);
void tutti_json_stream_free(tutti_json_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_json_stream, tutti_json_stream_free)

/* Parses the object whose index is `item`, or returns `item` itself if it is no index. The caller releases the result
 * and must not modify it. `stream` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_json_stream_parse(tutti_json_stream *stream, json_t *item, json_t **out_json);
/* Whether every object was parsed. Until then, the text is not known to be valid JSON. */
bool tutti_json_stream_is_complete(const tutti_json_stream *stream);

#endif
