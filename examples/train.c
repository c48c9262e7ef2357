/* Trains a linear model on 4 devices, each with its own shard of the samples. Our handler computes the gradients. tutti
 * averages them, and updates the weights in place in our arrays. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tutti/tutti.h"

enum { DEVICES = 4, SAMPLES = 32, FEATURES = 4, STEPS = 60 };
enum { WEIGHTS, INPUTS, TARGETS }; /* The indices of the parameters. */

static const float true_weights[FEATURES] = {2, -3, 0.5F, 1};

typedef struct device {
  _Alignas(16) float weights[FEATURES];
  float inputs[SAMPLES][FEATURES], targets[SAMPLES], loss;
} device;

static void check(tutti_error *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tutti_error_message(error));
  exit(1);
}

/* Computes the mean squared error, and one step of gradient descent for the weights. Each device's thread calls
 * this. */
static tutti_error *descend(void *context, const tutti_task *task) {
  const float rate = *(const float *)context, *weights = task->inputs[WEIGHTS], *inputs = task->inputs[INPUTS],
              *targets = task->inputs[TARGETS];
  float *change = task->outputs[0], *loss = task->outputs[1];
  *loss = 0;
  for (int k = 0; k < FEATURES; k++) change[k] = 0;
  for (int i = 0; i < SAMPLES; i++, inputs += FEATURES) {
    float error = -targets[i];
    for (int k = 0; k < FEATURES; k++) error += weights[k] * inputs[k];
    for (int k = 0; k < FEATURES; k++) change[k] -= rate * 2 * error * inputs[k] / SAMPLES;
    *loss += error * error / SAMPLES;
  }
  return isfinite(*loss) ? NULL : tutti_error_create(TUTTI_ERROR_ABORTED, "the loss has diverged");
}

static tutti_ref member(tutti_builder *builder, tutti_ref tuple, int index) {
  const tutti_ref result = tutti_build(builder, NULL, "get-tuple-element", NULL, &tuple, 1);
  tutti_builder_set_number(builder, result, "index", index);
  return result;
}

static tutti_plan *plan_step(void) {
  tutti_builder *builder = tutti_builder_create("train", DEVICES, 1);
  tutti_ref parameters[3];
  parameters[WEIGHTS] = tutti_build(builder, "weights", "parameter", "f32[4]", NULL, 0);
  parameters[INPUTS] = tutti_build(builder, "inputs", "parameter", "f32[32,4]", NULL, 0);
  parameters[TARGETS] = tutti_build(builder, "targets", "parameter", "f32[32]", NULL, 0);
  const tutti_ref own = tutti_build(builder, "own", "custom-call", "(f32[4], f32[])", parameters, 3);
  tutti_builder_set_text(builder, own, "custom_call_target", "descend");
  const tutti_ref parts[] = {member(builder, own, 0), member(builder, own, 1)};
  const tutti_ref mean = tutti_build_collective(builder, "mean", TUTTI_ALL_REDUCE, parts, 2, NULL);
  tutti_builder_set_text(builder, mean, "reduce", "mean");
  const tutti_ref updated =
      tutti_build(builder, "updated", "add", NULL, (tutti_ref[]){parameters[WEIGHTS], member(builder, mean, 0)}, 2);
  tutti_build(builder, "results", "tuple", NULL, (tutti_ref[]){updated, member(builder, mean, 1)}, 2);
  /* Alias output 0 to parameter 0, so that the new weights overwrite the old. */
  tutti_builder_set_text(builder, 0, "input_output_alias", "{ {0}: (0, {}) }");

  tutti_module *module;
  tutti_topology *host;
  tutti_plan *plan;
  check(tutti_builder_finish(builder, &module));
  check(tutti_topology_load("host", &host));
  check(tutti_plan_create(module, &(tutti_plan_options){.topology = host, .reproducible = true}, &plan));
  tutti_topology_free(host);
  tutti_module_free(module);
  tutti_builder_free(builder);
  return plan;
}

static void bind_data(tutti_executable *executable, int index, device *own) {
  for (int i = 0; i < SAMPLES; i++)
    for (int k = 0; k < FEATURES; k++) {
      own->inputs[i][k] = sinf((float)((index * SAMPLES + i) * (k + 1)));
      own->targets[i] += true_weights[k] * own->inputs[i][k];
    }
  check(tutti_executable_bind_input(executable, WEIGHTS, index, own->weights, TUTTI_ON_HOST, NULL));
  check(tutti_executable_bind_input(executable, INPUTS, index, own->inputs, TUTTI_ON_HOST, NULL));
  check(tutti_executable_bind_input(executable, TARGETS, index, own->targets, TUTTI_ON_HOST, NULL));
  check(tutti_executable_bind_output(executable, 1, index, &own->loss, TUTTI_ON_HOST, NULL));
}

static void show_log(void *context, tutti_log_level level, const char *message) {
  fprintf(context, "%s: %s\n", level == TUTTI_LOG_WARNING ? "warning" : "note", message);
}

int main(void) {
  device devices[DEVICES] = {0};
  float rate = 0.2F, first_loss = 0;
  tutti_plan *plan = plan_step();
  tutti_runtime *runtime;
  tutti_executable *executable;
  check(
      tutti_runtime_create(&(tutti_runtime_options){.logger = {show_log, stderr, .level = TUTTI_LOG_INFO}}, &runtime));
  tutti_runtime_handle_target(runtime, "descend", descend, &rate);
  check(tutti_executable_load(runtime, plan, &executable));
  for (int i = 0; i < DEVICES; i++) bind_data(executable, i, &devices[i]);
  for (int step = 0; step <= STEPS; step++) {
    check(tutti_executable_run(executable, 1, NULL));
    if (step == 0) first_loss = devices->loss;
    if (step % 10 == 0) printf("step %2d: loss %g\n", step, devices->loss);
  }
  for (int k = 0; k < FEATURES; k++)
    printf("weight %d is %.3f, and should be %g\n", k, devices[DEVICES - 1].weights[k], true_weights[k]);
  tutti_executable_free(executable);
  tutti_runtime_free(runtime);
  tutti_plan_free(plan);
  return !(devices->loss < first_loss / 1000);
}
