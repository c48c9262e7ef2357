/* Text in aligned columns. */
#ifndef TUTTI_BASE_TABLE_H
#define TUTTI_BASE_TABLE_H

#include <glib.h>

typedef struct tutti_table tutti_table;

/* `alignment` has a letter for each column: l or r. It must outlive the table. */
tutti_table *tutti_table_create(const char *alignment);
/* Fills the next cell, row by row. Control codes in the text are replaced. */
void tutti_table_cell(tutti_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Fills a whole row. */
void tutti_table_row(tutti_table *table, const char *const *cells);
void tutti_table_append_to(const tutti_table *table, GString *text);
void tutti_table_free(tutti_table *table);

/* Appends one line of text, with control codes replaced. */
void tutti_append_line(GString *text, const char *format, ...) G_GNUC_PRINTF(2, 3);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_table, tutti_table_free)

#endif
