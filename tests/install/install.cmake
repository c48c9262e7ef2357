# What users install and rely on. The label "fetch" marks the one test that builds tutti again.
tutti_test_command(saved_plans install/saved_plans_test.py)
if(TUTTI_SANITIZE OR TUTTI_STATIC) # The rest look at the libraries as they are shipped.
  return()
endif()

# The command once more, on the shared libraries: it needs only their exports, and plans pass between their two cores.
add_executable(tutti_on_shared $<TARGET_OBJECTS:tutti>)
add_dependencies(tutti_on_shared tutti)
set_target_properties(tutti_on_shared PROPERTIES LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tutti_on_shared PRIVATE tutti::planner tutti::runtime ${core_dependencies} Threads::Threads)
tutti_test_command(control_flow/shared control_flow_test.py 470 30)
set_tests_properties(control_flow/shared PROPERTIES ENVIRONMENT TUTTI=$<TARGET_FILE:tutti_on_shared>)

function(tutti_install_test name label)
  set(environment TUTTI=$<TARGET_FILE:tutti> TUTTI_BUILD=${PROJECT_BINARY_DIR} CC=${CMAKE_C_COMPILER}
                  CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND})
  add_test(NAME install/${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/${name}_test.py)
  set_tests_properties(install/${name} PROPERTIES LABELS ${label} TIMEOUT 600 SKIP_RETURN_CODE 77
                                                  ENVIRONMENT "${environment}")
endfunction()

tutti_install_test(libraries install)
tutti_install_test(schemas install)
tutti_install_test(fetch_content fetch)
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  tutti_install_test(api_baseline install)
endif()
if(TUTTI_INSTALL AND PROJECT_IS_TOP_LEVEL)
  tutti_install_test(prefix install)
  tutti_install_test(deb install)
  set_tests_properties(install/prefix install/deb PROPERTIES RESOURCE_LOCK install_manifest)
endif()
