/* Formats log messages for a caller's logger. */
#include "base/logger.h"

void tutti_logger_printf(const tutti_logger *logger, tutti_log_level level, const char *format, ...) {
  if (!tutti_logger_is_enabled(logger, level)) return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = tutti_printable_v(format, arguments);
  va_end(arguments);
  logger->write(logger->context, level, message);
}
