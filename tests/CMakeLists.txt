find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(tutti_test_support STATIC support.c random_program.c reference.c)
target_link_libraries(tutti_test_support PUBLIC tutti_planner tutti_runtime)

# NAME_test.c is a GLib test program; `build/tests/NAME_test -p PATH` runs one case. Tests that start threads have the
# label "runtime".
function(tutti_test name)
  add_executable(${name}_test ${name}_test.c)
  target_link_libraries(${name}_test PRIVATE tutti_test_support)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # GLib's own allocator would hide leaks from one sanitizer and show false races to another.
  set_tests_properties(${name} PROPERTIES LABELS "${ARGN}" TIMEOUT 600 ENVIRONMENT G_SLICE=always-malloc
                                          SKIP_REGULAR_EXPRESSION "# SKIP")
endfunction()

foreach(name types reading errors groups cost algorithms checker clique_key planner plan_file kernels cliques)
  tutti_test(${name})
endforeach()
foreach(name fifo host runtime property)
  tutti_test(${name} runtime)
endforeach()
tutti_test(huge long)

add_test(NAME command COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py)
set_tests_properties(command PROPERTIES LABELS runtime TIMEOUT 600
                                        ENVIRONMENT "TUTTI=$<TARGET_FILE:tutti>;G_SLICE=always-malloc")

add_executable(embed ../examples/embed.c)
target_link_libraries(embed PRIVATE tutti_planner tutti_runtime)
set_target_properties(embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME embed COMMAND embed)
set_tests_properties(embed PROPERTIES PASS_REGULAR_EXPRESSION "^1 \\+ 2 \\+ 3 \\+ 4 = 10, by [a-z-]+\n$")

add_test(NAME layering COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layering_test.py)
