#include "planner/check/interpret/abstract_value.h"

#include <string.h>

enum { WORK_OF_A_DATUM = 2, MOST_WORK_OF_A_STEP = 1 << 22 };

tutti_spread_store tutti_spread_store_create(tutti_class_store *classes) {
  tutti_spread_store store = {classes, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                              g_hash_table_new(g_bytes_hash, g_bytes_equal), .next_symbol = 1};
  store.no = tutti_spread_uniform(&store, tutti_datum_of(&store, &(uint8_t){0}, 1));
  store.yes = tutti_spread_uniform(&store, tutti_datum_of(&store, &(uint8_t){1}, 1));
  return store;
}

void tutti_spread_store_clear(tutti_spread_store *store) {
  g_hash_table_unref(store->place_of);
  g_ptr_array_unref(store->known);
}

tutti_datum tutti_new_symbol(tutti_spread_store *store) { return (store->next_symbol += 2) - 2; }

tutti_datum tutti_datum_of(tutti_spread_store *store, const void *bytes, int64_t size) {
  if (size > TUTTI_LARGEST_KNOWN) return tutti_new_symbol(store);
  char *copy = g_malloc0((gsize)size + 1);
  if (bytes) memcpy(copy, bytes, (size_t)size);
  g_autoptr(GBytes) key = g_bytes_new_take(copy, (gsize)size);
  store->classes->work += WORK_OF_A_DATUM + size / TUTTI_BYTES_IN_A_UNIT_OF_WORK;
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(store->place_of, key));
  if (!place) {
    g_ptr_array_add(store->known, g_bytes_ref(key));
    place = store->known->len;
    g_hash_table_insert(store->place_of, key, GUINT_TO_POINTER(place));
  }
  return 2 * (tutti_datum)(place - 1);
}

const char *tutti_datum_bytes(const tutti_spread_store *store, tutti_datum known) {
  return g_bytes_get_data(store->known->pdata[known / 2], NULL);
}

static const tutti_spread *keep(tutti_spread_store *store, tutti_spread spread) {
  store->classes->work++;
  return tutti_arena_copy(store->classes->arena, &spread, 1, sizeof spread);
}

const tutti_spread *tutti_spread_of(tutti_spread_store *store, const tutti_classes *classes, const tutti_datum *data) {
  const tutti_classes *joined = tutti_classes_join(store->classes, classes, data);
  tutti_datum *kept = tutti_arena_new(store->classes->arena, tutti_datum, (size_t)joined->count);
  for (int i = 0; i < joined->count; i++) kept[i] = data[classes->class_of[joined->first[i]]];
  return keep(store, (tutti_spread){joined, .data = kept});
}

const tutti_spread *tutti_spread_uniform(tutti_spread_store *store, tutti_datum datum) {
  return tutti_spread_of(store, store->classes->one, &datum);
}

const tutti_spread *tutti_spread_unknown(tutti_spread_store *store, const tutti_classes *classes) {
  const tutti_spread spread = {classes, .first_symbol = store->next_symbol};
  store->next_symbol += 2 * (tutti_datum)classes->count;
  return keep(store, spread);
}

bool tutti_spread_equal(const tutti_spread *a, const tutti_spread *b) {
  if (a == b || a->classes != b->classes) return a == b;
  for (int i = 0; i < a->classes->count; i++)
    if (tutti_spread_at(a, a->classes->first[i]) != tutti_spread_at(b, a->classes->first[i])) return false;
  return true;
}

const tutti_spread *tutti_spread_choose(tutti_spread_store *store, const tutti_spread *condition,
                                        const tutti_spread *if_true, const tutti_spread *if_false) {
  if (tutti_spread_equal(if_true, if_false) || tutti_spread_equal(condition, store->yes)) return if_true;
  if (tutti_spread_equal(condition, store->no)) return if_false;
  const tutti_classes *classes = tutti_classes_meet(
      store->classes, condition->classes, tutti_classes_meet(store->classes, if_true->classes, if_false->classes));
  if (!condition->data && (!if_true->data || !if_false->data)) return tutti_spread_unknown(store, classes);
  g_autofree tutti_datum *data = g_new(tutti_datum, classes->count);
  for (int i = 0; i < classes->count; i++) {
    const tutti_datum holds = tutti_spread_at(condition, classes->first[i]),
                      yes = tutti_spread_at(if_true, classes->first[i]),
                      no = tutti_spread_at(if_false, classes->first[i]);
    data[i] = holds == TUTTI_FALSE ? no : tutti_is_known(holds) || yes == no ? yes : tutti_new_symbol(store);
  }
  return tutti_spread_of(store, classes, data);
}

/* Fills every `stride`th datum. */
static void apply_on(tutti_spread_store *store, const tutti_function *function, const tutti_spread *const *inputs,
                     int device, tutti_datum *out_data, int stride) {
  g_autofree char **addresses = g_new(char *, function->input_count + function->output_count + 1);
  char **outputs = addresses + function->input_count;
  bool is_known = true;
  for (int i = 0; i < function->input_count && is_known; i++) {
    const tutti_datum datum = tutti_spread_at(inputs[i], device);
    is_known = tutti_is_known(datum);
    if (is_known) addresses[i] = (char *)tutti_datum_bytes(store, datum);
  }
  for (int i = 0; i < function->output_count; i++)
    outputs[i] = is_known ? g_malloc0((gsize)function->output_sizes[i] + 1) : NULL;
  if (is_known) function->run(function->context, device, (const char *const *)addresses, outputs);
  store->classes->work += 1 + function->input_count + (is_known ? function->work : 0);
  for (int i = 0; i < function->output_count; i++) {
    out_data[(ptrdiff_t)i * stride] =
        is_known ? tutti_datum_of(store, outputs[i], function->output_sizes[i]) : tutti_new_symbol(store);
    g_free(outputs[i]);
  }
}

void tutti_spread_apply(tutti_spread_store *store, const tutti_function *function, const tutti_spread *const *inputs,
                        const tutti_spread **out_outputs) {
  const tutti_classes *classes = function->own ? function->own : store->classes->one;
  bool may_be_known = function->run != NULL;
  for (int i = 0; i < function->input_count; i++) {
    classes = tutti_classes_meet(store->classes, classes, inputs[i]->classes);
    may_be_known &= inputs[i]->data != NULL;
  }
  int64_t work = function->work;
  for (int i = 0; i < function->output_count; i++) {
    may_be_known &= function->output_sizes[i] <= TUTTI_LARGEST_KNOWN;
    work += may_be_known ? function->output_sizes[i] / TUTTI_BYTES_IN_A_UNIT_OF_WORK : 0;
  }
  may_be_known &= work <= MOST_WORK_OF_A_STEP / classes->count;
  g_autofree tutti_datum *data =
      may_be_known ? g_new0(tutti_datum, (gsize)classes->count * (gsize)function->output_count + 1) : NULL;
  for (int i = 0; data && i < classes->count; i++)
    apply_on(store, function, inputs, classes->first[i], data + i, classes->count);
  for (int i = 0; i < function->output_count; i++)
    out_outputs[i] = data ? tutti_spread_of(store, classes, data + (ptrdiff_t)i * classes->count)
                          : tutti_spread_unknown(store, classes);
}
