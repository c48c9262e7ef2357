/* Gives buffers their places. Temporaries share one allocation, each taking memory that the dead have left. */
#include <string.h>

#include "planner/buffers/free_list.h"
#include "planner/buffers/heap_packer.h"
#include "planner/buffers/liveness.h"
#include "planner/buffers/plan_builder.h"
#include "thunks/staging.h"

enum { ALIGNMENT = 64, MOST_STOWINGS = 64 };
/* Gaps of less than this part of the bytes in use are worth no search. */
enum { NEGLIGIBLE_SHARE = 4096 };

static GArray *list_temporaries(const tutti_draft *draft) {
  const int buffers = (int)draft->buffers->len;
  g_autofree tutti_life *lives =
      tutti_find_lives((tutti_thunk *)draft->thunks->data, (int)draft->thunks->len, buffers, NULL);
  GArray *parcels = g_array_new(FALSE, FALSE, sizeof(tutti_live_interval));
  for (int i = 0; i < buffers; i++) {
    const tutti_draft_buffer *buffer = tutti_draft_buffer_at(draft, i);
    const tutti_live_interval parcel = {i, lives[i].first, lives[i].end,
                                        (buffer->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, 0};
    if (parcel.first >= 0 && parcel.size && buffer->allocation == TUTTI_TEMPORARY) g_array_append_val(parcels, parcel);
  }
  return parcels;
}

/* In one sweep through the thunks. Gives false if that takes more than the limit. */
static bool place_in_order(const GArray *list, int thunks, int64_t *offsets) {
  const tutti_live_interval *parcels = (const tutti_live_interval *)list->data;
  /* Linked lists of indices plus one. */
  g_autofree int *born_at = g_new0(int, thunks + 1), *dying_at = g_new0(int, thunks + 1);
  g_autofree int *next_born = g_new0(int, list->len + 1), *next_dying = g_new0(int, list->len + 1);
  for (int i = (int)list->len; i > 0; i--) {
    next_born[i] = born_at[parcels[i - 1].first];
    next_dying[i] = dying_at[parcels[i - 1].last];
    born_at[parcels[i - 1].first] = dying_at[parcels[i - 1].last] = i;
  }
  g_auto(tutti_free_list) free_list = tutti_free_list_create();
  for (int thunk = 0; thunk < thunks; thunk++) {
    for (int i = born_at[thunk]; i; i = next_born[i]) {
      if (parcels[i - 1].size > TUTTI_MAX_SHAPE_BYTES - free_list.top) return false;
      offsets[parcels[i - 1].buffer] = tutti_free_list_take(&free_list, parcels[i - 1].size);
    }
    for (int i = dying_at[thunk]; i; i = next_dying[i])
      tutti_free_list_give_back(&free_list, offsets[parcels[i - 1].buffer], parcels[i - 1].size);
  }
  return true;
}

static int64_t peak_of(const tutti_draft *draft, const GArray *parcels, const int64_t *offsets) {
  int64_t peak = 0;
  for (guint i = 0; i < parcels->len; i++) {
    const int buffer = g_array_index(parcels, tutti_live_interval, i).buffer;
    peak = MAX(peak, offsets[buffer] + tutti_draft_buffer_at(draft, buffer)->size);
  }
  return peak;
}

/* What the parcels would take if there were no gaps between them. place_in_order() has shown that it is in range. */
static int64_t most_in_use(const GArray *list, int thunks) {
  g_autofree int64_t *growth = g_new0(int64_t, thunks + 1);
  for (const tutti_live_interval *each = (tutti_live_interval *)list->data;
       each < (tutti_live_interval *)list->data + list->len; each++) {
    growth[each->first] += each->size;
    growth[each->last + 1] -= each->size;
  }
  int64_t most = 0;
  for (int64_t thunk = 0, in_use = 0; thunk < thunks; thunk++) {
    in_use += growth[thunk];
    most = MAX(most, in_use);
  }
  return most;
}

/* Gives the size of the allocation, or -1 if that is beyond the limit. */
static int64_t place_temporaries(const tutti_draft *draft, tutti_peak_goal *goal, int64_t *offsets) {
  const int thunks = (int)draft->thunks->len;
  g_autoptr(GArray) parcels = list_temporaries(draft);
  if (!place_in_order(parcels, thunks, offsets)) return -1;
  int64_t peak = peak_of(draft, parcels, offsets);
  if (!goal) return peak;
  int64_t wanted_bytes = MAX(goal->bytes - draft->plan->staging_bytes, 0);
  for (guint i = 0; i < draft->allocations->len; i++)
    wanted_bytes = MAX(wanted_bytes - g_array_index(draft->allocations, int64_t, i), 0);
  const int64_t least = most_in_use(parcels, thunks), steps_kept = goal->spare_steps / 2;
  g_autofree int64_t *others = g_new0(int64_t, draft->buffers->len + 1);
  for (int i = 0; i < MOST_STOWINGS; i++) {
    const bool gaps_decide = least <= wanted_bytes && wanted_bytes < peak;
    const bool may_retry = gaps_decide && goal->spare_steps > steps_kept;
    if (i ? !may_retry : !gaps_decide && peak - least <= least / NEGLIGIBLE_SHARE) break;
    /* A try that does no better may stop at once, unless the next needs its misfits. */
    const int64_t most_bytes = may_retry ? TUTTI_MAX_SHAPE_BYTES : MIN(peak + ALIGNMENT, TUTTI_MAX_SHAPE_BYTES);
    int64_t steps;
    const bool fits = tutti_stow(parcels, thunks, wanted_bytes, most_bytes, others, &steps);
    if (i) goal->spare_steps -= steps;
    if (!fits || peak_of(draft, parcels, others) >= peak) continue;
    peak = peak_of(draft, parcels, others);
    memcpy(offsets, others, draft->buffers->len * sizeof *offsets);
  }
  return peak;
}

tutti_error *tutti_draft_finish(tutti_draft *draft, tutti_peak_goal *goal) {
  tutti_plan *plan = draft->plan;
  tutti_draft_merge(draft);
  plan->thunk_count = (int)draft->thunks->len;
  plan->thunks = (const tutti_thunk *)draft->thunks->data;
  plan->staging_bytes = tutti_plan_count_staging(plan);
  g_autofree int64_t *offsets = g_new0(int64_t, draft->buffers->len + 1);
  const int64_t peak = place_temporaries(draft, goal, offsets);
  if (peak < 0) return tutti_invalid("the temporaries of one device are larger than the limit of 2^62 bytes");
  const int shared = (int)draft->allocations->len;
  for (guint i = 0; i < draft->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_draft_thunk(draft, (int)i);
    for (int k = 0; k < thunk->input_count + thunk->output_count; k++) {
      tutti_slice *slice = tutti_thunk_slice(thunk, k);
      slice->allocation = tutti_draft_buffer_at(draft, slice->buffer)->allocation;
      slice->offset += offsets[slice->buffer];
      if (slice->allocation == TUTTI_TEMPORARY) slice->allocation = shared;
      if (slice->allocation == (int)draft->allocations->len) g_array_append_val(draft->allocations, peak);
    }
  }
  plan->buffer_count = (int)draft->buffers->len;
  plan->allocation_count = (int)draft->allocations->len;
  plan->allocations = tutti_arena_keep(plan->arena, draft->allocations);
  plan->thunks = tutti_arena_adopt(plan->arena, g_array_steal(draft->thunks, NULL));
  return NULL;
}
