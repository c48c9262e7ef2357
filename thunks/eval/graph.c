/* Fusions, calls and reducers. A graph's scratch holds the values that its terms compute, then the addresses of one
 * term's arrays, then whatever the greediest term needs. A value takes the room of one that is no longer needed, so a
 * long fusion needs little more than a short one. */
#include "base/names.h"
#include "thunks/eval/compile.h"

/* Where an array is. All values that are the same array point to one place. */
typedef struct place {
  enum { SCRATCH, INPUT, OUTPUT, CONSTANT } kind;
  int last_stage; /* That reads or writes it. */
  int64_t at;
  const void *data;
  int64_t bytes;
} place;

typedef struct stage {
  tutti_routine routine;
  int inputs, outputs;
  place *const *places; /* Its inputs, then its outputs. */
} stage;

typedef struct compiled {
  tutti_routine routine;
  int stage_count, parameter_count, result_count;
  const stage *stages;
  const tutti_shape **parameters;
  place *const *results;
  int64_t addresses, rest; /* In the scratch. */
} compiled;

static const char *address_of(const place *where, const tutti_frame *frame) {
  return where->kind == SCRATCH  ? frame->scratch + where->at
         : where->kind == INPUT  ? frame->inputs[where->at]
         : where->kind == OUTPUT ? frame->outputs[where->at]
                                 : where->data;
}

static void run_graph(const tutti_routine *routine, const tutti_frame *frame) {
  const compiled *graph = routine->details;
  const char **addresses = (const char **)(frame->scratch + graph->addresses);
  for (const stage *each = graph->stages; each < graph->stages + graph->stage_count; each++) {
    for (int i = 0; i < each->inputs + each->outputs; i++) addresses[i] = address_of(each->places[i], frame);
    each->routine.run(&each->routine, &(tutti_frame){addresses, (char *const *)addresses + each->inputs,
                                                     frame->scratch + graph->rest, frame->replica, frame->partition});
  }
  for (int i = 0; i < graph->result_count; i++) {
    const char *result = address_of(graph->results[i], frame);
    if (result != frame->outputs[i]) memcpy(frame->outputs[i], result, (size_t)graph->results[i]->bytes);
  }
}

typedef struct builder {
  tutti_evaluator *evaluator;
  compiled *graph;
  place *const **values; /* By term: a place for each leaf. */
  GArray *stages;
  int64_t most_addresses, most_scratch;
} builder;

static place **new_places(const builder *builder, const tutti_shape *shape, place first) {
  g_autoptr(GPtrArray) leaves = g_ptr_array_new();
  tutti_shape_collect_leaves(shape, leaves);
  place **places = tutti_arena_new(builder->evaluator->arena, place *, leaves->len);
  for (guint i = 0; i < leaves->len; i++, first.at++) {
    first.bytes = tutti_plain_bytes(leaves->pdata[i]);
    places[i] = tutti_arena_copy(builder->evaluator->arena, &first, 1, sizeof first);
  }
  return places;
}

static GArray *operand_places(const builder *builder, const tutti_compute_op *op) {
  GArray *places = g_array_new(FALSE, FALSE, sizeof(place *));
  for (int i = 0; i < op->operand_count; i++)
    g_array_append_vals(places, builder->values[op->operands[i]], (guint)op->operand_shapes[i]->leaves);
  return places;
}

static tutti_error *add_stage(builder *builder, const tutti_compute_op *op, place *const **out_value) {
  g_autoptr(GArray) places = operand_places(builder, op);
  stage added = {.inputs = (int)places->len, .outputs = op->shape->leaves};
  TUTTI_TRY(tutti_eval_compile(builder->evaluator, op, &added.routine));
  if (tutti_only_copies(&added.routine)) {
    *out_value = builder->values[*op->operands];
    return NULL;
  }
  *out_value = new_places(builder, op->shape, (place){.kind = SCRATCH});
  added.places =
      tutti_arena_keep(builder->evaluator->arena, g_array_append_vals(places, *out_value, (guint)added.outputs));
  for (guint i = 0; i < places->len; i++) added.places[i]->last_stage = (int)builder->stages->len;
  g_array_append_val(builder->stages, added);
  builder->most_addresses = MAX(builder->most_addresses, places->len);
  builder->most_scratch = MAX(builder->most_scratch, added.routine.scratch_bytes);
  builder->graph->routine.differs_by_device |= added.routine.differs_by_device;
  return NULL;
}

/* Tuples and copies only rename values. */
static tutti_error *add_term(builder *builder, const tutti_compute_op *op, place *const **out_value) {
  enum { PARAMETER, LITERAL, TUPLE, MEMBER };
  const int kind = tutti_name_index(
      (const char *[]){"parameter", "constant", "tuple", "get-tuple-element", "copy", "opt-barrier", NULL}, op->opcode);
  const tutti_shape *const *operands = op->operand_shapes, *shape = op->shape;
  if (kind < 0) return add_stage(builder, op, out_value);
  if (kind == PARAMETER) {
    int first = 0;
    for (int i = 0; i < op->number; i++) first += builder->graph->parameters[i]->leaves;
    *out_value = new_places(builder, shape, (place){INPUT, .at = first});
  } else if (kind == LITERAL) {
    if (!op->data) return tutti_fail(TUTTI_ERROR_UNSUPPORTED, TUTTI_VALUES_LEFT_OUT);
    *out_value = new_places(builder, shape, (place){CONSTANT, .data = op->data});
  } else if (kind == TUPLE) {
    REQUIRE(tutti_shape_is_tuple(shape) && shape->rank == op->operand_count, "a tuple of the operands");
    for (int i = 0; i < shape->rank; i++)
      REQUIRE(tutti_shape_compatible(shape->members[i], operands[i]), "a tuple of the operands");
    g_autoptr(GArray) places = operand_places(builder, op);
    *out_value = tutti_arena_keep(builder->evaluator->arena, places);
  } else {
    REQUIRE(op->operand_count == 1 &&
                (kind != MEMBER || (tutti_shape_is_tuple(*operands) && op->number < (*operands)->rank)),
            "one operand to take the result from");
    REQUIRE(tutti_shape_compatible(shape, kind == MEMBER ? (*operands)->members[op->number] : *operands),
            "the shape that the operand gives");
    *out_value = builder->values[*op->operands];
    for (int i = 0; kind == MEMBER && i < op->number; i++) *out_value += (*operands)->members[i]->leaves;
  }
  return NULL;
}

