CC = poly-clang
CFLAGS = -O3 -march=native
VPATH = ..

product: main.o product.o
