/* Loops, branches, calls, asynchronous work, and what XLA's runtime keeps beside the data. */
#include "tests/conformance/programs.h"
#include "tests/support/poison.h"

/* clang-format off */
#define DOUBLING "double { x = s32[] parameter(0) y = all-reduce(x), to_apply=sum }\n"
#define NEGATING "minus { x = s32[] parameter(0) y = negate(x) }\n"
#define SAME "same { x = s32[] parameter(0) }\n"
#define BELOW_20 "small { x = s32[] parameter(0) k = s32[] constant(20) c = compare(x, k), direction=LT }\n"
#define PAIR "s = (s32[], s32[]) parameter(0) a = get-tuple-element(s), index=0 b = get-tuple-element(s), index=1\n"
#define BOTH "both { x = s32[] parameter(0) y = s32[] parameter(1) a = all-reduce(x), to_apply=sum\n" \
             "b = collective-permute(y), source_target_pairs={{0,1},{1,0}} t = tuple(a, b) }\n"
#define DYNAMIC "a = s32[3] constant({7, 8, 9}) n = add(me, one)\n" \
                "d = s32[<=3] custom-call(a, n), custom_call_target=`SliceToDynamic`\n"
#define STATIC "p = (s32[3], s32[]) custom-call(r), custom_call_target=`PadToStatic` }"
#define KEEPING "keep { x = s32[<=3] parameter(0) }\n"
#define FILLING "fill { x = s32[<=3] parameter(0) y = s32[3] constant({1, 2, 3}) }\n"
#define DIGITS "digits { a = s32[] parameter(0) b = s32[] parameter(1) k = s32[] constant(10) m = multiply(a, k)\n" \
               "c = add(m, b) }\n"
#define NUMBERED "k = s32[2] constant({1, 4}) w = s32[2] broadcast(me), dimensions={} x = add(w, k)\n"
#define LOST " would lose the size of a dynamic array"

