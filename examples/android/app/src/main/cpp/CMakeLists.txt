cmake_minimum_required(VERSION 3.22)
project(squares C)

find_package(clvk-rs REQUIRED CONFIG)

set(C_EXAMPLE ${CMAKE_CURRENT_SOURCE_DIR}/../../../../../c)
add_library(squares SHARED native.c ${C_EXAMPLE}/squares.c)
target_include_directories(squares PRIVATE ${C_EXAMPLE})
target_link_libraries(squares clvk-rs::OpenCL)
