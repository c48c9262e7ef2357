/* What each element type is made of. */
#ifndef TUTTI_BASE_HLO_TYPE_H
#define TUTTI_BASE_HLO_TYPE_H

#include "base/error.h"
#include "tutti/types.h"

enum { TUTTI_TYPE_COUNT = TUTTI_F6E2M3FN + 1 };

typedef enum tutti_type_kind {
  TUTTI_KIND_NONE, /* Tuple, token and opaque. */
  TUTTI_KIND_PRED,
  TUTTI_KIND_SIGNED,
  TUTTI_KIND_UNSIGNED,
  TUTTI_KIND_FLOAT,
  TUTTI_KIND_COMPLEX,
} tutti_type_kind;

tutti_type_kind tutti_kind_of(tutti_type type);
int tutti_type_bits(tutti_type type);
/* An integer of whole bytes, as offsets and sizes are. */
bool tutti_type_is_index(tutti_type type);
/* The value of such an element. Those above INT64_MAX come out negative. */
int64_t tutti_type_load_index(tutti_type type, const void *element);
/* The type with this name, in any case, or 0. */
tutti_type tutti_type_named(const char *name, size_t length);

/* Stores one number written as HLO writes it: "true", "-7", "1e-3", "-inf", "nan". For a complex type it is one part.
 */
TUTTI_MUST_USE tutti_error *tutti_type_store_text(tutti_type type, const char *text, void *element);

/* Whether a number is that of a type. */
bool tutti_type_is_known(tutti_type type);

#endif
