/* Replaces invalid UTF-8 and terminal control characters. */
#include "base/printable.h"

#include "base/c_locale.h"

bool tutti_is_terminal_control(gunichar character) {
  return g_unichar_iscntrl(character) || (character >= 0x202A && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

char *tutti_printable(const char *text) {
  char *copy = g_utf8_make_valid(text, -1);
  char *to = copy;
  for (const char *from = copy, *next; *from; from = next) {
    next = g_utf8_next_char(from);
    const gunichar character = g_utf8_get_char(from);
    to += g_unichar_to_utf8(tutti_is_terminal_control(character) ? '?' : character, to);
  }
  *to = '\0';
  return copy;
}

char *tutti_printable_v(const char *format, va_list arguments) {
  TUTTI_IN_C_LOCALE;
  g_autofree char *raw = g_strdup_vprintf(format, arguments);
  return tutti_printable(raw);
}
