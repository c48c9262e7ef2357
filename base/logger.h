/* Writing to a caller's logger. */
#ifndef TUTTI_BASE_LOGGER_H
#define TUTTI_BASE_LOGGER_H

#include "base/error.h"
#include "tutti/log.h"

static inline bool tutti_logger_is_enabled(const tutti_logger *logger, tutti_log_level level) {
  return logger->write && level <= logger->level;
}
void tutti_logger_printf(const tutti_logger *logger, tutti_log_level level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
