/* Finds a program inside other text: in a code fence, among log lines, or with a logger's prefix on each line. */
#ifndef TUTTI_HLO_JSON_TEXT_EXTRACT_MODULE_H
#define TUTTI_HLO_JSON_TEXT_EXTRACT_MODULE_H

#include "base/error.h"

/* Overwrites everything but the program with spaces, so that positions in errors still match the user's file. It keeps
 * any text that might belong to the program. It fails if there are two programs. */
TUTTI_MUST_USE tutti_error *tutti_extract_module(char *text, const char *file, bool *out_changed);

#endif
