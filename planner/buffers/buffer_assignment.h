/* Buffer assignment. The temporaries of each memory space share one allocation, in which buffers that are never live at
 * once may overlap. */
#ifndef TUTTI_PLANNER_BUFFERS_BUFFER_ASSIGNMENT_H
#define TUTTI_PLANNER_BUFFERS_BUFFER_ASSIGNMENT_H

#include "planner/buffers/plan_builder.h"

/* Coalesces, assigns offsets to the temporaries, and moves the thunks and allocations into the plan. */
TUTTI_MUST_USE tutti_error *tutti_assign_buffers(tutti_plan_builder *builder);

/* The same in stages, for the optimizer. The offsets of temporaries cost the most and change no time, so they can wait
 * until the peak matters. The builder keeps the thunks until tutti_plan_builder_finish(). */
typedef struct tutti_buffer_assignment tutti_buffer_assignment;
/* The plan can then be priced, but its offsets and its peak are valid only after one of the packing functions below.
 * The builder must outlive the assignment. */
TUTTI_MUST_USE tutti_error *tutti_buffer_assignment_create(tutti_plan_builder *builder,
                                                           tutti_buffer_assignment **out_assignment);
void tutti_buffer_assignment_free(tutti_buffer_assignment *assignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_buffer_assignment, tutti_buffer_assignment_free)

/* Gives the peak of tutti_assign_buffers(), which packs only a compiled module. */
void tutti_pack_as_compiler(tutti_buffer_assignment *assignment);
/* Packs unless the fragmentation is negligible. */
void tutti_pack_tightly(tutti_buffer_assignment *assignment);
/* Packs, several times if needed, to bring the peak within `limit`. Returns whether it is. The retries take up to half
 * of the search steps in *spare_steps. */
bool tutti_pack_within(tutti_buffer_assignment *assignment, int64_t limit, int64_t *spare_steps);

/* Makes the offsets of copies of the assigned thunks relative to their buffers again. */
void tutti_remove_offsets(const tutti_buffer_assignment *assignment, const tutti_plan_builder *copies);

#endif
