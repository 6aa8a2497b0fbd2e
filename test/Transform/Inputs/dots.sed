# Makes another processor's IR portable, with calls to dots.c.
/^target /d
s/"(target-cpu|target-features|tune-cpu|frame-pointer)"="[^"]*"//g
s/@llvm\.(x86\.avx512|aarch64\.neon)\.([a-z]+)[.a-z0-9]*/@model_\2/g
