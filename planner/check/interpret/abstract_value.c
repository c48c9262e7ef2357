/* Interns known bytes, and applies functions to abstract values. */
#include "planner/check/interpret/abstract_value.h"

#include <string.h>

enum { WORK_PER_VALUE = 2, MAX_WORK_PER_THUNK = 1 << 22 };

tutti_value_store tutti_value_store_create(tutti_class_store *classes) {
  tutti_value_store store = {classes, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                             g_hash_table_new(g_bytes_hash, g_bytes_equal), .next_symbol = 1};
  store.no = tutti_value_uniform(&store, tutti_intern_bytes(&store, &(uint8_t){0}, 1));
  store.yes = tutti_value_uniform(&store, tutti_intern_bytes(&store, &(uint8_t){1}, 1));
  return store;
}

void tutti_value_store_clear(tutti_value_store *store) {
  g_hash_table_unref(store->index_of);
  g_ptr_array_unref(store->known);
}

tutti_value_id tutti_new_symbol(tutti_value_store *store) { return (store->next_symbol += 2) - 2; }

tutti_value_id tutti_intern_bytes(tutti_value_store *store, const void *bytes, int64_t size) {
  if (size > TUTTI_MAX_KNOWN_BYTES) return tutti_new_symbol(store);
  char *copy = g_malloc0((gsize)size + 1);
  if (bytes) memcpy(copy, bytes, (size_t)size);
  g_autoptr(GBytes) key = g_bytes_new_take(copy, (gsize)size);
  store->classes->work += WORK_PER_VALUE + size / TUTTI_BYTES_PER_WORK_UNIT;
  guint position = GPOINTER_TO_UINT(g_hash_table_lookup(store->index_of, key));
  if (!position) {
    g_ptr_array_add(store->known, g_bytes_ref(key));
    position = store->known->len;
    g_hash_table_insert(store->index_of, key, GUINT_TO_POINTER(position));
  }
  return 2 * (tutti_value_id)(position - 1);
}

const char *tutti_interned_bytes(const tutti_value_store *store, tutti_value_id known) {
  return g_bytes_get_data(store->known->pdata[known / 2], NULL);
}

static const tutti_abstract_value *keep(tutti_value_store *store, tutti_abstract_value value) {
  store->classes->work++;
  return tutti_arena_copy(store->classes->arena, &value, 1, sizeof value);
}

const tutti_abstract_value *tutti_value_from_ids(tutti_value_store *store, const tutti_classes *classes,
                                                 const tutti_value_id *ids) {
  const tutti_classes *joined = tutti_classes_join(store->classes, classes, ids);
  tutti_value_id *kept = tutti_arena_new(store->classes->arena, tutti_value_id, (size_t)joined->count);
  for (int i = 0; i < joined->count; i++) kept[i] = ids[classes->class_of[joined->first[i]]];
  return keep(store, (tutti_abstract_value){joined, .ids = kept});
}

const tutti_abstract_value *tutti_value_uniform(tutti_value_store *store, tutti_value_id id) {
  return tutti_value_from_ids(store, store->classes->one, &id);
}

const tutti_abstract_value *tutti_value_unknown(tutti_value_store *store, const tutti_classes *classes) {
  const tutti_abstract_value value = {classes, .first_symbol = store->next_symbol};
  store->next_symbol += 2 * (tutti_value_id)classes->count;
  return keep(store, value);
}

bool tutti_value_equal(const tutti_abstract_value *a, const tutti_abstract_value *b) {
  if (a == b || a->classes != b->classes) return a == b;
  for (int i = 0; i < a->classes->count; i++)
    if (tutti_value_at(a, a->classes->first[i]) != tutti_value_at(b, a->classes->first[i])) return false;
  return true;
}

const tutti_abstract_value *tutti_value_select(tutti_value_store *store, const tutti_abstract_value *condition,
                                               const tutti_abstract_value *if_true,
                                               const tutti_abstract_value *if_false) {
  if (tutti_value_equal(if_true, if_false) || tutti_value_equal(condition, store->yes)) return if_true;
  if (tutti_value_equal(condition, store->no)) return if_false;
  const tutti_classes *classes = tutti_classes_meet(
      store->classes, condition->classes, tutti_classes_meet(store->classes, if_true->classes, if_false->classes));
  if (!condition->ids && (!if_true->ids || !if_false->ids)) return tutti_value_unknown(store, classes);
  g_autofree tutti_value_id *ids = g_new(tutti_value_id, classes->count);
  for (int i = 0; i < classes->count; i++) {
    const tutti_value_id holds = tutti_value_at(condition, classes->first[i]),
                         yes = tutti_value_at(if_true, classes->first[i]),
                         no = tutti_value_at(if_false, classes->first[i]);
    ids[i] = holds == TUTTI_FALSE ? no : tutti_is_known(holds) || yes == no ? yes : tutti_new_symbol(store);
  }
  return tutti_value_from_ids(store, classes, ids);
}

/* Writes the id of output i to out_ids[i * stride]. */
static void apply_on(tutti_value_store *store, const tutti_function *function,
                     const tutti_abstract_value *const *inputs, int device, tutti_value_id *out_ids, int stride) {
  g_autofree char **addresses = g_new(char *, function->input_count + function->output_count + 1);
  char **outputs = addresses + function->input_count;
  bool is_known = true;
  for (int i = 0; i < function->input_count && is_known; i++) {
    const tutti_value_id id = tutti_value_at(inputs[i], device);
    is_known = tutti_is_known(id);
    if (is_known) addresses[i] = (char *)tutti_interned_bytes(store, id);
  }
  for (int i = 0; i < function->output_count; i++)
    outputs[i] = is_known ? g_malloc0((gsize)function->output_sizes[i] + 1) : NULL;
  if (is_known) function->run(function->context, device, (const char *const *)addresses, outputs);
  store->classes->work += 1 + function->input_count + (is_known ? function->work : 0);
  for (int i = 0; i < function->output_count; i++) {
    out_ids[(ptrdiff_t)i * stride] =
        is_known ? tutti_intern_bytes(store, outputs[i], function->output_sizes[i]) : tutti_new_symbol(store);
    g_free(outputs[i]);
  }
}

void tutti_value_apply(tutti_value_store *store, const tutti_function *function,
                       const tutti_abstract_value *const *inputs, const tutti_abstract_value **out_outputs) {
  const tutti_classes *classes = function->own ? function->own : store->classes->one;
  bool may_be_known = function->run != NULL;
  for (int i = 0; i < function->input_count; i++) {
    classes = tutti_classes_meet(store->classes, classes, inputs[i]->classes);
    may_be_known &= inputs[i]->ids != NULL;
  }
  int64_t work = function->work;
  for (int i = 0; i < function->output_count; i++) {
    may_be_known &= function->output_sizes[i] <= TUTTI_MAX_KNOWN_BYTES;
    work += may_be_known ? function->output_sizes[i] / TUTTI_BYTES_PER_WORK_UNIT : 0;
  }
  may_be_known &= work <= MAX_WORK_PER_THUNK / classes->count;
  g_autofree tutti_value_id *ids =
      may_be_known ? g_new0(tutti_value_id, (gsize)classes->count * (gsize)function->output_count + 1) : NULL;
  for (int i = 0; ids && i < classes->count; i++)
    apply_on(store, function, inputs, classes->first[i], ids + i, classes->count);
  for (int i = 0; i < function->output_count; i++)
    out_outputs[i] = ids ? tutti_value_from_ids(store, classes, ids + (ptrdiff_t)i * classes->count)
                         : tutti_value_unknown(store, classes);
}
