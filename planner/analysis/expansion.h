/* Rejects a program that would be too large once expanded. A short program can exceed any memory: each call is inlined,
 * a tuple may contain another twice, and a few bytes can describe a million devices. This pass adds up the sizes before
 * anything is expanded. */
#ifndef TUTTI_PLANNER_ANALYSIS_EXPANSION_H
#define TUTTI_PLANNER_ANALYSIS_EXPANSION_H

#include "planner/analysis/call_graph_info.h"

TUTTI_MUST_USE tutti_error *tutti_check_expansion(const tutti_module *module, const tutti_call_graph_info *call_graph,
                                                  bool optimizes);

#endif
