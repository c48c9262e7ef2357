/* Text that is safe to print, whatever a file put into it. */
#ifndef TUTTI_BASE_PRINTABLE_H
#define TUTTI_BASE_PRINTABLE_H

#include <glib.h>
#include <stdbool.h>

/* True for control characters and bidirectional overrides. */
bool tutti_is_terminal_control(gunichar character);
/* Returns a copy in valid UTF-8 without those characters, so that a name from a file cannot control a terminal. */
char *tutti_printable(const char *text);
/* Formats in the C locale, and then applies tutti_printable(). */
char *tutti_printable_v(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

#endif
