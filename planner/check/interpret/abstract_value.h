/* The abstract value of a buffer on all devices. Its bytes are known where they follow from constants and device ids.
 * Elsewhere it tells only which devices have equal bytes. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_ABSTRACT_VALUE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_ABSTRACT_VALUE_H

#include "planner/check/interpret/device_classes.h"

/* A larger value is the model's data, and is not computed. */
enum { TUTTI_MAX_KNOWN_BYTES = 64 << 10 };
enum { TUTTI_BYTES_PER_WORK_UNIT = 16 };

/* A value number: equal ids mean equal bytes. An odd id is a symbol, whose bytes are unknown. */
typedef uint64_t tutti_value_id;
enum { TUTTI_FALSE = 0, TUTTI_TRUE = 2 };
static inline bool tutti_is_known(tutti_value_id id) { return id % 2 == 0; }

typedef struct tutti_abstract_value {
  const tutti_classes *classes;
  const tutti_value_id *ids; /* By class, all different. NULL means consecutive symbols from `first_symbol`. */
  tutti_value_id first_symbol;
} tutti_abstract_value;

typedef struct tutti_value_store {
  tutti_class_store *classes;
  GPtrArray *known;     /* Of GBytes, indexed by id / 2. */
  GHashTable *index_of; /* From bytes to their index in that list, plus one. */
  tutti_value_id next_symbol;
  const tutti_abstract_value *yes, *no;
} tutti_value_store;

tutti_value_store tutti_value_store_create(tutti_class_store *classes);
void tutti_value_store_clear(tutti_value_store *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_value_store, tutti_value_store_clear)

tutti_value_id tutti_new_symbol(tutti_value_store *store);
/* NULL means zeros. A value that is too large gets a new symbol. */
tutti_value_id tutti_intern_bytes(tutti_value_store *store, const void *bytes, int64_t size);
const char *tutti_interned_bytes(const tutti_value_store *store, tutti_value_id known);

static inline tutti_value_id tutti_value_at(const tutti_abstract_value *value, int device) {
  const int cls = value->classes->class_of[device];
  return value->ids ? value->ids[cls] : value->first_symbol + 2 * (tutti_value_id)cls;
}
/* `ids` has one entry for each class. */
const tutti_abstract_value *tutti_value_from_ids(tutti_value_store *store, const tutti_classes *classes,
                                                 const tutti_value_id *ids);
const tutti_abstract_value *tutti_value_uniform(tutti_value_store *store, tutti_value_id id);
const tutti_abstract_value *tutti_value_unknown(tutti_value_store *store, const tutti_classes *classes);
bool tutti_value_equal(const tutti_abstract_value *a, const tutti_abstract_value *b);
/* `condition` has TUTTI_TRUE, TUTTI_FALSE or symbols. */
const tutti_abstract_value *tutti_value_select(tutti_value_store *store, const tutti_abstract_value *condition,
                                               const tutti_abstract_value *if_true,
                                               const tutti_abstract_value *if_false);

/* A function of known bytes. */
typedef struct tutti_function {
  /* The outputs are zeroed beforehand. NULL if the function cannot be evaluated. */
  void (*run)(const void *context, int device, const char *const *inputs, char *const *outputs);
  const void *context;
  int input_count, output_count;
  const int64_t *output_sizes;
  const tutti_classes *own; /* The classes within which equal inputs give equal outputs. NULL is one class. */
  int64_t work;             /* Of one run, not counting its outputs. */
} tutti_function;

/* Runs the function once for each class of devices with equal inputs. */
void tutti_value_apply(tutti_value_store *store, const tutti_function *function,
                       const tutti_abstract_value *const *inputs, const tutti_abstract_value **out_outputs);

#endif
