/* A program as it is pasted: in a code fence, among log lines, or with a logger's label before each of its lines. */
#ifndef TUTTI_HLO_JSON_TEXT_EXTRACT_MODULE_H
#define TUTTI_HLO_JSON_TEXT_EXTRACT_MODULE_H

#include "base/error.h"

/* Overwrites all but the program with spaces, so that places in errors stay those of the user's file. What might be
 * part of the program is left for the reader to judge. It fails if there are two programs. */
TUTTI_MUST_USE tutti_error *tutti_blank_surroundings(char *text, const char *file, bool *out_changed);

#endif