static tutti_error *find_parameters(tutti_evaluator *evaluator, const tutti_compute_graph *source, compiled *graph) {
  for (int i = 0; i < source->op_count; i++) graph->parameter_count += source->ops[i].code == TUTTI_OPCODE_PARAMETER;
  graph->parameters = tutti_arena_new(evaluator->arena, const tutti_shape *, (size_t)graph->parameter_count);
  for (const tutti_compute_op *op = source->ops; op < source->ops + source->op_count; op++) {
    if (!tutti_compute_op_is(op, TUTTI_OPCODE_PARAMETER)) continue;
    REQUIRE(op->number < graph->parameter_count && !graph->parameters[op->number], "each parameter of %s once",
            source->name);
    graph->parameters[op->number] = op->shape;
  }
  return NULL;
}

/* `rooms` has the latest place at each offset of the scratch. */
static void find_room(compiled *graph, GPtrArray *rooms, int stage_index, place *wanted) {
  for (guint i = 0; i < rooms->len; i++) {
    const place *holder = rooms->pdata[i];
    if (holder->last_stage >= stage_index || holder->bytes != wanted->bytes) continue;
    wanted->at = holder->at;
    rooms->pdata[i] = wanted;
    return;
  }
  wanted->at = tutti_reserve(&graph->routine.scratch_bytes, wanted->bytes);
  g_ptr_array_add(rooms, wanted);
}

/* Results are computed where the caller wants them. */
static void lay_out(compiled *graph) {
  for (int i = 0; i < graph->result_count; i++)
    if (graph->results[i]->kind == SCRATCH)
      *graph->results[i] = (place){OUTPUT, .at = i, .bytes = graph->results[i]->bytes};
  g_autoptr(GPtrArray) rooms = g_ptr_array_new();
  for (int i = 0; i < graph->stage_count; i++) {
    const stage *each = &graph->stages[i];
    for (int k = each->inputs; k < each->inputs + each->outputs; k++)
      if (each->places[k]->kind == SCRATCH) find_room(graph, rooms, i, each->places[k]);
  }
}

static tutti_error *build(tutti_evaluator *evaluator, const tutti_compute_graph *source, compiled *graph) {
  g_autoptr(GArray) stages = g_array_new(FALSE, FALSE, sizeof(stage));
  builder builder = {evaluator, graph, tutti_arena_new(evaluator->arena, place *const *, (size_t)source->op_count),
                     stages,    0,     0};
  graph->routine = (tutti_routine){.run = run_graph, .details = graph};
  TUTTI_TRY(find_parameters(evaluator, source, graph));
  for (int i = 0; i < source->op_count; i++) {
    tutti_error *error = add_term(&builder, &source->ops[i], &builder.values[i]);
    if (error)
      return tutti_error_code(error) == TUTTI_ERROR_UNSUPPORTED ? error : tutti_within(error, source->ops[i].name);
  }
  graph->stage_count = (int)stages->len;
  graph->stages = tutti_arena_keep(evaluator->arena, stages);
  graph->result_count = source->ops[source->root].shape->leaves;
  graph->results = builder.values[source->root];
  lay_out(graph);
  graph->addresses = tutti_reserve(&graph->routine.scratch_bytes, builder.most_addresses * (int64_t)sizeof(char *));
  graph->rest = tutti_reserve(&graph->routine.scratch_bytes, builder.most_scratch);
  return NULL;
}

tutti_error *tutti_compile_graph(tutti_evaluator *evaluator, const tutti_compute_graph *source,
                                 const tutti_shape *const *arguments, int count, tutti_routine *out_routine) {
  compiled *graph = g_hash_table_lookup(evaluator->graphs, source);
  if (!graph) {
    TUTTI_TRY(build(evaluator, source, graph = tutti_arena_new(evaluator->arena, compiled, 1)));
    g_hash_table_insert(evaluator->graphs, (void *)source, graph);
  }
  REQUIRE(count == graph->parameter_count, "%s to have %d parameters, found %d", source->name, count,
          graph->parameter_count);
  for (int i = 0; i < count; i++)
    REQUIRE(tutti_shape_compatible(arguments[i], graph->parameters[i]),
            "parameter %d of %s to have the shape of what it is given", i, source->name);
  *out_routine = graph->routine;
  return NULL;
}

tutti_error *tutti_compile_call(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_compute_op *op = routine->op;
  REQUIRE(op->callee_count == 1, "one computation to call, found %d", op->callee_count);
  const tutti_compute_graph *callee = op->callees[0];
  REQUIRE(tutti_shape_compatible(op->shape, callee->ops[callee->root].shape), "the shape that %s gives", callee->name);
  TUTTI_TRY(tutti_compile_graph(evaluator, callee, op->operand_shapes, op->operand_count, routine));
  routine->op = op;
  return NULL;
}
