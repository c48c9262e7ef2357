# Someone else's project. It fetches tutti from REPOSITORY, or else finds it, and from there on cannot tell which.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(tutti GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(tutti)
else()
  find_package(tutti 0.1 REQUIRED COMPONENTS static)
endif()

foreach(variant "" _static)
  add_executable(plan_only${variant} plan_only.c)
  target_link_libraries(plan_only${variant} PRIVATE tutti::planner${variant})
  add_executable(run_only${variant} run_only.c)
  target_link_libraries(run_only${variant} PRIVATE tutti::runtime${variant})
endforeach()
add_custom_target(plan_by_command ALL VERBATIM
                  COMMAND tutti::command plan ${PROJECT_SOURCE_DIR}/sum.json -o ${PROJECT_BINARY_DIR}/plan.json)
