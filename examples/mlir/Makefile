# MLIR to LLVM IR, through Poly, to an object.
LLVM = -22
VPATH = ..
CFLAGS = -O2
CC = clang$(LLVM)
MACHINE = -mtriple=$(shell $(CC) -dumpmachine) -mcpu=native

product: main.o wrapper.o linalg.o
	$(LINK.c) $^ -o $@

linalg.ll: product.mlir
	mlir-opt$(LLVM) $< --convert-linalg-to-affine-loops --lower-affine \
	  --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts -o lowered.mlir
	mlir-translate$(LLVM) --mlir-to-llvmir lowered.mlir -o $@

linalg.o: linalg.ll
	poly-opt $(MACHINE) -passes=poly $< -o linalg.bc
	$(CC) -O3 -march=native -c linalg.bc -o $@
