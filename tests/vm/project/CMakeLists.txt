# SPDX-License-Identifier: GPL-2.0
# Stands for a user's project, and knows nothing of cxvm.
cmake_minimum_required(VERSION 3.20)
project(echo C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(RDMA REQUIRED IMPORTED_TARGET librdmacm libibverbs)
find_package(Threads REQUIRED)

add_executable(echo echo.c)
target_link_libraries(echo PkgConfig::RDMA Threads::Threads)

enable_testing()
add_test(NAME echo COMMAND echo)
