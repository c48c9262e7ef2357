/* What the two programs share. Each reads a small text from standard input, and prints its result. */
#ifndef CONSUMER_FILTER_H
#define CONSUMER_FILTER_H

#include <stdio.h>
#include <stdlib.h>
#include <tutti/tutti.h>

enum { MAX_INPUT_BYTES = 1 << 16 };

static inline void check(tutti_error *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tutti_error_message(error));
  exit(1);
}

#endif
