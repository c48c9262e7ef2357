/* Numbers as spreadsheets write them: 1234.5, 1234,5, 1.234,5, 1 234,5 or 1,234.5. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_TABLE_NUMBERS_H
#define TUTTI_COST_MODEL_CALIBRATE_TABLE_NUMBERS_H

#include "base/error.h"

/* A bit set of the decimal marks that a number, or a whole table, may have. */
enum { TUTTI_DECIMAL_POINT = 1, TUTTI_DECIMAL_COMMA = 2, TUTTI_EITHER_MARK = 3 };

/* Returns the marks with which the cell is a number: both for 1,234 and for 12, and none for a word. */
int tutti_marks_of(const char *cell);
/* Returns NaN unless the cell is a number with this decimal mark. */
double tutti_table_number(const char *cell, int mark);

#endif
