/* The whole public API. docs/api.md is its guide.
 *
 * Option structs take zero as the default of every field, so begin with {0}. Later releases carve new fields out of
 * `reserved`, and keep the sizes of all structs. */
#ifndef TUTTI_TUTTI_H
#define TUTTI_TUTTI_H

#include "tutti/builder.h"
#include "tutti/calibrate.h"
#include "tutti/check.h"
#include "tutti/clique_key.h"
#include "tutti/collective.h"
#include "tutti/cost.h"
#include "tutti/devices.h"
#include "tutti/error.h"
#include "tutti/groups.h"
#include "tutti/handler.h"
#include "tutti/job.h"
#include "tutti/log.h"
#include "tutti/memory.h"
#include "tutti/module.h"
#include "tutti/optimize.h"
#include "tutti/plan.h"
#include "tutti/runtime.h"
#include "tutti/step_time.h"
#include "tutti/steps.h"
#include "tutti/text.h"
#include "tutti/thunks.h"
#include "tutti/topology.h"
#include "tutti/types.h"

#endif
