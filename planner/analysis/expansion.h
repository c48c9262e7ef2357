/* A short program can stand for more than any memory holds: each call gets thunks of its own, a tuple may hold another
 * twice, and a few bytes may spell a million devices. This pass adds all that up before anything is expanded. */
#ifndef TUTTI_PLANNER_ANALYSIS_EXPANSION_H
#define TUTTI_PLANNER_ANALYSIS_EXPANSION_H

#include "planner/analysis/call_graph_info.h"

TUTTI_MUST_USE tutti_error *tutti_check_expansion(const tutti_module *module, const tutti_survey *survey,
                                                  bool optimizes);

#endif
