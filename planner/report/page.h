/* The report while it is written. It is HTML and SVG with no script. */
#ifndef TUTTI_PLANNER_REPORT_PAGE_H
#define TUTTI_PLANNER_REPORT_PAGE_H

#include "cost_model/topology/topology.h"
#include "thunks/print/plan_rows.h"

typedef struct tutti_page {
  const tutti_plan *plan;
  const tutti_simulation *simulation;
  const tutti_topology *topology; /* May be NULL. */
  bool topology_stands_in;        /* It is the preset of the plan's name, without what may have been set. */
  GString *html;
} tutti_page;

extern const char tutti_page_style[];

/* The one way to write to the page. The format is markup, and every argument is escaped, so a name stays text. */
void tutti_put(const tutti_page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A number with one decimal, and with a point in any locale. */
tutti_label tutti_decimal(double value);

/* The sections that have a file each. */
void tutti_put_timelines(const tutti_page *page);
void tutti_put_traffic_map(const tutti_page *page);
void tutti_put_curves(const tutti_page *page);

#endif
