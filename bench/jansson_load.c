/* The baseline for reading protobuf JSON. It prints the seconds that jansson alone takes to load a file. */
#include <glib.h>
#include <jansson.h>
#include <stdio.h>

int main(int count, char **arguments) {
  const gint64 began_us = g_get_monotonic_time();
  g_autofree char *text = NULL;
  gsize size = 0;
  if (count != 2 || !g_file_get_contents(arguments[1], &text, &size, NULL)) {
    fputs("usage: jansson_load FILE\n", stderr);
    return 2;
  }
  json_error_t problem;
  json_t *json = json_loadb(text, size, 0, &problem);
  const gint64 ended_us = g_get_monotonic_time();
  if (!json) {
    fprintf(stderr, "%s:%d: %s\n", arguments[1], problem.line, problem.text);
    return 1;
  }
  printf("%.6f\n", (double)(ended_us - began_us) / G_USEC_PER_SEC);
  json_decref(json);
  return 0;
}
