/* Runs the saved plan of sum.json with the runtime alone. */
#include "filter.h"

int main(void) {
  char text[MAX_INPUT_BYTES];
  tutti_plan *plan;
  tutti_runtime *runtime;
  tutti_executable *executable;
  int32_t sum;
  check(tutti_plan_parse(text, fread(text, 1, sizeof text, stdin), NULL, &plan));
  check(tutti_runtime_create(NULL, &runtime));
  check(tutti_executable_load(runtime, plan, &executable));
  for (int device = 0; device < tutti_plan_describe(plan).replicas; device++)
    check(tutti_executable_write(executable, 0, device, &(int32_t){device + 1}));
  check(tutti_executable_run(executable, 1, NULL));
  check(tutti_executable_read(executable, 0, 0, &sum));
  printf("%d\n", sum);
  tutti_executable_free(executable);
  tutti_runtime_free(runtime);
  tutti_plan_free(plan);
  return 0;
}
