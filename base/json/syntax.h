/* JSON parsing, with errors that name the line and the cause. */
#ifndef TUTTI_BASE_JSON_SYNTAX_H
#define TUTTI_BASE_JSON_SYNTAX_H

#include <jansson.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
/* For GLib's containers. */
static inline void tutti_json_release(gpointer json) { json_decref(json); }

/* Parses a user's file, in any encoding that tutti_decode() accepts. Duplicate keys are an error. The caller releases
 * *out_json. */
TUTTI_MUST_USE tutti_error *tutti_json_load(const char *bytes, size_t size, const char *file, json_t **out_json);
/* The same for UTF-8 text. If `offset` is not NULL, it reads one value from there and advances *offset past it. */
TUTTI_MUST_USE tutti_error *tutti_json_parse(const char *text, size_t size, const char *file, size_t *offset,
                                             json_t **out_json);
/* Parses any JSON value, or returns NULL. */
json_t *tutti_json_try(const char *text, size_t size);

#endif
