/* What a launcher puts before each piece of a process's output. A row is printed in pieces, so it may have several. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_LOG_LABEL_H
#define TUTTI_COST_MODEL_CALIBRATE_LOG_LABEL_H

#include <glib.h>

typedef struct tutti_log_labels {
  GRegex *leading, *inner; /* The forms of well-known launchers. */
  char *own;               /* What the table's header has, whatever its form; or NULL. */
} tutti_log_labels;

tutti_log_labels tutti_log_labels_create(void);
void tutti_log_labels_clear(tutti_log_labels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_log_labels, tutti_log_labels_clear)

/* The process that prints a header prints its rows too. */
void tutti_log_labels_learn(tutti_log_labels *labels, const char *header);
/* The rest of the line. */
const char *tutti_skip_label(const tutti_log_labels *labels, const char *line);
/* With `filler` in the place of each label inside. The caller frees it. */
char *tutti_replace_labels(const tutti_log_labels *labels, const char *line, const char *filler);

#endif
