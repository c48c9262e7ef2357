/* Plans a program with the planner alone. */
#include "filter.h"

int main(void) {
  char text[MAX_INPUT_BYTES];
  tutti_module *module;
  tutti_topology *topology;
  tutti_plan *plan;
  check(tutti_module_parse(text, fread(text, 1, sizeof text, stdin), NULL, &module));
  check(tutti_topology_load("h100", &topology));
  check(tutti_plan_create(module, &(tutti_plan_options){.topology = topology}, &plan));
  char *saved = tutti_plan_to_json(plan);
  fputs(saved, stdout);
  tutti_text_free(saved);
  tutti_plan_free(plan);
  tutti_topology_free(topology);
  tutti_module_free(module);
  return 0;
}
