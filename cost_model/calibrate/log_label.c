#include "cost_model/calibrate/log_label.h"

#include <string.h>

/* Open MPI and Horovod: [1,0]<stdout>:, perhaps with a time or a host. */
#define TIME "[A-Z][a-z]{2} [A-Z][a-z]{2} +\\d+ \\d\\d:\\d\\d:\\d\\d \\d{4}"
#define STREAM "(?:" TIME ")?(?:\\[[^][]{0,200}\\]){0,3}<std(?:out|err)>:"
/* MPICH and Intel MPI: [0]. torchrun: [default0]: and [rank0]:. */
#define BRACKETED "\\[[A-Za-z_]{0,40}\\d{1,9}\\]:?"
/* srun, flux and jsrun: 0:. Inside a line it looks like the end of a number, so only the header's is looked for. */
#define NUMBERED "[\\d,]+:"

tutti_log_labels tutti_log_labels_create(void) {
  return (tutti_log_labels){g_regex_new("^\\s*(?:" STREAM "|" BRACKETED "|" NUMBERED ")", 0, 0, NULL),
                            g_regex_new(STREAM "|" BRACKETED, 0, 0, NULL), NULL};
}

void tutti_log_labels_clear(tutti_log_labels *labels) {
  g_regex_unref(labels->leading);
  g_regex_unref(labels->inner);
  g_free(labels->own);
}

void tutti_log_labels_learn(tutti_log_labels *labels, const char *header) {
  enum { LONGEST = 256 };
  const size_t length = strcspn(header, "#");
  size_t end = length;
  while (end && g_ascii_isspace(header[end - 1])) end--;
  g_free(labels->own);
  labels->own = end && length <= LONGEST && strchr(":]|>)", header[end - 1]) ? g_strndup(header, length) : NULL;
}

const char *tutti_skip_label(const tutti_log_labels *labels, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  int end = 0;
  if (labels->own && g_str_has_prefix(line, labels->own))
    end = (int)strlen(labels->own);
  else if (g_regex_match(labels->leading, line, 0, &match))
    g_match_info_fetch_pos(match, 0, NULL, &end);
  return line + end + strspn(line + end, " \t");
}

/* GLib checks all of the text again at each match, so only what can be a row is searched. */
char *tutti_replace_labels(const tutti_log_labels *labels, const char *line, const char *filler) {
  enum { LONGEST_ROW = 4096 };
  if (strlen(line) > LONGEST_ROW) return g_strdup(line);
  g_autoptr(GString) text = g_string_new(line);
  if (labels->own) g_string_replace(text, labels->own, filler, 0);
  char *bare =
      strpbrk(text->str, "[<") ? g_regex_replace_literal(labels->inner, text->str, -1, 0, filler, 0, NULL) : NULL;
  return bare ? bare : g_strdup(text->str);
}
