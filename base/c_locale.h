/* A scope that uses the C locale. printf and jansson follow the locale, and an embedder may have chosen one with a
 * decimal comma. */
#ifndef TUTTI_BASE_C_LOCALE_H
#define TUTTI_BASE_C_LOCALE_H

#include <locale.h>

typedef struct tutti_c_locale {
  locale_t own, saved;
} tutti_c_locale;

static inline tutti_c_locale tutti_enter_c_locale(void) {
  const locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* glibc and musl allocate nothing for it. */
  return (tutti_c_locale){own, uselocale(own)};
}

static inline void tutti_leave_c_locale(const tutti_c_locale *scope) {
  uselocale(scope->saved);
  if (scope->own) freelocale(scope->own);
}

/* Applies to the calling thread until the end of the block. */
#define TUTTI_IN_C_LOCALE \
  __attribute__((cleanup(tutti_leave_c_locale), unused)) const tutti_c_locale c_locale = tutti_enter_c_locale()

#endif
