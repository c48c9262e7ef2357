/* Removes the rank labels that a launcher puts before a process's output. A row is printed in several writes, so it may
 * contain several labels. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_LOG_LABEL_H
#define TUTTI_COST_MODEL_CALIBRATE_LOG_LABEL_H

#include <glib.h>

typedef struct tutti_log_labels {
  GRegex *leading, *inner; /* The formats of well-known launchers. */
  char *header_label;      /* The label of the table's header, in any format; or NULL. */
} tutti_log_labels;

tutti_log_labels tutti_log_labels_create(void);
void tutti_log_labels_clear(tutti_log_labels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_log_labels, tutti_log_labels_clear)

/* Remembers the header's label, since the same process prints the rows. */
void tutti_log_labels_learn(tutti_log_labels *labels, const char *header);
/* Returns the line after its leading label. */
const char *tutti_skip_label(const tutti_log_labels *labels, const char *line);
/* Returns the line with `filler` in place of each inner label. The caller frees it. */
char *tutti_replace_labels(const tutti_log_labels *labels, const char *line, const char *filler);

#endif
