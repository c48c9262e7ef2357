/* The attributes of an instruction. They are stored as text, and only these getters give them a type.
 *
 * A value is HLO's {key="text" other=3}, an MLIR dictionary, JSON, or JSON inside a string. A `path` such as
 * "collective_backend_config/is_sync" names a member of it, and NULL the value itself. Each key also matches in camel
 * case. A key that begins with '*' matches at any depth, though never inside a string. Any `value` may be NULL. */
#ifndef TUTTI_BASE_HLO_ATTRIBUTE_H
#define TUTTI_BASE_HLO_ATTRIBUTE_H

#include "base/hlo/scanner.h"
#include "base/limits.h"

/* The value is JSON if it has no HLO text form here, as with a protobuf's metadata. */
typedef struct tutti_attribute {
  tutti_span name, value;
} tutti_attribute;

typedef struct tutti_dims {
  int count;
  int64_t at[TUTTI_MAX_RANK];
} tutti_dims;
bool tutti_dims_have(const tutti_dims *dims, int64_t value);

/* These two describe one dimension. */
typedef struct tutti_padding {
  int64_t low, high, interior;
} tutti_padding;
typedef struct tutti_window {
  int64_t size, stride, low, high, base_dilation, window_dilation;
} tutti_window;

/* The dimension numbers of one dot operand. Only the rhs of a ragged dot has group dimensions. */
typedef struct tutti_dot_dimensions {
  tutti_dims batch, contracting, group;
} tutti_dot_dimensions;

/* NULL if there is none. */
static inline const tutti_span *tutti_attribute_find(const tutti_attribute *attributes, int count, const char *name) {
  for (int i = 0; i < count; i++)
    if (tutti_spans_equal(attributes[i].name, (tutti_span){name, strlen(name)})) return &attributes[i].value;
  return NULL;
}

/* These two return the text without quotes, or NULL if it is absent. The caller frees it. */
char *tutti_attribute_text(const tutti_span *value);
char *tutti_attribute_member(const tutti_span *value, const char *path);
bool tutti_attribute_has(const tutti_span *value, const char *path);
bool tutti_attribute_is(const tutti_span *value, const char *path, const char *word);

/* These two leave *number unchanged if the value is absent. They accept quoted numbers, which protobuf writes. */
TUTTI_MUST_USE tutti_error *tutti_attribute_int(const tutti_span *value, const char *path, int64_t min, int64_t max,
                                                int64_t *number);
TUTTI_MUST_USE tutti_error *tutti_attribute_real(const tutti_span *value, const char *path, double max, double *number);
/* For optional hints: returns `otherwise` if the value is absent or not an integer. */
int64_t tutti_attribute_int_or(const tutti_span *value, const char *path, int64_t otherwise);

/* Reads {1,2} or [1,2], with no negative numbers. An absent list is empty. */
TUTTI_MUST_USE tutti_error *tutti_attribute_list(const tutti_span *value, const char *path, tutti_dims *out_list);
/* The same, but requires distinct dimensions below `rank`. Errors call the list `name`. */
TUTTI_MUST_USE tutti_error *tutti_attribute_dimensions(const tutti_span *value, const char *path, const char *name,
                                                       int rank, tutti_dims *out_list);
/* Reads those of operand 0 or 1 from the HLO attributes, or else from the DotDimensionNumbers inside `message`. */
TUTTI_MUST_USE tutti_error *tutti_attribute_dot_dimensions(const tutti_attribute *attributes, int count,
                                                           const tutti_span *message, int operand, int rank,
                                                           tutti_dot_dimensions *out_dimensions);
/* These read 1_2x0_0_3 and {size=3x3 stride=2x2 pad=1_1x1_1}. Each fills `rank` items. */
TUTTI_MUST_USE tutti_error *tutti_attribute_padding(const tutti_span *value, int rank, tutti_padding *out_padding);
TUTTI_MUST_USE tutti_error *tutti_attribute_window(const tutti_span *value, int rank, tutti_window *out_window);

#endif
