find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

tutti_sources(conformance_sources conformance)
add_library(tutti_test_support STATIC support.c poison.c random_program.c reference.c team.c
            ${conformance_sources})
target_link_libraries(tutti_test_support PUBLIC tutti_planner tutti_runtime)

# GLib's own allocator would hide leaks from one sanitizer and show false races to another.
function(tutti_run name labels)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 600 ENVIRONMENT G_SLICE=always-malloc
                                          SKIP_REGULAR_EXPRESSION "# SKIP")
endfunction()

# How many random cases a test tries, since sanitizers make each one costly.
function(tutti_effort variable plain sanitized with_threads)
  if(TUTTI_SANITIZE MATCHES thread)
    set(${variable} ${with_threads} PARENT_SCOPE)
  elseif(TUTTI_SANITIZE)
    set(${variable} ${sanitized} PARENT_SCOPE)
  else()
    set(${variable} ${plain} PARENT_SCOPE)
  endif()
endfunction()

function(tutti_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE tutti_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# NAME_test.c is a GLib test program; `build/tests/NAME_test -p PATH` runs one case. Tests that start threads have the
# label "runtime".
function(tutti_test name)
  tutti_test_program(${name}_test ${name}_test.c)
  tutti_run(${name} "${ARGN}" ${name}_test)
endfunction()

foreach(name types attributes reading errors groups cost algorithms checker clique_key planner buffers dumps plan_file kernels cliques
             step_time roofline calibrate messy locale)
  tutti_test(${name})
endforeach()
target_link_libraries(messy_test PRIVATE ZLIB::ZLIB)
foreach(name fifo host gpu replay job)
  tutti_test(${name} runtime)
endforeach()
tutti_test_program(fault_test fault_test.c)
tutti_effort(seeds 12 8 4)
tutti_run(fault runtime fault_test --seeds ${seeds})
tutti_test(huge long)
if(NOT TUTTI_SANITIZE) # The sanitizers have allocators of their own.
  tutti_test(steady_state runtime)
endif()
tutti_test(api runtime)
tutti_test(api_defaults)
tutti_test(embedder runtime)
tutti_test(eval runtime)
tutti_test(reproducible runtime)

# One suite for every back end. Those that this machine lacks are skipped, with the reason.
tutti_test_program(conformance_test conformance_test.c)
tutti_effort(seeds 600 200 80)
tutti_run(conformance/host runtime conformance_test host --seeds ${seeds})
set(effort --seeds 100 --most-ranks 16 --large-bytes 1000000)
if(TUTTI_SANITIZE) # There each of the emulation's many threads is costly.
  set(effort --seeds 20 --most-ranks 8 --large-bytes 200000)
  set(only -p /simt/random-programs -p /simt/rounds-outgrow-fifos -p /simt/ll-flags-wrap)
endif()
tutti_run(conformance/simt runtime conformance_test simt ${effort})
foreach(machine "wave=32 waves=2 line_bytes=128" "wave=64 line_bytes=64 gpus=2")
  string(REGEX MATCH "[0-9]+" wave ${machine})
  tutti_run(conformance/simt-wave${wave} "runtime;long" conformance_test simt ${only} --first-seed ${wave}000 --seeds 5
            --most-ranks 4 --large-bytes 60000 --options "${machine} delay_seed=${wave} ll_flag_bits=5 channels=2")
endforeach()
tutti_run(conformance/hip gpu conformance_test hip --most-ranks 16)
tutti_run(conformance/cuda gpu conformance_test cuda --most-ranks 16)
include(doubles/doubles.cmake)

function(tutti_test_command name script)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS runtime TIMEOUT 600
                                          ENVIRONMENT "TUTTI=$<TARGET_FILE:tutti>;G_SLICE=always-malloc")
endfunction()
tutti_test_command(command command_test.py)
tutti_test_command(files files_test.py)
tutti_test_command(compact_dumps compact_dumps_test.py)
tutti_test_command(xla_forms xla_forms_test.py)
tutti_test_command(outputs outputs_test.py)
tutti_test_command(limits/refusals limits_test.py Refusals)
tutti_test_command(limits/chains limits_test.py Chains)
set_property(TEST limits/refusals limits/chains APPEND PROPERTY ENVIRONMENT "SANITIZED=${TUTTI_SANITIZE}")
set_tests_properties(limits/chains PROPERTIES LABELS long)
tutti_test_command(docs docs_test.py)
set_tests_properties(docs PROPERTIES LABELS docs)
tutti_test_command(step_command step_command_test.py)
tutti_effort(seeds 300 100 60)
tutti_test_command(control_flow/host control_flow_test.py 0 ${seeds})
tutti_test_command(control_flow/simt control_flow_test.py 300 20 --backend simt --backend-option gpus=2)
tutti_test_command(optimize optimize_test.py)
tutti_test_command(hangs hangs_test.py)
tutti_test_command(roots roots_test.py)
tutti_test_command(rank_table rank_table_test.py)
tutti_test_command(edited_plans edited_plans_test.py 0 200)
set_tests_properties(optimize hangs edited_plans PROPERTIES LABELS planner) # The thread sanitizer would add nothing.
tutti_effort(seeds 150 30 30)
tutti_test_command(control_flow/optimized control_flow_test.py 320 ${seeds} --optimize --topology h100)
tutti_test_command(random_optimize/host random_optimize_test.py 0 ${seeds})
tutti_test_command(random_optimize/simt random_optimize_test.py 150 12 --backend simt --backend-option gpus=2)
tutti_test_command(random_loops random_loops_test.py 0 200)
tutti_test_command(random_hangs/host random_hangs_test.py 0 ${seeds})
tutti_test_command(random_hangs/simt random_hangs_test.py 150 20 --backend simt)

include(cluster/cluster.cmake)
include(install/install.cmake)

add_executable(embed ../examples/embed.c)
target_link_libraries(embed PRIVATE tutti_planner tutti_runtime)
set_target_properties(embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME embed COMMAND embed)
set_tests_properties(embed PROPERTIES PASS_REGULAR_EXPRESSION "^1 \\+ 2 \\+ 3 \\+ 4 = 10, by [a-z-]+\n$")

add_test(NAME layering COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layering_test.py)

foreach(image IN LISTS image_files)
  get_filename_component(file ${image} NAME)
  if(NOT file MATCHES "\\.ptx$")
    tutti_run(gpu_code/${file} gpu_code Python3::Interpreter -B gpu_code_test.py ${image})
  endif()
endforeach()
