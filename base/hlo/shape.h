/* HLO shapes: arrays with a layout, and tuples of shapes. They are immutable and live in an arena. */
#ifndef TUTTI_BASE_HLO_SHAPE_H
#define TUTTI_BASE_HLO_SHAPE_H

#include "base/arena.h"
#include "base/hlo/attribute.h"
#include "base/hlo/type.h"
#include "base/limits.h"

typedef struct tutti_shape tutti_shape;
struct tutti_shape {
  tutti_type type;
  int rank;                      /* For a tuple, the number of members. */
  const int64_t *dims;           /* A dynamic dimension counts as its bound. */
  const int64_t *minor_to_major; /* Dimension numbers, fastest first. */
  const tutti_shape *const *members;
  const int *leaves_before; /* For each member, the index of its first leaf. */
  int element_bits;         /* As stored: below 8 only if the layout packs elements, as E(4) does. */
  bool tiled;               /* The layout names tiles. tutti stores the array without them. */
  bool is_on_host;          /* The layout names the host's memory space. */
  tutti_span tiles;         /* As HLO writes them, such as T(8,128)(2,1). */
  uint64_t dynamic_dims;    /* A bit for each dimension whose size is only a bound. */
  int depth;                /* The nesting depth of tuples. */
  int leaves;               /* Arrays inside, at any depth; an array is its own leaf, and a token has none. */
  int64_t elements, bytes;  /* For a tuple, `elements` counts the members at all depths. */
};

/* The arguments for creating an array shape. */
typedef struct tutti_array_spec {
  tutti_type type;
  int rank;
  const int64_t *dims;
  const int64_t *minor_to_major; /* NULL is row-major. */
  int element_bits;              /* 0 is whole bytes. */
  tutti_span tiles;
  uint64_t dynamic_dims;
  bool is_on_host;
} tutti_array_spec;

enum { TUTTI_HOST_MEMORY_SPACE = 5 }; /* XLA's number, as in S(5). */

static inline bool tutti_shape_is_tuple(const tutti_shape *shape) { return shape->type == TUTTI_TUPLE; }
static inline bool tutti_shape_is_array(const tutti_shape *shape) { return shape->element_bits > 0; }
/* The size of an array without sub-byte packing. */
static inline int64_t tutti_plain_bytes(const tutti_shape *array) {
  return array->elements * tutti_type_size(array->type);
}

/* These copy what they are given into `arena`, and check the layout and the limits. */
TUTTI_MUST_USE tutti_error *tutti_shape_array(tutti_arena *arena, tutti_array_spec spec, const tutti_shape **out_shape);
TUTTI_MUST_USE tutti_error *tutti_shape_tuple(tutti_arena *arena, const tutti_shape *const *members, int count,
                                              const tutti_shape **out_shape);

const tutti_shape *tutti_shape_scalar(tutti_arena *arena, tutti_type type);
/* A row-major array. Its size must be known to be within the limits. */
const tutti_shape *tutti_shape_of_dims(tutti_arena *arena, tutti_type type, tutti_dims dims);

/* These two point into the shape. */
tutti_array_spec tutti_shape_spec(const tutti_shape *array);
tutti_array_info tutti_shape_describe(const tutti_shape *array);

/* These derive one array shape from another. */
const tutti_shape *tutti_shape_clone(tutti_arena *arena, const tutti_shape *array);
const tutti_shape *tutti_shape_row_major(tutti_arena *arena, const tutti_shape *array, int element_bits);
/* The same dimensions and order with another type. The size must be known to be within the limit. */
const tutti_shape *tutti_shape_retyped(tutti_arena *arena, const tutti_shape *array, tutti_type type);
/* One of `count` equal parts along a dimension. */
const tutti_shape *tutti_shape_part(tutti_arena *arena, const tutti_shape *array, int dimension, int count);
/* The plain layout, which callers and .npy files use: row-major, with no sub-byte packing. */
const tutti_shape *tutti_shape_plain(tutti_arena *arena, const tutti_shape *array);
TUTTI_MUST_USE tutti_error *tutti_shape_resize(tutti_arena *arena, const tutti_shape *array, int dimension,
                                               int64_t size, const tutti_shape **out_shape);

tutti_dims tutti_dims_of(const tutti_shape *array);
bool tutti_same_dims(const tutti_shape *a, const tutti_shape *b);
/* Equal types, dimensions and nesting. Layouts may differ. */
bool tutti_shape_compatible(const tutti_shape *a, const tutti_shape *b);
bool tutti_shape_is_row_major(const tutti_shape *array);
/* The distance in elements between neighbours along each dimension. */
void tutti_shape_strides(const tutti_shape *array, int64_t *out_strides);
/* The member of a tuple that has the array of this number, counting depth first. */
int tutti_shape_member_with_leaf(const tutti_shape *tuple, int leaf);
/* That array. An array is its own leaf. */
const tutti_shape *tutti_shape_leaf(const tutti_shape *shape, int leaf);
/* Appends the array leaves to `leaves`, depth first. */
void tutti_shape_collect_leaves(const tutti_shape *shape, GPtrArray *leaves);

/* HLO's spelling, with the layout only where it is not row-major. The caller frees the text. */
char *tutti_shape_to_text(const tutti_shape *shape);
/* The same, with tiles and dynamic dimensions. */
char *tutti_shape_to_full_text(const tutti_shape *shape);
GString *tutti_append_full_shape(GString *text, const tutti_shape *shape);
/* Caches recently parsed shapes by their text, since programs repeat a few. It must not outlive the text. */
typedef struct tutti_shape_reader {
  tutti_arena *arena;
  struct tutti_spelled_shape {
    tutti_span spelling;
    const tutti_shape *shape;
  } * recent;
  size_t recent_count; /* A power of two, or 0 to disable the cache. */
} tutti_shape_reader;
TUTTI_MUST_USE tutti_error *tutti_shape_scan(tutti_scanner *scanner, const tutti_shape_reader *reader,
                                             const tutti_shape **out_shape);
TUTTI_MUST_USE tutti_error *tutti_shape_parse(const char *text, tutti_arena *arena, const tutti_shape **out_shape);
/* Whether a shape comes next, rather than a name. */
bool tutti_shape_is_next(tutti_scanner *scanner);

#endif
