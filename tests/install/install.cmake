# What users install and rely on. The label "fetch" marks the one test that builds tutti again.
tutti_add_python_test(install/saved_files runtime install/saved_files_test.py)
if(TUTTI_SANITIZE OR TUTTI_STATIC) # The rest look at the libraries as they are shipped.
  return()
endif()

# The command once more, on the shared libraries: it needs only their exports, and plans pass between their two cores.
add_executable(tutti_on_shared $<TARGET_OBJECTS:tutti> ../base/printable.c ../base/table.c)
add_dependencies(tutti_on_shared tutti)
set_target_properties(tutti_on_shared PROPERTIES LINKER_LANGUAGE C RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tutti_on_shared PRIVATE tutti::planner tutti::runtime ${core_dependencies} Threads::Threads)
tutti_add_python_test(install/shared-libraries runtime random/control_flow_test.py 470 30)
tutti_set_test_environment(install/shared-libraries TUTTI=$<TARGET_FILE:tutti_on_shared>)

function(tutti_install_test name label)
  tutti_add_python_test(install/${name} ${label} install/${name}_test.py)
  tutti_set_test_environment(install/${name} CC=${CMAKE_C_COMPILER} CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND})
endfunction()

tutti_install_test(libraries install)
tutti_install_test(schemas install)
tutti_install_test(fetch_content fetch)
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  tutti_install_test(abi install)
endif()
if(TUTTI_INSTALL AND PROJECT_IS_TOP_LEVEL)
  tutti_install_test(prefix install)
  tutti_install_test(deb install)
  set_tests_properties(install/prefix install/deb PROPERTIES RESOURCE_LOCK install_manifest)
endif()
