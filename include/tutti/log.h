/* A callback for the library's log messages. Without one, the library logs nothing. */
#ifndef TUTTI_LOG_H
#define TUTTI_LOG_H

#include <stdint.h>

#include "tutti/api.h"

typedef enum tutti_log_level {
  TUTTI_LOG_WARNING, /* The call succeeds, but probably does not do what was intended. */
  TUTTI_LOG_INFO,    /* What was assumed, opened or dropped. */
  TUTTI_LOG_DEBUG,   /* Each algorithm that was chosen, and each clique. */
} tutti_log_level;

/* The library copies this struct. `write` may be NULL. It runs on the thread that called the library, before that call
 * returns. It must not call the library, throw or longjmp. `message` is one line, and is valid only during the call. */
typedef struct tutti_logger {
  void (*write)(void *context, tutti_log_level level, const char *message);
  void *context;
  tutti_log_level level; /* The most detailed level to report. */
  uint64_t reserved[4];
} tutti_logger;

#endif
