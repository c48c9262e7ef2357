/* The whole public API. Option structs take zero as the default of every field. */
#ifndef TUTTI_TUTTI_H
#define TUTTI_TUTTI_H

#include "tutti/calibrate.h"
#include "tutti/check.h"
#include "tutti/collective.h"
#include "tutti/cost.h"
#include "tutti/devices.h"
#include "tutti/error.h"
#include "tutti/handler.h"
#include "tutti/job.h"
#include "tutti/module.h"
#include "tutti/optimize.h"
#include "tutti/plan.h"
#include "tutti/runtime.h"
#include "tutti/step_time.h"
#include "tutti/text.h"
#include "tutti/topology.h"
#include "tutti/types.h"

#endif
