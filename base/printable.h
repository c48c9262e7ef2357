/* Text that is safe to print, whatever a file put into it. */
#ifndef TUTTI_BASE_PRINTABLE_H
#define TUTTI_BASE_PRINTABLE_H

#include <glib.h>
#include <stdbool.h>

/* Control codes, and the marks that turn the direction of text. */
bool tutti_steers_terminal(gunichar character);
/* A copy that is valid UTF-8 and holds no control code, so that a name from a file cannot steer a terminal. */
char *tutti_printable(const char *text);
/* The same of formatted text, whose numbers do not follow the locale. */
char *tutti_printable_v(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

#endif
