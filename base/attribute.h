/* The attributes of an instruction, as HLO text spells them. */
#ifndef TUTTI_BASE_ATTRIBUTE_H
#define TUTTI_BASE_ATTRIBUTE_H

#include "base/scanner.h"

/* One that HLO text has no spelling for here, such as a protobuf's metadata, is JSON. */
typedef struct tutti_attribute {
  tutti_span name, value;
} tutti_attribute;

/* NULL if there is none. */
const tutti_span *tutti_attribute_find(const tutti_attribute *attributes, int count, const char *name);
/* The value without its quotes, or NULL for NULL. The caller frees the text. */
char *tutti_attribute_text(const tutti_span *value);
/* The value of one member of {key="text" other=3}, or of its JSON, in either key spelling; or NULL. */
char *tutti_attribute_member(const tutti_span *value, const char *key);

#endif
