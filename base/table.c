/* Prints tables with aligned columns. */
#include "base/table.h"

#include <string.h>

#include "base/printable.h"

struct tutti_table {
  const char *alignment;
  guint columns;
  int *widths;
  GPtrArray *cells;
};

tutti_table *tutti_table_create(const char *alignment) {
  tutti_table *table = g_new(tutti_table, 1);
  const guint columns = (guint)strlen(alignment);
  *table = (tutti_table){alignment, columns, g_new0(int, columns), g_ptr_array_new_with_free_func(g_free)};
  return table;
}

void tutti_table_cell(tutti_table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *cell = tutti_printable_v(format, arguments);
  va_end(arguments);
  int *width = &table->widths[table->cells->len % table->columns];
  *width = MAX(*width, (int)g_utf8_strlen(cell, -1));
  g_ptr_array_add(table->cells, cell);
}

void tutti_table_row(tutti_table *table, const char *const *cells) {
  for (guint column = 0; column < table->columns; column++) tutti_table_cell(table, "%s", cells[column]);
}

void tutti_table_append_to(const tutti_table *table, GString *text) {
  for (guint i = 0; i < table->cells->len; i++) {
    const guint column = i % table->columns;
    const char *cell = table->cells->pdata[i];
    const int padding = table->widths[column] - (int)g_utf8_strlen(cell, -1);
    const int before = table->alignment[column] == 'r' ? padding : 0;
    g_string_append_printf(text, "%*s%s%*s", before, "", cell, padding - before + 2, "");
    if (column + 1 < table->columns) continue;
    while (text->len && text->str[text->len - 1] == ' ') g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
  }
}

void tutti_table_free(tutti_table *table) {
  g_ptr_array_unref(table->cells);
  g_free(table->widths);
  g_free(table);
}

void tutti_append_line(GString *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = tutti_printable_v(format, arguments);
  va_end(arguments);
  g_string_append_printf(text, "%s\n", line);
}