static const program_case cases[] = {
    {"while-stated-trips", 2, SUM DOUBLING BELOW_20
     "e { " ME "w = while(one), condition=small, body=double, backend_config={`known_trip_count`:{`n`:`5`}} }",
     "while start done", "32 | 32"},
    {"while-derived-trips", 2, SUM
     "test { " PAIR "k = s32[] constant(7) c = compare(a, k), direction=LT }"
     "body { " PAIR "k = s32[] constant(2) i = add(a, k) r = all-reduce(b), to_apply=sum t = tuple(i, r) }"
     "e { " ME "s = tuple(one, me) w = while(s), condition=test, body=body }", "while constant compute start", "7 4 | 7 4"},
    {"while-unknown-trips", 2, SUM DOUBLING BELOW_20 "e { " ME "x = all-reduce(me), to_apply=sum\n"
     "y = add(x, x) z = add(x, y) w = while(z), condition=small, body=double }", "while constant compute start", "24 | 24"},
    {"while-no-trips", 2, SUM DOUBLING BELOW_20 "e { x = s32[] constant(21) w = while(x), condition=small, body=double }",
     "while", "21 | 21"},
    {"while-swaps-its-state", 2, "body { " PAIR "c = add(a, b) t = tuple(c, a) }"
     "test { " PAIR "k = s32[] constant(20) c = compare(a, k), direction=LT }"
     "e { " ME "s = tuple(one, me) w = while(s), condition=test, body=body }", "while", "21 13 | 21 13"},
    {"while-reads-from-outside", 2,
     "body { " PAIR "c = add(a, b) d = negate(c) f = negate(d) t = tuple(f, b) }"
     "test { " PAIR "k = s32[] constant(20) c = compare(a, k), direction=LT }"
     "e { " ME "k = s32[] constant(6) step = add(me, k) s = tuple(one, step) w = while(s), condition=test, body=body\n"
     "r = get-tuple-element(w), index=0 }", "while", "25 | 22"},
    {"conditional-by-predicate", 2, NEGATING SAME "e { " ME "p = compare(me, one), direction=EQ k = s32[] constant(5)\n"
     "c = conditional(p, k, one), true_computation=minus, false_computation=same }", "conditional", "1 | -5"},
    {"conditional-by-index", 4, NEGATING SAME "e { " ME "i = subtract(me, one) k = s32[] constant(5)\n"
     "c = conditional(i, k, me), branch_computations={minus, same} }", "conditional", "0 | -5 | 2 | 3"},
    {"branches-meet-in-different-collectives", 2, SUM DOUBLING
     "other { x = s32[] parameter(0) n = negate(x) y = all-reduce(n), to_apply=sum }"
     "e { " ME "k = s32[] constant(5) c = conditional(me, k, one), branch_computations={double, other} }",
     "conditional", "4 | 4"},
    {"call", 2, SUM DOUBLING "e { " ME "a = call(me), to_apply=double b = call(a), to_apply=double }",
     "call start done call start done", "2 | 2"},
    {"fusion-is-one-thunk", 2, "f { x = s32[] parameter(0) y = add(x, x) z = negate(y) }"
     "e { " ME "a = fusion(me), kind=kLoop, calls=f }", "compute", "0 | -2"},
    {"collective-in-a-fusion", 2, SUM DOUBLING "e { " ME "a = fusion(one), kind=kCustom, calls=double }",
     "call start done", "2 | 2"},
    {"async-overlaps-compute", 2, SUM "e { " ME "x = add(me, one) s = all-reduce-start(x), to_apply=sum\n"
     "y = negate(me) z = add(y, y) d = all-reduce-done(s) r = add(d, z) }", "start compute compute done", "3 | 1"},
    {"async-computation", 2, SUM "f { x = s32[] parameter(0) n = negate(x) r = all-reduce(n), to_apply=sum y = add(r, x) }"
     "e { " ME "s = async-start(me), calls=f u = async-update(s) k = add(me, one) d = async-done(u) t = tuple(d, k) }",
     "compute start compute done compute", "-1 1 | 0 2"},
    {"copy-start", 2, "e { " ME "s = copy-start(me) k = add(me, one) d = copy-done(s) t = tuple(d, k) }", "copy", "0 1 | 1 2"},
    {"barriers-and-tokens", 2, "e { " ME "k = after-all() t = tuple(me, one) b = opt-barrier(t) d = add-dependency(b, k) }",
     "replica-id", "0 1 | 1 1"},
    {"control-predecessors", 2, "{`instructions`: [{`name`: `a`, `op`: `replica-id`, `control-predecessors`: [`b`]},"
     "{`name`: `b`, `op`: `partition-id`}, {`name`: `t`, `op`: `tuple`, `operands`: [`a`, `b`]}]}",
     "partition-id replica-id", "0 0 | 1 0"},
    {"group", 2, SUM BOTH "e { " ME "s = async-start(one, me), calls=both d = async-done(s) }",
     "group start start done done", "2 1 | 2 0"},
    {"group-of-transfers", 2, "f { x = s32[] parameter(0) r = s32[] recv(), source_target_pairs={{0,1},{1,0}}\n"
     "s = send(x), source_target_pairs={{0,1},{1,0}}\n t = tuple(r, s) }"
     "e { " ME "s = async-start(me), calls=f d = async-done(s) r = get-tuple-element(d), index=0\n t = tuple(r, me) }",
     "group recv send send-done recv-done", "1 0 | 0 1"},
    {"group-by-attribute", 2, SUM BOTH
     "e { " ME "c = call(one, me), to_apply=both, frontend_attributes={_collectives_group=``} }",
     "group start start done done", "2 1 | 2 0"},
    {"command-buffer", 2, SUM "command_buffer { x = s32[] parameter(0) s = all-reduce-start(x), to_apply=sum\n"
     "d = all-reduce-done(s) r = all-reduce(d), to_apply=sum } e { " ME "c = call(me), to_apply=command_buffer }",
     "command-buffer start done start done", "2 | 2"},
    {"dynamic-sizes", 2, "e { " ME "a = s32[3] constant({7, 8, 9}) n = add(me, one)\n"
     "d = s32[<=3] custom-call(a, n), custom_call_target=`SliceToDynamic`\n"
     "p = (s32[3], s32[]) custom-call(d), custom_call_target=`PadToStatic` }",
     "slice-to-dynamic pad-to-static", "7 0 0 1 | 7 8 0 2"},
    {"dynamic-sizes-through-arithmetic", 2, "e { " ME DYNAMIC "b = add(a, d) r = add(b, d)\n" STATIC,
     "compute", "21 0 0 1 | 21 24 0 2"},
    {"dynamic-sizes-through-a-branch", 2, KEEPING FILLING "e { " ME DYNAMIC
     "r = conditional(me, d, d), branch_computations={keep, fill}\n" STATIC, "conditional", "7 0 0 1 | 1 2 3 3"},
    {"dynamic-sizes-grow-in-a-loop", 2, "body { x = s32[<=3] parameter(0) k = s32[] constant(1)\n"
     "s = (s32[3], s32[]) custom-call(x), custom_call_target=`PadToStatic` v = get-tuple-element(s), index=0\n"
     "n = get-tuple-element(s), index=1 m = add(n, k) w = add(v, v)\n"
     "y = s32[<=3] custom-call(w, m), custom_call_target=`SliceToDynamic` }"
     "e { " ME DYNAMIC "r = while(d), body=body, trip_count=1\n" STATIC, "while", "14 0 0 2 | 14 16 0 3"},
    {"dynamic-sizes-swap-in-a-loop", 2, "body { s = (s32[<=3], s32[<=3]) parameter(0) a = get-tuple-element(s), index=0\n"
     "b = get-tuple-element(s), index=1 t = tuple(b, a) }"
     "e { " ME DYNAMIC "f = s32[<=3] custom-call(a, me), custom_call_target=`SliceToDynamic` t = tuple(d, f)\n"
     "w = while(t), body=body, trip_count=3 r = get-tuple-element(w), index=1\n" STATIC, "while", "7 0 0 1 | 7 8 0 2"},
    {"dynamic-sizes-in-a-later-branch", 2, KEEPING FILLING "e { " ME DYNAMIC
     "r = conditional(me, d, d), branch_computations={fill, keep}\n" STATIC, "conditional", "1 2 3 3 | 7 8 0 2"},
    {"dynamic-sizes-in-a-later-trip", 2, "body { x = s32[<=3] parameter(0) k = s32[] constant(1)\n"
     "n = s32[] get-dimension-size(x), dimensions={0} m = subtract(n, k)\n"
     "y = s32[<=3] set-dimension-size(x, m), dimensions={0} }"
     "e { a = s32[3] constant({7, 8, 9}) r = while(a), body=body, trip_count=2\n" STATIC, "while", "7 0 0 1 | 7 0 0 1"},
    {"dynamic-sizes-in-the-result", 2, "e { " ME DYNAMIC "r = add(d, a) }", "slice-to-dynamic", "14 0 0 | 14 16 0"},
    {"dynamic-sizes-in-a-collective", 2, SUM "inner { x = s32[<=3] parameter(0) y = all-reduce(x), to_apply=sum }"
     "e { " ME "a = s32[3] constant({7, 8, 9}) d = s32[<=3] set-dimension-size(a, one), dimensions={0}\n"
     "s = async-start(d), calls=inner r = async-done(s)\n" STATIC, "start", "14 0 0 1 | 14 0 0 1"},
    {"dynamic-sizes-in-a-permute", 3, "e { " ME DYNAMIC "r = collective-permute(d), source_target_pairs={{0,2},{2,0}}\n"
     STATIC, "start", "7 8 9 3 | 0 0 0 2 | 7 0 0 1"},
    {"dynamic-sizes-in-a-broadcast", 2, "e { " ME DYNAMIC "r = collective-broadcast(d), replica_groups={{1,0}}\n"
     STATIC, "start", "7 8 0 2 | 7 8 0 2"},
    {"dynamic-sizes-in-a-fusion", 2, KEEPING "e { " ME DYNAMIC "r = fusion(d), calls=keep\n" STATIC, "call",
     "7 0 0 1 | 7 8 0 2"},
    {"dynamic-sizes-differ", 2, "e { " ME DYNAMIC
     "f = s32[<=3] custom-call(a, me), custom_call_target=`SliceToDynamic` r = add(d, f)\n" STATIC, "compute",
     "0 0 0 0 | 14 0 0 1"},
    {"dynamic-sizes-lost-in-a-send", 2, "e { " ME DYNAMIC "s = send(d), source_target_pairs={{0,1}} r = send-done(s) }",
     "send", "!s: send" LOST},
    {"dynamic-sizes-lost-along-a-gather", 2, "e { " ME DYNAMIC "r = all-gather(d), dimensions={0} }", "start",
     "!r: all-gather" LOST},
    {"any-reducer/all-reduce", 3, DIGITS "e { " ME NUMBERED "r = all-reduce(x), replica_groups={{2,0,1}}, to_apply=digits }",
     "start done", "312 645 | 312 645 | 312 645"},
    {"any-reducer/uneven-groups", 3, DIGITS "e { " ME NUMBERED
     "r = all-reduce(x), replica_groups={{2,0},{1}}, to_apply=digits }", "start done", "31 64 | 2 5 | 31 64"},
    {"any-reducer/reduce-scatter", 2, DIGITS "e { " ME NUMBERED "m = s32[2,2] broadcast(x), dimensions={1}\n"
     "r = reduce-scatter(m, m), dimensions={1}, to_apply=digits }", "start done", "12 12 12 12 | 45 45 45 45"},
    {"any-reducer/reduce", 4, DIGITS "e { " ME NUMBERED "r = collective-reduce(x), replica_groups={{1,3,0}}, to_apply=digits }",
     "start done", "0 0 | 241 574 | 0 0 | 0 0"},
    {"narrow-integers", 2, "low { a = s4[] parameter(0) b = s4[] parameter(1) c = minimum(a, b) }\n"
     "plus { a = s4[] parameter(0) b = s4[] parameter(1) c = add(a, b) } e { " ME NUMBERED "n = s4[2]{0:E(4)} convert(x)\n"
     "s = all-reduce(n), to_apply=plus v = add(s, n) l = all-reduce(v), to_apply=low r = s32[2] convert(l) }",
     "start done", "4 -3 | 4 -3"},
    {"narrow-floats", 2, "plus { a = f8e4m3fnuz[] parameter(0) b = f8e4m3fnuz[] parameter(1) c = add(a, b) } e { " ME NUMBERED
     "n = f8e4m3fnuz[2] convert(x) s = reduce-scatter(n), dimensions={0}, to_apply=plus r = s32[1] convert(s) }",
     "start done", "3 | 9"},
    {"alias-by-tile-padding", 1, "HloModule m, input_output_alias={ {}: (0, {}, may-alias) }\n"
     "ENTRY e { p = s32[3]{0:T(128)} parameter(0) r = s32[2]{0:T(128)} slice(p), slice={[1:3]} }", "compute",
     "!p: input_output_alias"},
    {"rng-state-lasts-between-executions", 1, "e { a = u64[2] rng-get-and-update-state(), delta=5\n"
     "b = u64[2] rng-get-and-update-state(), delta=2 t = tuple(a, b) }", "rng-state rng-state", "117515164 0 117515169 0"},
    {"compute-in-other-layouts", 1, "e { a = s32[2,3]{0,1} constant({{1, 2, 3}, {4, 5, 6}}) n = s32[2,3]{0,1} negate(a)\n"
     "b = s32[6] bitcast(n) }", "compute", "-1 -4 -2 -5 -3 -6"},
    {"result-takes-its-parameter's-place", 1, "HloModule m, input_output_alias={ {}: (0, {}, may-alias) }\n"
     "ENTRY e { p = s32[3] parameter(0) i = s32[3] iota(), iota_dimension=0 a = s32[3] reverse(p), dimensions={0}\n"
     "r = add(a, i) }", "compute", "2 2 2"},
};
/* clang-format on */

static void test_poison_detects_a_short_live_range(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program("e { " ME "a = add(me, one) b = negate(a) }", 2, 1, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autofree char *right = results_of(runtime, plan);
  poison_dead_buffers(plan, true);
  g_autofree char *wrong = results_of(runtime, plan);
  g_assert_cmpstr(right, ==, "-1 | -2");
  g_assert_cmpstr(wrong, !=, right);
}

static void test_endless_loop_can_be_aborted(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program(SAME
                                            "yes { x = s32[] parameter(0) t = pred[] constant(true) }"
                                            "e { p = s32[] parameter(0) w = while(p), condition=yes, body=same }",
                                            2, 1, NULL);
  assert_run_can_be_aborted(subject, plan, 1);
}

void add_control_tests(const subject *subject) {
  add_program_cases(subject, "control", cases, G_N_ELEMENTS(cases));
  add_case(subject, "control/poison-detects-a-short-live-range", test_poison_detects_a_short_live_range);
  add_case(subject, "control/endless-loop-can-be-aborted", test_endless_loop_can_be_aborted);
}
