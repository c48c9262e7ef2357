/* What is known of one value on all devices: its bytes where they follow from constants and ids, and elsewhere only on
 * which devices it is equal. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_ABSTRACT_VALUE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_ABSTRACT_VALUE_H

#include "planner/check/interpret/device_classes.h"

/* Beyond this a value is the model's own work, not bookkeeping. */
enum { TUTTI_LARGEST_KNOWN = 64 << 10 };
enum { TUTTI_BYTES_IN_A_UNIT_OF_WORK = 16 };

/* One device's value. Equal data mean equal bytes. An odd one is a symbol, whose bytes are unknown. */
typedef uint64_t tutti_datum;
enum { TUTTI_FALSE = 0, TUTTI_TRUE = 2 };
static inline bool tutti_is_known(tutti_datum datum) { return datum % 2 == 0; }

typedef struct tutti_spread {
  const tutti_classes *classes;
  const tutti_datum *data; /* Each class has another. NULL stands for the symbols from the next one on. */
  tutti_datum first_symbol;
} tutti_spread;

typedef struct tutti_spread_store {
  tutti_class_store *classes;
  GPtrArray *known;     /* Of GBytes, by half the datum. */
  GHashTable *place_of; /* In that list, plus one. */
  tutti_datum next_symbol;
  const tutti_spread *yes, *no;
} tutti_spread_store;

tutti_spread_store tutti_spread_store_create(tutti_class_store *classes);
void tutti_spread_store_clear(tutti_spread_store *store);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_spread_store, tutti_spread_store_clear)

tutti_datum tutti_new_symbol(tutti_spread_store *store);
/* NULL stands for zeros. What is too large gets a symbol. */
tutti_datum tutti_datum_of(tutti_spread_store *store, const void *bytes, int64_t size);
const char *tutti_datum_bytes(const tutti_spread_store *store, tutti_datum known);

static inline tutti_datum tutti_spread_at(const tutti_spread *spread, int device) {
  const int class = spread->classes->class_of[device];
  return spread->data ? spread->data[class] : spread->first_symbol + 2 * (tutti_datum) class;
}
/* `data` has one for each class. */
const tutti_spread *tutti_spread_of(tutti_spread_store *store, const tutti_classes *classes, const tutti_datum *data);
const tutti_spread *tutti_spread_uniform(tutti_spread_store *store, tutti_datum datum);
const tutti_spread *tutti_spread_unknown(tutti_spread_store *store, const tutti_classes *classes);
bool tutti_spread_equal(const tutti_spread *a, const tutti_spread *b);
/* `condition` has TUTTI_TRUE, TUTTI_FALSE or symbols. */
const tutti_spread *tutti_spread_choose(tutti_spread_store *store, const tutti_spread *condition,
                                        const tutti_spread *if_true, const tutti_spread *if_false);

/* A function of known bytes. */
typedef struct tutti_function {
  /* The outputs begin as zeros. NULL if it cannot be evaluated. */
  void (*run)(const void *context, int device, const char *const *inputs, char *const *outputs);
  const void *context;
  int input_count, output_count;
  const int64_t *output_sizes;
  const tutti_classes *own; /* The devices on which equal inputs give equal outputs. NULL is all. */
  int64_t work;             /* Of one run, beside that of its outputs. */
} tutti_function;

/* Runs it once for each class of devices with equal inputs. */
void tutti_spread_apply(tutti_spread_store *store, const tutti_function *function, const tutti_spread *const *inputs,
                        const tutti_spread **out_outputs);

#endif
