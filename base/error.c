/* Error objects, and the sanitizing of their messages. */
#include "base/error.h"

struct tutti_error {
  tutti_code code;
  char *message;
  bool is_from_callback;
};

tutti_error *tutti_fail_v(tutti_code code, const char *format, va_list arguments) {
  tutti_error *error = g_new(tutti_error, 1);
  *error = (tutti_error){code, tutti_printable_v(format, arguments), false};
  return error;
}

tutti_error *tutti_fail(tutti_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tutti_error *error = tutti_fail_v(code, format, arguments);
  va_end(arguments);
  return error;
}

tutti_error *tutti_error_prefix(tutti_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *context = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  tutti_error *longer = tutti_fail(error->code, "%s: %s", context, error->message);
  longer->is_from_callback = error->is_from_callback;
  tutti_error_free(error);
  return longer;
}

tutti_error *tutti_error_copy(const tutti_error *error) {
  return error ? tutti_fail(error->code, "%s", error->message) : NULL;
}

tutti_error *tutti_from_callback(tutti_error *error) {
  if (error) error->is_from_callback = true;
  return error;
}

bool tutti_is_from_callback(const tutti_error *error) { return error->is_from_callback; }

tutti_code tutti_error_code(const tutti_error *error) { return error->code; }

const char *tutti_error_message(const tutti_error *error) { return error->message; }

void tutti_error_free(tutti_error *error) {
  if (!error) return;
  g_free(error->message);
  g_free(error);
}

tutti_error *tutti_error_create(tutti_code code, const char *message) {
  const bool is_known = code >= TUTTI_ERROR_INVALID && code <= TUTTI_ERROR_LOST;
  return tutti_fail(is_known ? code : TUTTI_ERROR_INVALID, "%s", message ? message : "it failed");
}

tutti_error *tutti_check_reserved(const uint64_t *reserved, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (reserved[i])
      return tutti_fail(TUTTI_ERROR_UNSUPPORTED,
                        "a struct's reserved fields are not zero: it was not initialized, or sets an option that needs "
                        "a newer tutti");
  return NULL;
}
