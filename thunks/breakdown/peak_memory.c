/* Finds the bytes in use over a step, and the buffers that are live at its peak. */
#include <string.h>

#include "base/numeric.h"
#include "thunks/breakdown/breakdown.h"
#include "thunks/breakdown/occupancy.h"

static void add_capped(int64_t *sum, int64_t bytes) { *sum += MIN(bytes, TUTTI_MAX_SHAPE_BYTES - *sum); }

static void name_after(tutti_live_buffer *buffer, const char *name, tutti_source_location location) {
  buffer->name = name;
  buffer->op_name = location.op_name;
  buffer->source = location.source;
  buffer->line = location.line;
}

static const char *shape_text(tutti_arena *arena, const tutti_shape *shape) {
  return tutti_arena_adopt(arena, tutti_shape_to_text(shape));
}

/* Lists the ports in device memory, and leaves only the allocations of temporaries marked. */
static void list_ports(const tutti_plan *plan, bool *is_temporary, tutti_breakdown *breakdown, GArray *buffers) {
  g_autofree int *last_writer = g_new0(int, plan->allocation_count + 1); /* A thunk's index, plus one. */
  for (int i = 0; i < plan->thunk_count; i++)
    for (int k = 0; k < plan->thunks[i].output_count; k++) last_writer[plan->thunks[i].outputs[k].allocation] = i + 1;
  for (int i = 0; i < plan->allocation_count; i++) is_temporary[i] = !tutti_allocation_is_on_host(plan, i);
  for (int i = 0; i < plan->input_count + plan->output_count; i++) {
    const bool is_input = i < plan->input_count;
    const int number = is_input ? i : i - plan->input_count;
    const tutti_port *port = is_input ? &plan->inputs[number] : &plan->outputs[number];
    if (port->allocation == TUTTI_UNUSED_PORT || !is_temporary[port->allocation]) continue;
    is_temporary[port->allocation] = false;
    tutti_live_buffer buffer = {is_input ? TUTTI_BUFFER_INPUT : TUTTI_BUFFER_OUTPUT,
                                .shape = shape_text(breakdown->arena, port->shape), .count = 1,
                                .bytes = plan->allocations[port->allocation]};
    const int writer = is_input ? -1 : last_writer[port->allocation] - 1;
    if (writer >= 0)
      name_after(&buffer, plan->thunks[writer].name, tutti_thunk_location(plan, &plan->thunks[writer]));
    else
      name_after(&buffer,
                 port->name
                     ? port->name
                     : tutti_arena_printf(breakdown->arena, "%s %d", tutti_buffer_kind_name(buffer.kind), number),
                 port->location);
    add_capped(is_input ? &breakdown->info.input_bytes : &breakdown->info.output_bytes, buffer.bytes);
    if (buffer.bytes) g_array_append_val(buffers, buffer);
  }
}

/* The sums wrap only in an edited plan whose buffers overlap, and are then cut off at the plan's peak. */
static void count_bytes_in_use(const tutti_plan *plan, const GArray *occupancies, int64_t *in_use,
                               tutti_breakdown *breakdown) {
  tutti_breakdown_info *info = &breakdown->info;
  g_autofree uint64_t *growth = g_new0(uint64_t, plan->thunk_count + 1);
  for (guint i = 0; i < occupancies->len; i++) {
    const tutti_occupancy *each = &g_array_index(occupancies, tutti_occupancy, i);
    growth[each->first] += (uint64_t)each->extent.size;
    growth[each->last + 1] -= (uint64_t)each->extent.size;
  }
  int64_t fixed = info->staging_bytes = plan->staging_bytes;
  add_capped(&fixed, info->input_bytes);
  add_capped(&fixed, info->output_bytes);
  const int64_t room = tutti_plan_device_bytes(plan) - fixed;
  info->peak_thunk = -1;
  for (int i = 0; i < plan->thunk_count; i++) {
    growth[i + 1] += growth[i];
    in_use[i] = fixed + (int64_t)MIN(growth[i], (uint64_t)room);
    if (!i || in_use[i] > in_use[info->peak_thunk]) info->peak_thunk = i;
  }
  info->thunk_bytes = in_use;
  info->temporary_bytes = plan->thunk_count ? in_use[info->peak_thunk] - fixed : 0;
  info->fragmentation_bytes = room - info->temporary_bytes;
}

