/* The label formats of MPI launchers, Slurm and torchrun. */
#include "cost_model/calibrate/log_label.h"

#include <string.h>

/* Open MPI and Horovod: [1,0]<stdout>:, perhaps with a time or a host. */
#define TIME "[A-Z][a-z]{2} [A-Z][a-z]{2} +\\d+ \\d\\d:\\d\\d:\\d\\d \\d{4}"
#define STREAM "(?:" TIME ")?(?:\\[[^][]{0,200}\\]){0,3}<std(?:out|err)>:"
/* MPICH and Intel MPI: [0]. torchrun: [default0]: and [rank0]:. */
#define BRACKETED "\\[[A-Za-z_]{0,40}\\d{1,9}\\]:?"
/* srun, flux and jsrun: 0:. Inside a line it looks like a number's end, so there only the header's label matches. */
#define NUMBERED "[\\d,]+:"
/* The time that kubectl logs and docker logs can put first. */
#define TIMESTAMP "\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z"

tutti_log_labels tutti_log_labels_create(void) {
  return (tutti_log_labels){g_regex_new("^\\s*(?:" STREAM "|" BRACKETED "|" NUMBERED "|" TIMESTAMP ")", 0, 0, NULL),
                            g_regex_new(STREAM "|" BRACKETED, 0, 0, NULL), NULL};
}

void tutti_log_labels_clear(tutti_log_labels *labels) {
  g_regex_unref(labels->leading);
  g_regex_unref(labels->inner);
  g_free(labels->header_label);
}

void tutti_log_labels_learn(tutti_log_labels *labels, const char *header) {
  enum { MAX_LABEL_LENGTH = 256 };
  const size_t length = strcspn(header, "#");
  size_t end = length;
  while (end && g_ascii_isspace(header[end - 1])) end--;
  g_free(labels->header_label);
  labels->header_label =
      end && length <= MAX_LABEL_LENGTH && strchr(":]|>)", header[end - 1]) ? g_strndup(header, length) : NULL;
}

const char *tutti_skip_label(const tutti_log_labels *labels, const char *line) {
  g_autoptr(GMatchInfo) match = NULL;
  int end = 0;
  if (labels->header_label && g_str_has_prefix(line, labels->header_label))
    end = (int)strlen(labels->header_label);
  else if (g_regex_match(labels->leading, line, 0, &match))
    g_match_info_fetch_pos(match, 0, NULL, &end);
  return line + end + strspn(line + end, " \t");
}

/* GLib revalidates the whole text at each match, so lines that are too long for a row are not searched. */
char *tutti_replace_labels(const tutti_log_labels *labels, const char *line, const char *filler) {
  enum { MAX_ROW_LENGTH = 4096 };
  if (strlen(line) > MAX_ROW_LENGTH) return g_strdup(line);
  g_autoptr(GString) text = g_string_new(line);
  if (labels->header_label) g_string_replace(text, labels->header_label, filler, 0);
  char *bare =
      strpbrk(text->str, "[<") ? g_regex_replace_literal(labels->inner, text->str, -1, 0, filler, 0, NULL) : NULL;
  return bare ? bare : g_strdup(text->str);
}
