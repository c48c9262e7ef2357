/* Broadcast and reduce, with static and dynamic roots. */
#include "tests/conformance/programs.h"

/* `x` is 1 more than the replica id. */
#define X SUM "e { " ME "x = s32[] add(me, one)\n"
#define DYNAMIC "has_dynamic_root=true"

static const program_case cases[] = {
    {"reduce", 4, X "r = collective-reduce(x), replica_groups={{2,0,3}}, to_apply=sum }", "start done",
     "0 | 0 | 8 | 0"},
    {"a-root-is-a-rank", 3,
     X "k = s32[1] constant({2}) b = collective-broadcast(x, k), replica_groups={{2,0,1}}, " DYNAMIC " }", "start done",
     "2 | 2 | 2"},
    {"a-root-for-each-operand", 3,
     X "k = s32[2] constant({2, 1}) r = collective-reduce(x, me, k), to_apply=sum, " DYNAMIC " }", "start done",
     "0 0 | 0 3 | 6 0"},
    {"a-root-for-each-trip", 3,
     SUM
     "body { p = (s32[], s32[]) parameter(0) i = get-tuple-element(p), index=0 v = get-tuple-element(p), index=1\n" ME
     "k = s32[1] reshape(i) r = collective-reduce(v, k), to_apply=sum, " DYNAMIC "\n"
     "w = s32[] add(v, r) j = s32[] add(i, one) t = tuple(j, w) }\n"
     "more { p = (s32[], s32[]) parameter(0) i = get-tuple-element(p), index=0 n = s32[] constant(3)\n"
     "c = pred[] compare(i, n), direction=LT }\n"
     "e { " ME "zero = s32[] constant(0) t = tuple(zero, one) w = while(t), condition=more, body=body }",
     "start done", "3 4 | 3 7 | 3 13"},
    /* Device 1 starts only after it has received what device 0 sends after its own start. */
    {"a-start-waits-for-no-peer", 2,
     "sends { x = s32[] parameter(0) k = s32[1] constant({1}) s = collective-broadcast-start(x, k), " DYNAMIC "\n"
     "t = after-all() a = send(x, t), channel_id=0, source_target_pairs={{0,1}} b = send-done(a), channel_id=0\n"
     "d = collective-broadcast-done(s), control-predecessors={b} }\n"
     "receives { x = s32[] parameter(0) k = s32[1] constant({1}) t = after-all()\n"
     "a = (s32[], u32[], token[]) recv(t), channel_id=0, source_target_pairs={{0,1}} b = recv-done(a), channel_id=0\n"
     "y = get-tuple-element(b), index=0 z = s32[] add(x, y) s = collective-broadcast-start(z, k), " DYNAMIC "\n"
     "d = collective-broadcast-done(s) }\n" X
     "c = s32[] conditional(me, x, x), branch_computations={sends, receives} }",
     "start send", "3 | 3"},
    {"a-mean", 4,
     "{`instructions`: [{`name`: `x`, `op`: `constant`, `shape`: `f32[2]`, `value`: [3, 5]},"
     "{`name`: `k`, `op`: `constant`, `shape`: `s32[1]`, `value`: [3]}, {`name`: `r`, `op`: `collective-reduce`,"
     "`operands`: [`x`, `k`], `reduce`: `mean`, `prescale`: 2, `has_dynamic_root`: true}]}",
     "start done", "0 0 | 0 0 | 0 0 | 6 10"},
    {"too-high", 2, X "k = s32[1] constant({2}) b = collective-broadcast(x, k), " DYNAMIC " }", "start",
     "!expected a rank of its group, 0..1, found 2"},
    {"negative", 2, X "k = s32[2] constant({0, -1}) r = collective-reduce(x, x, k), to_apply=sum, " DYNAMIC " }",
     "start", "!the root of operand 1 is out of range"},
    {"too-high-for-one-device", 2,
     X "k = s32[1] constant({1}) b = collective-broadcast(x, k), replica_groups={{0},{1}}, " DYNAMIC " }", "start",
     "!expected a rank of its group, 0..0, found 1"},
    {"not-integers", 2, X "k = f32[1] constant({1}) b = collective-broadcast(x, k), " DYNAMIC " }", "start",
     "!expected roots of type s32, found f32"},
};

enum { RANKS = 3, ELEMENTS = 300 };

/* It succeeds if `message` is NULL. */
static void try_roots(tutti_runtime *runtime, const tutti_plan *plan, const int32_t *roots, const char *message) {
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  int32_t data[ELEMENTS];
  for (int device = executable->local.first; device < executable->local.end; device++) {
    for (int i = 0; i < ELEMENTS; i++) data[i] = i << device;
    assert_ok(tutti_executable_write(executable, 0, device, data));
    assert_ok(tutti_executable_write(executable, 1, device, &roots[device]));
  }
  assert_fails(tutti_executable_run(executable, 2, NULL), message);
  for (int device = executable->local.first; !message && device < executable->local.end; device++) {
    const int factor = plan->collectives->op == TUTTI_BROADCAST ? 1 << *roots : device == *roots ? (1 << RANKS) - 1 : 0;
    for (int i = 0; i < ELEMENTS; i++) data[i] = i * factor;
    assert_output(executable, 0, device, data);
  }
}

/* Ranks that each take themselves for the root would all send, or all wait. The runtime must serve again afterwards. */
static void test_disagreement(const subject *subject) {
  static const char *const collectives[] = {"b = collective-broadcast(x, k), " DYNAMIC,
                                            "s = collective-reduce-start(x, k), to_apply=sum, " DYNAMIC
                                            " d = collective-reduce-done(s)"};
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (tutti_algorithm algorithm = TUTTI_RING; algorithm <= TUTTI_TWO_SHOT; algorithm++)
    for (size_t i = 0; i < G_N_ELEMENTS(collectives); i++) {
      g_autofree char *text =
          g_strdup_printf(SUM "e { x = s32[%d] parameter(0) k = s32[1] parameter(1) %s }", ELEMENTS, collectives[i]);
      g_autoptr(tutti_plan) plan = plan_by(text, RANKS, algorithm, (algorithm + i) % 2 ? TUTTI_SIMPLE : TUTTI_LL, 2);
      try_roots(runtime, plan, (int32_t[]){0, 1, 2}, "disagree on the root of operand 0");
      try_roots(runtime, plan, (int32_t[]){2, 2, 1}, "device 2 has 1, but another has 2");
      for (int32_t root = 0; root < RANKS; root++) try_roots(runtime, plan, (int32_t[]){root, root, root}, NULL);
    }
}

void add_root_tests(const subject *subject) {
  add_program_cases(subject, "roots", cases, G_N_ELEMENTS(cases));
  add_job_case(subject, "roots/disagreement", test_disagreement);
}
