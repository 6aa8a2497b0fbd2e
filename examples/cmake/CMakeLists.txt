# CC=clang-22 cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(Example C)

find_package(Poly REQUIRED)

add_executable(product ../main.c ../product.c)
target_compile_options(product PRIVATE -march=native)
poly_optimize(product OPTIONS --poly-target=openmp)
