/* The whole public API. docs/api.md is its guide.
 *
 * Begin each struct that you fill with {0}: zero is the default of every field that is not marked as needed. Later
 * releases carve new fields out of `reserved`, and keep the sizes of all structs. Enums may gain values, so give each
 * switch a default. A tutti_*_name() of a value that the library does not know is "unknown".
 *
 * A pointer may be NULL where its comment says so or "if wanted", and always for `options`, for `file`, for an array
 * of no elements and in a tutti_*_free(). Any other NULL is a bug in the caller, which the library need not catch.
 *
 * Callbacks must return: they must not throw or longjmp. The library takes over an error that one returns. */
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