/* Without any compute time, each thunk gets an equal part. */
void tutti_divide_into_intervals(const tutti_plan *plan, const tutti_simulation *simulation,
                                 tutti_breakdown *breakdown) {
  tutti_breakdown_info *info = &breakdown->info;
  double total_us = 0, elapsed = 0;
  for (int i = 0; i < plan->thunk_count; i++)
    total_us += simulation->thunk_timings[i].runs * plan->thunks[i].compute_cost.time_us;
  info->intervals = plan->thunk_count ? TUTTI_MEMORY_INTERVALS : 0;
  int64_t *most = tutti_arena_new(breakdown->arena, int64_t, TUTTI_MEMORY_INTERVALS);
  for (int i = 0; i < plan->thunk_count; i++) {
    const int first = (int)MIN(elapsed, TUTTI_MEMORY_INTERVALS - 1);
    elapsed += TUTTI_MEMORY_INTERVALS *
               (total_us > 0 ? simulation->thunk_timings[i].runs * plan->thunks[i].compute_cost.time_us / total_us
                             : 1.0 / plan->thunk_count);
    for (int k = first; k == first || k < MIN(elapsed, TUTTI_MEMORY_INTERVALS); k++)
      most[k] = MAX(most[k], info->thunk_bytes[i]);
    if (i == info->peak_thunk) info->peak_interval = first;
  }
  info->interval_bytes = most;
}

static guint hash_origin(gconstpointer key) {
  const tutti_live_buffer *buffer = key;
  return g_str_hash(buffer->source) ^ g_int64_hash(&buffer->bytes);
}

static gboolean same_origin(gconstpointer left, gconstpointer right) {
  const tutti_live_buffer *a = left, *b = right;
  return a->bytes == b->bytes && g_strcmp0(a->shape, b->shape) == 0 && strcmp(a->source, b->source) == 0;
}

/* Each temporary is named after the last thunk that wrote it, up to the peak. */
static void list_temporaries(const tutti_plan *plan, const GArray *occupancies, tutti_breakdown *breakdown,
                             GArray *buffers) {
  const int peak = breakdown->info.peak_thunk;
  g_autoptr(GHashTable) unnamed = g_hash_table_new(NULL, NULL), by_origin = g_hash_table_new(hash_origin, same_origin);
  for (guint i = 0; i < occupancies->len; i++) {
    tutti_occupancy *each = &g_array_index(occupancies, tutti_occupancy, i);
    if (each->first <= peak && peak <= each->last)
      g_hash_table_insert(unnamed, GINT_TO_POINTER(each->extent.buffer), each);
  }
  g_autofree tutti_live_buffer *found = g_new0(tutti_live_buffer, g_hash_table_size(unnamed) + 1);
  tutti_live_buffer *next = found;
  for (int at = peak; at >= 0 && g_hash_table_size(unnamed); at--)
    for (int i = 0; i < plan->thunks[at].output_count; i++) {
      const tutti_thunk *thunk = &plan->thunks[at];
      gpointer occupancy;
      if (!g_hash_table_steal_extended(unnamed, GINT_TO_POINTER(thunk->outputs[i].buffer), NULL, &occupancy)) continue;
      *next =
          (tutti_live_buffer){TUTTI_BUFFER_TEMPORARY, .count = 1, .bytes = ((tutti_occupancy *)occupancy)->extent.size};
      name_after(next, thunk->name, tutti_thunk_location(plan, thunk));
      if (tutti_thunk_has_compute_op(thunk))
        next->shape = shape_text(breakdown->arena, tutti_shape_leaf(thunk->compute_op->shape, i));
      tutti_live_buffer *alike = next->source ? g_hash_table_lookup(by_origin, next) : NULL;
      if (alike) {
        alike->count++;
        continue;
      }
      if (next->source) g_hash_table_add(by_origin, next);
      next++;
    }
  for (tutti_live_buffer *each = found; each < next; each++)
    each->bytes = MIN(each->bytes, TUTTI_MAX_SHAPE_BYTES / each->count) * each->count;
  g_array_append_vals(buffers, found, (guint)(next - found));
}

static int larger_first(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const tutti_live_buffer *)b)->bytes, ((const tutti_live_buffer *)a)->bytes);
}

void tutti_break_down_memory(const tutti_plan *plan, tutti_breakdown *breakdown) {
  /* It outlasts the temporaries below, and would split the free space that they leave. */
  int64_t *in_use = tutti_arena_new(breakdown->arena, int64_t, (size_t)plan->thunk_count);
  g_autoptr(GArray) buffers = g_array_new(FALSE, FALSE, sizeof(tutti_live_buffer));
  g_autofree bool *is_temporary = g_new0(bool, plan->allocation_count + 1);
  list_ports(plan, is_temporary, breakdown, buffers);
  g_autoptr(GArray) occupancies = tutti_list_occupancies(plan, is_temporary);
  count_bytes_in_use(plan, occupancies, in_use, breakdown);
  if (plan->thunk_count) list_temporaries(plan, occupancies, breakdown, buffers);
  g_array_sort(buffers, larger_first);
  breakdown->buffers = tutti_arena_keep(breakdown->arena, buffers);
  breakdown->info.buffers = (int)buffers->len;
}
