/* Formats sizes and times with three significant digits, in any locale. */
#include <glib.h>
#include <math.h>

#include "tutti/text.h"

static tutti_label make_label(double value, double step, const char *const *units, gboolean plain_integers) {
  for (; value >= step && units[1]; units++) value /= step;
  const char *format = value >= 1e9                                                  ? "%.2e"
                       : value >= 99.95 || (plain_integers && value == floor(value)) ? "%.0f"
                       : value >= 9.995                                              ? "%.1f"
                                                                                     : "%.2f";
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  tutti_label label;
  g_snprintf(label.text, sizeof label.text, "%s %s", g_ascii_formatd(number, sizeof number, format, value), *units);
  return label;
}

tutti_label tutti_bytes_label(int64_t bytes) {
  return make_label((double)bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL}, TRUE);
}

tutti_label tutti_flops_label(double flops) {
  return make_label(flops, 1000, (const char *[]){"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP", "EFLOP", NULL},
                    TRUE);
}

tutti_label tutti_time_label(double microseconds) {
  return make_label(microseconds, 1000, (const char *[]){"us", "ms", "s", NULL}, FALSE);
}
