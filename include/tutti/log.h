/* Where the library tells what it decides and does. Without a logger it is silent. */
#ifndef TUTTI_LOG_H
#define TUTTI_LOG_H

#include <stdint.h>

#include "tutti/api.h"

typedef enum tutti_log_level {
  TUTTI_LOG_WARNING, /* The call succeeds, but probably not as was meant. */
  TUTTI_LOG_INFO,    /* What was assumed, opened or dropped. */
  TUTTI_LOG_DEBUG,   /* Each choice of an algorithm, and each clique. */
} tutti_log_level;

/* It is copied. `write` may be NULL. It is called on the thread that called the library, before that call returns, and
 * must not call the library back, throw or longjmp. The message is one line, and is valid for the call only. */
typedef struct tutti_logger {
  void (*write)(void *context, tutti_log_level level, const char *message);
  void *context;
  tutti_log_level level; /* The most detailed that is wanted. */
  uint64_t reserved[4];
} tutti_logger;

#endif
