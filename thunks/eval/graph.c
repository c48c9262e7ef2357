/* Compiles and runs graphs: fusions, calls and reducers. A graph's scratch holds the intermediate values, then the
 * addresses of one op's arrays, then the largest scratch of any op. A value reuses the buffer of a dead one, so a long
 * fusion needs little more memory than a short one. */
#include "thunks/eval/compile.h"

/* Where an array is stored. Values that alias share one location. */
typedef struct location {
  enum { SCRATCH, INPUT, OUTPUT, CONSTANT } kind;
  int last_stage; /* The last stage that reads or writes it. */
  int64_t at;
  const void *data;
  int64_t bytes;
} location;

typedef struct stage {
  tutti_compiled_op compiled;
  int inputs, outputs;
  location *const *locations; /* Its inputs, then its outputs. */
} stage;

typedef struct compiled_graph {
  tutti_compiled_op compiled;
  int stage_count, parameter_count, result_count;
  const stage *stages;
  const tutti_shape **parameters;
  location *const *results;
  int64_t addresses, rest; /* In the scratch. */
} compiled_graph;

static const char *address_of(const location *where, const tutti_frame *frame) {
  return where->kind == SCRATCH  ? frame->scratch + where->at
         : where->kind == INPUT  ? frame->inputs[where->at]
         : where->kind == OUTPUT ? frame->outputs[where->at]
                                 : where->data;
}

static void run_graph(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const compiled_graph *graph = compiled->params;
  const char **addresses = (const char **)(frame->scratch + graph->addresses);
  for (const stage *each = graph->stages; each < graph->stages + graph->stage_count; each++) {
    for (int i = 0; i < each->inputs + each->outputs; i++) addresses[i] = address_of(each->locations[i], frame);
    each->compiled.run(&each->compiled, &(tutti_frame){addresses, (char *const *)addresses + each->inputs,
                                                       frame->scratch + graph->rest, frame->replica, frame->partition});
  }
  for (int i = 0; i < graph->result_count; i++) {
    const char *result = address_of(graph->results[i], frame);
    if (result != frame->outputs[i]) memcpy(frame->outputs[i], result, (size_t)graph->results[i]->bytes);
  }
}

typedef struct builder {
  tutti_evaluator *evaluator;
  compiled_graph *graph;
  location *const **values; /* By op: a location for each leaf. */
  GArray *stages;
  int64_t max_addresses, max_scratch;
} builder;

static location **new_locations(const builder *builder, const tutti_shape *shape, location first) {
  g_autoptr(GPtrArray) leaves = g_ptr_array_new();
  tutti_shape_collect_leaves(shape, leaves);
  location **locations = tutti_arena_new(builder->evaluator->arena, location *, leaves->len);
  for (guint i = 0; i < leaves->len; i++, first.at++) {
    first.bytes = tutti_plain_bytes(leaves->pdata[i]);
    locations[i] = tutti_arena_copy(builder->evaluator->arena, &first, 1, sizeof first);
  }
  return locations;
}

static GArray *operand_locations(const builder *builder, const tutti_compute_op *op) {
  GArray *locations = g_array_new(FALSE, FALSE, sizeof(location *));
  for (int i = 0; i < op->operand_count; i++)
    g_array_append_vals(locations, builder->values[op->operands[i]], (guint)op->operand_shapes[i]->leaves);
  return locations;
}

static tutti_error *add_stage(builder *builder, const tutti_compute_op *op, location *const **out_value) {
  g_autoptr(GArray) locations = operand_locations(builder, op);
  stage added = {.inputs = (int)locations->len, .outputs = op->shape->leaves};
  TUTTI_TRY(tutti_eval_compile(builder->evaluator, op, &added.compiled));
  if (tutti_only_copies(&added.compiled)) {
    *out_value = builder->values[*op->operands];
    return NULL;
  }
  *out_value = new_locations(builder, op->shape, (location){.kind = SCRATCH});
  added.locations =
      tutti_arena_keep(builder->evaluator->arena, g_array_append_vals(locations, *out_value, (guint)added.outputs));
  for (guint i = 0; i < locations->len; i++) added.locations[i]->last_stage = (int)builder->stages->len;
  g_array_append_val(builder->stages, added);
  builder->max_addresses = MAX(builder->max_addresses, locations->len);
  builder->max_scratch = MAX(builder->max_scratch, added.compiled.scratch_bytes);
  builder->graph->compiled.differs_by_device |= added.compiled.differs_by_device;
  return NULL;
}

