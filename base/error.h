/* Creating and propagating errors. */
#ifndef TUTTI_BASE_ERROR_H
#define TUTTI_BASE_ERROR_H

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

#include "base/printable.h"
#include "tutti/error.h"

#define TUTTI_MUST_USE __attribute__((warn_unused_result))
#define TUTTI_ALWAYS_FAILS __attribute__((warn_unused_result, returns_nonnull))

#define TUTTI_TRY(call)                  \
  do {                                   \
    tutti_error *tried_error = (call);   \
    if (tried_error) return tried_error; \
  } while (0)

TUTTI_ALWAYS_FAILS tutti_error *tutti_fail(tutti_code code, const char *format, ...) G_GNUC_PRINTF(2, 3);
TUTTI_ALWAYS_FAILS tutti_error *tutti_fail_v(tutti_code code, const char *format, va_list arguments)
    G_GNUC_PRINTF(2, 0);
#define tutti_invalid(...) tutti_assume_error(tutti_fail(TUTTI_ERROR_INVALID, __VA_ARGS__))
/* Tells the static analyzer, which ignores returns_nonnull, that the error is not NULL. */
TUTTI_ALWAYS_FAILS static inline tutti_error *tutti_assume_error(tutti_error *error) {
  if (!error) __builtin_unreachable();
  return error;
}

/* Puts "context: " before the message of `error`, which is not NULL. */
TUTTI_ALWAYS_FAILS tutti_error *tutti_error_prefix(tutti_error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Like tutti_error_prefix(), but NULL passes through. Use it as: TUTTI_TRY(tutti_within(call(), name)). */
static inline tutti_error *tutti_within(tutti_error *error, const char *context) {
  return error ? tutti_assume_error(tutti_error_prefix(error, "%s", context)) : NULL;
}

/* Another error with the same code and message. NULL passes through. */
TUTTI_MUST_USE tutti_error *tutti_error_copy(const tutti_error *error);

/* Marks an error that a caller's callback returned. It counts as a root cause whatever its code. NULL passes
 * through. */
tutti_error *tutti_from_callback(tutti_error *error);
bool tutti_is_from_callback(const tutti_error *error);

/* Checks that the reserved fields of a caller's struct are zero. An option from a later release would otherwise be
 * ignored. */
#define TUTTI_CHECK_RESERVED(options) tutti_check_reserved((options)->reserved, G_N_ELEMENTS((options)->reserved))
TUTTI_MUST_USE tutti_error *tutti_check_reserved(const uint64_t *reserved, size_t count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_error, tutti_error_free)

#endif
