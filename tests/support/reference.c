/* A naive reference for each collective, which computes one element at a time. */
#include "tests/support/random_program.h"

static int id_of(const random_collective *c, tutti_grid grid, int device) {
  return c->mode == TUTTI_FLATTENED_ID      ? device
         : c->mode == TUTTI_CROSS_PARTITION ? device % grid.partitions
                                            : device / grid.partitions;
}

int reference_group(const random_collective *c, tutti_grid grid, int device, int *out_members) {
  const int group = c->group_of[id_of(c, grid, device)];
  int count = 0;
  for (int place = 0; group >= 0 && place < MAX_DEVICES; place++)
    for (int other = 0; other < tutti_grid_size(grid); other++) {
      if (c->mode == TUTTI_CROSS_REPLICA && other % grid.partitions != device % grid.partitions) continue;
      if (c->mode == TUTTI_CROSS_PARTITION && other / grid.partitions != device / grid.partitions) continue;
      if (c->group_of[id_of(c, grid, other)] == group && c->place_of[id_of(c, grid, other)] == place)
        out_members[count++] = other;
    }
  return count;
}

static uint64_t reduce_integers(tutti_reducer reducer, tutti_type type, uint64_t a, uint64_t b) {
  const bool a_is_less = tutti_kind_of(type) == TUTTI_KIND_SIGNED ? (int64_t)a < (int64_t)b : a < b;
  const uint64_t results[] = {
      0, type == TUTTI_PRED ? a | b : a + b, a * b, a_is_less ? a : b, a_is_less ? b : a, a & b, a | b, a ^ b};
  return results[reducer];
}

static void reduce(tutti_reducer reducer, tutti_type type, char *total, const char *more) {
  if (tutti_kind_of(type) < TUTTI_KIND_FLOAT) {
    const uint64_t result = reduce_integers(reducer, type, (uint64_t)tutti_type_load_index(type, total),
                                            (uint64_t)tutti_type_load_index(type, more));
    memcpy(total, &result, (size_t)tutti_type_size(type));
    return;
  }
  const double a = tutti_type_load(type, total), b = tutti_type_load(type, more);
  tutti_type_store(type,
                   reducer == TUTTI_SUM       ? a + b
                   : reducer == TUTTI_PRODUCT ? a * b
                   : reducer == TUTTI_MIN     ? MIN(a, b)
                                              : MAX(a, b),
                   total);
}

typedef struct view {
  const random_collective *collective;
  int members[MAX_DEVICES], size, rank;
  int source; /* The rank that sends to this one in a permute. */
} view;

static int64_t entry_of(const random_collective *c, int table, int device, int64_t index) {
  const random_array *array = &c->operands[table];
  return tutti_type_load_index(array->type, array->data[device] + index * tutti_type_size(array->type));
}

/* Returns the rank and the operand that a result's element comes from, and changes `index` to its position there. */
static int trace_back(const view *view, int64_t *index, int *operand) {
  const random_collective *c = view->collective;
  if (c->op == TUTTI_PERMUTE) return view->source;
  if (!view->size) return -1;
  const int root = c->has_dynamic_root ? (int)entry_of(c, c->result_count, view->members[view->rank], *operand) : 0;
  if (c->op == TUTTI_ALL_REDUCE || c->op == TUTTI_BROADCAST) return root;
  if (c->op == TUTTI_REDUCE) return view->rank == root ? 0 : -1;
  if (c->dimension < 0) {
    const int sender = *operand;
    *operand = view->rank;
    return sender;
  }
  const int64_t size = c->results[*operand].dims[c->dimension],
                piece = c->op == TUTTI_REDUCE_SCATTER ? size : size / MAX(view->size, 1);
  const int64_t position = index[c->dimension];
  index[c->dimension] = position % piece + (c->op == TUTTI_ALL_GATHER ? 0 : view->rank * piece);
  return (int)(position / piece);
}

static void compute_element(const view *view, int result, int64_t flat, char *element) {
  const random_collective *c = view->collective;
  int64_t index[MAX_DIMS] = {0}, offset = 0;
  for (int d = c->rank - 1; d >= 0; flat /= c->results[result].dims[d--]) index[d] = flat % c->results[result].dims[d];
  int operand = result;
  const int sender = trace_back(view, index, &operand);
  if (sender < 0) return;
  const random_array *from = &c->operands[operand];
  for (int d = 0; d < c->rank; d++) offset = offset * from->dims[d] + index[d];
  offset *= tutti_type_size(from->type);
  memcpy(element, from->data[view->members[sender]] + offset, (size_t)tutti_type_size(from->type));
  for (int rank = 1; c->reducer && rank < view->size; rank++)
    reduce(c->reducer, from->type, element, from->data[view->members[rank]] + offset);
}

static void receive_ragged(const view *view, int device) {
  const random_collective *c = view->collective;
  const int64_t row = c->results[0].dims[1] * tutti_type_size(c->results[0].type),
                slices = c->operands[2].elements / MAX(view->size, 1);
  memcpy(c->results[0].data[device], c->operands[1].data[device], (size_t)(c->results[0].dims[0] * row));
  for (const int *sender = view->members; sender < view->members + view->size; sender++)
    for (int64_t k = view->rank * slices; k < (view->rank + 1) * slices; k++)
      memcpy(c->results[0].data[device] + entry_of(c, 4, *sender, k) * row,
             c->operands[0].data[*sender] + entry_of(c, 2, *sender, k) * row,
             (size_t)(entry_of(c, 3, *sender, k) * row));
}

void reference_run(random_collective *c, tutti_grid grid) {
  for (int device = 0; device < tutti_grid_size(grid); device++) {
    view view = {.collective = c, .source = c->source_of[id_of(c, grid, device)]};
    view.size = reference_group(c, grid, device, view.members);
    while (view.rank < view.size && view.members[view.rank] != device) view.rank++;
    if (c->op == TUTTI_RAGGED_ALL_TO_ALL) receive_ragged(&view, device);
    for (int i = 0; c->op != TUTTI_RAGGED_ALL_TO_ALL && i < c->result_count; i++)
      for (int64_t k = 0; k < c->results[i].elements; k++)
        compute_element(&view, i, k, c->results[i].data[device] + k * tutti_type_size(c->results[i].type));
  }
}
