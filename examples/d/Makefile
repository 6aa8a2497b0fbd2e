# A front end on an older LLVM writes bitcode, which poly-clang optimizes.
VPATH = ..
CC = poly-clang
CFLAGS = -O3 -march=native

product: main.o product.bc
	$(LINK.c) -Wno-override-module $^ -o $@

product.bc: product.d
	ldc2 -betterC -O1 -mcpu=native --disable-loop-unrolling --output-bc -c $< -of=$@
