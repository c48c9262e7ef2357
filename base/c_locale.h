/* printf and jansson follow the locale, and an embedder may have chosen one with a decimal comma. */
#ifndef TUTTI_BASE_C_LOCALE_H
#define TUTTI_BASE_C_LOCALE_H

#include <locale.h>

typedef struct tutti_c_locale {
  locale_t own, former;
} tutti_c_locale;

static inline tutti_c_locale tutti_enter_c_locale(void) {
  const locale_t own = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* glibc and musl allocate nothing for it. */
  return (tutti_c_locale){own, uselocale(own)};
}

static inline void tutti_leave_c_locale(const tutti_c_locale *scope) {
  uselocale(scope->former);
  if (scope->own) freelocale(scope->own);
}

/* Until the end of the block, and for this thread alone. */
#define TUTTI_IN_C_LOCALE \
  __attribute__((cleanup(tutti_leave_c_locale), unused)) const tutti_c_locale c_locale = tutti_enter_c_locale()

#endif
