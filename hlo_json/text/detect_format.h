/* Files of XLA's that tutti cannot read, and how to get one that it can. */
#ifndef TUTTI_HLO_JSON_TEXT_DETECT_FORMAT_H
#define TUTTI_HLO_JSON_TEXT_DETECT_FORMAT_H

#include "base/error.h"

/* Fails for binary data, and for protobuf's text format. */
TUTTI_MUST_USE tutti_error *tutti_refuse_foreign(const char *bytes, size_t size);

#endif
