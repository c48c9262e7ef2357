# A standalone project that builds each C file here against an installed tutti:
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(tutti_examples LANGUAGES C)
set(CMAKE_C_STANDARD 11)

find_package(tutti 0.2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tutti::planner tutti::runtime m)
  target_link_options(${name} PRIVATE LINKER:--as-needed) # An example that only plans does not load the runtime.
endforeach()
