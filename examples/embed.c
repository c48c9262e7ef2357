/* Parses, plans and runs a program through the C API. Four devices all-reduce one number each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tutti/tutti.h"

enum { DEVICES = 4 };

static const char program[] =
    "{\"instructions\": [{\"name\": \"x\", \"op\": \"parameter\", \"shape\": \"f32[]\"},"
    " {\"name\": \"sum\", \"op\": \"all-reduce\", \"operands\": [\"x\"], \"reduce\": \"sum\"}]}";

static void check(tutti_error *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tutti_error_message(error));
  exit(1);
}

int main(void) {
  tutti_module *module;
  tutti_topology *host;
  tutti_plan *plan;
  check(tutti_module_parse(program, strlen(program), &(tutti_module_options){.replicas = DEVICES}, &module));
  check(tutti_topology_load("host", &host));
  check(tutti_plan_create(module, &(tutti_plan_options){.topology = host}, &plan));
  tutti_topology_free(host);
  tutti_module_free(module);

  tutti_runtime *runtime;
  tutti_executable *executable;
  float sum;
  check(tutti_runtime_create(NULL, &runtime));
  check(tutti_executable_load(runtime, plan, &executable));
  for (int device = 0; device < DEVICES; device++)
    check(tutti_executable_write(executable, 0, device, &(float){(float)device + 1}));
  check(tutti_executable_run(executable, 1, NULL));
  check(tutti_executable_read(executable, 0, 0, &sum));
  printf("1 + 2 + 3 + 4 = %g, by %s\n", sum, tutti_algorithm_name(tutti_plan_collective(plan, 0).algorithm));
  tutti_executable_free(executable);
  tutti_runtime_free(runtime);
  tutti_plan_free(plan);
  return 0;
}
