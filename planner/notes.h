/* Writes a plan's notes, which tell the user what the planner assumed, inferred or left out. */
#ifndef TUTTI_PLANNER_NOTES_H
#define TUTTI_PLANNER_NOTES_H

#include "planner/analysis/call_graph_info.h"

/* The rest of the plan must be complete. */
void tutti_write_notes(tutti_plan *plan, const tutti_module *module, const tutti_call_graph_info *call_graph,
                       bool topology_is_assumed, const tutti_plan_options *options);

#endif