/* Tuples and copies only rename values. */
static tutti_error *add_op(builder *builder, const tutti_compute_op *op, location *const **out_value) {
  const tutti_shape *const *operands = op->operand_shapes, *shape = op->shape;
  const bool is_member = op->code == TUTTI_OPCODE_GET_TUPLE_ELEMENT;
  if (op->code == TUTTI_OPCODE_PARAMETER) {
    int first = 0;
    for (int i = 0; i < op->number; i++) first += builder->graph->parameters[i]->leaves;
    *out_value = new_locations(builder, shape, (location){INPUT, .at = first});
  } else if (op->code == TUTTI_OPCODE_CONSTANT) {
    if (!op->data) return tutti_fail(TUTTI_ERROR_UNSUPPORTED, TUTTI_ELIDED_CONSTANT_MESSAGE);
    *out_value = new_locations(builder, shape, (location){CONSTANT, .data = op->data});
  } else if (op->code == TUTTI_OPCODE_TUPLE) {
    REQUIRE(tutti_shape_is_tuple(shape) && shape->rank == op->operand_count, "a tuple of the operands");
    for (int i = 0; i < shape->rank; i++)
      REQUIRE(tutti_shape_compatible(shape->members[i], operands[i]), "a tuple of the operands");
    g_autoptr(GArray) locations = operand_locations(builder, op);
    *out_value = tutti_arena_keep(builder->evaluator->arena, locations);
  } else if (is_member || op->code == TUTTI_OPCODE_COPY || op->code == TUTTI_OPCODE_OPT_BARRIER) {
    REQUIRE(
        op->operand_count == 1 && (!is_member || (tutti_shape_is_tuple(*operands) && op->number < (*operands)->rank)),
        "one operand to take the result from");
    REQUIRE(tutti_shape_compatible(shape, is_member ? (*operands)->members[op->number] : *operands),
            "the shape that the operand gives");
    *out_value = builder->values[*op->operands];
    for (int i = 0; is_member && i < op->number; i++) *out_value += (*operands)->members[i]->leaves;
  } else {
    return add_stage(builder, op, out_value);
  }
  return NULL;
}

static tutti_error *find_parameters(tutti_evaluator *evaluator, const tutti_compute_graph *source,
                                    compiled_graph *graph) {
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

/* `buffers` has the latest location at each offset of the scratch. */
static void assign_buffer(compiled_graph *graph, GPtrArray *buffers, int stage_index, location *wanted) {
  for (guint i = 0; i < buffers->len; i++) {
    const location *previous = buffers->pdata[i];
    if (previous->last_stage >= stage_index || previous->bytes != wanted->bytes) continue;
    wanted->at = previous->at;
    buffers->pdata[i] = wanted;
    return;
  }
  wanted->at = tutti_reserve(&graph->compiled.scratch_bytes, wanted->bytes);
  g_ptr_array_add(buffers, wanted);
}

/* Results are computed directly into the caller's outputs. */
static void assign_buffers(compiled_graph *graph) {
  for (int i = 0; i < graph->result_count; i++)
    if (graph->results[i]->kind == SCRATCH)
      *graph->results[i] = (location){OUTPUT, .at = i, .bytes = graph->results[i]->bytes};
  g_autoptr(GPtrArray) buffers = g_ptr_array_new();
  for (int i = 0; i < graph->stage_count; i++) {
    const stage *each = &graph->stages[i];
    for (int k = each->inputs; k < each->inputs + each->outputs; k++)
      if (each->locations[k]->kind == SCRATCH) assign_buffer(graph, buffers, i, each->locations[k]);
  }
}

static tutti_error *build(tutti_evaluator *evaluator, const tutti_compute_graph *source, compiled_graph *graph) {
  g_autoptr(GArray) stages = g_array_new(FALSE, FALSE, sizeof(stage));
  builder builder = {evaluator, graph, tutti_arena_new(evaluator->arena, location *const *, (size_t)source->op_count),
                     stages,    0,     0};
  graph->compiled = (tutti_compiled_op){.run = run_graph, .params = graph};
  TUTTI_TRY(find_parameters(evaluator, source, graph));
  for (int i = 0; i < source->op_count; i++) {
    tutti_error *error = add_op(&builder, &source->ops[i], &builder.values[i]);
    if (error)
      return tutti_error_code(error) == TUTTI_ERROR_UNSUPPORTED ? error : tutti_within(error, source->ops[i].name);
  }
  graph->stage_count = (int)stages->len;
  graph->stages = tutti_arena_keep(evaluator->arena, stages);
  graph->result_count = source->ops[source->root].shape->leaves;
  graph->results = builder.values[source->root];
  assign_buffers(graph);
  graph->addresses = tutti_reserve(&graph->compiled.scratch_bytes, builder.max_addresses * (int64_t)sizeof(char *));
  graph->rest = tutti_reserve(&graph->compiled.scratch_bytes, builder.max_scratch);
  return NULL;
}

tutti_error *tutti_compile_graph(tutti_evaluator *evaluator, const tutti_compute_graph *source,
                                 const tutti_shape *const *arguments, int count, tutti_compiled_op *out_compiled) {
  compiled_graph *graph = g_hash_table_lookup(evaluator->graphs, source);
  if (!graph) {
    TUTTI_TRY(build(evaluator, source, graph = tutti_arena_new(evaluator->arena, compiled_graph, 1)));
    g_hash_table_insert(evaluator->graphs, (void *)source, graph);
  }
  REQUIRE(count == graph->parameter_count, "%s to have %d parameters, found %d", source->name, count,
          graph->parameter_count);
  for (int i = 0; i < count; i++)
    REQUIRE(tutti_shape_compatible(arguments[i], graph->parameters[i]),
            "parameter %d of %s to have the shape of what it is given", i, source->name);
  *out_compiled = graph->compiled;
  return NULL;
}

tutti_error *tutti_compile_call(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  REQUIRE(op->callee_count == 1, "one computation to call, found %d", op->callee_count);
  const tutti_compute_graph *callee = op->callees[0];
  REQUIRE(tutti_shape_compatible(op->shape, callee->ops[callee->root].shape), "the shape that %s gives", callee->name);
  TUTTI_TRY(tutti_compile_graph(evaluator, callee, op->operand_shapes, op->operand_count, compiled));
  compiled->op = op;
  return NULL;
}
