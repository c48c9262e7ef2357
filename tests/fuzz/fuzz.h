/* What the fuzz targets share. Each is one file with LLVMFuzzerTestOneInput(). */
#ifndef TUTTI_TESTS_FUZZ_FUZZ_H
#define TUTTI_TESTS_FUZZ_FUZZ_H

#include "tools/common/cli.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Releases the error, whose message must be one printable line. */
bool succeeds(tutti_error *error);
/* Does all that the command does with a plan, except running it. The saved plan must load and save identically. */
void exercise_plan(const tutti_plan *plan);
/* The path of a file with those bytes, which lasts until the next call. */
const char *as_file(const uint8_t *data, size_t size);

#endif
