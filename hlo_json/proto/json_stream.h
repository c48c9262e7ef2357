/* JSON whose bulk is in lists of objects, which are parsed one at a time so that the whole tree never exists. */
#ifndef TUTTI_HLO_JSON_PROTO_JSON_STREAM_H
#define TUTTI_HLO_JSON_PROTO_JSON_STREAM_H

#include "base/json/syntax.h"

typedef struct tutti_cutting {
  int depth;                /* Keys count only inside at least this many brackets. */
  const char *list_key;     /* The objects of such a list are the pieces. */
  const char *repeated_key; /* Such a member of a piece is parsed once for each way that it is written. */
} tutti_cutting;

typedef struct tutti_json_stream tutti_json_stream;

/* *out_frame is the JSON with a serial number for each piece. It gives NULL if there are none, or the frame is not
 * valid. `text` and `file` must outlive the pieces. */
tutti_json_stream *tutti_pieces_cut(const char *text, size_t size, const char *file, tutti_cutting how,
                                    json_t **out_frame);
void tutti_pieces_free(tutti_json_stream *pieces);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_json_stream, tutti_pieces_free)

/* The piece that `item` of the frame stands for, or else `item` itself. The caller releases it, and leaves it as it is.
 * `pieces` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_pieces_parse(tutti_json_stream *pieces, json_t *item, json_t **out_json);
/* Until this holds, the text is not known to be valid. */
bool tutti_pieces_are_all_parsed(const tutti_json_stream *pieces);

#endif
