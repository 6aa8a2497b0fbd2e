// Annotations, names, bisection, pragmas and flags choose what is optimized.
//
// DEFINE: %{cc} = %cc --poly-force -Rpass=poly -fno-caret-diagnostics -c "%s" -o "%t.o"
// RUN: %{cc} 2>&1 | FileCheck %s --check-prefixes=PLAIN,INLINED,ON --implicit-check-not=remark
// RUN: %{cc} --poly-skip=inlined,on 2>&1 | FileCheck %s --check-prefixes=PLAIN --implicit-check-not=remark
// RUN: %{cc} '--poly-only=in*,off' 2>&1 | FileCheck %s --check-prefixes=INLINED --implicit-check-not=remark
// RUN: %build/shims/clang -O3 -mllvm -poly-force -Rpass=poly -fno-caret-diagnostics -c "%s" -o "%t.o" 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=ON --implicit-check-not=remark
//
// RUN: %{cc} --poly-bisect=1 2>&1 | FileCheck %s --check-prefixes=BISECT --implicit-check-not=remark
// BISECT: poly: bisect: trying region 1 of {{.*}}control.c, plain:
// BISECT-NEXT: remark: loop nest optimized
// BISECT-NEXT: poly: bisect: NOT trying region 2 of {{.*}}control.c, caller:
//
// DEFINE: %{why} = %{cc} -Rpass-missed=poly --target=x86_64-linux-gnu 2>&1
// DEFINE: %{none} = FileCheck %s "--implicit-check-not=nest optimized" --check-prefix=NONE
// RUN: %{why} -O0 | %{none} "-DWHY=the file is not optimized for speed"
// RUN: %{why} -Os | %{none} "-DWHY=the file is not optimized for speed"
// RUN: %{why} -ffp-model=strict | %{none} "-DWHY=floating point is strict"
// RUN: %{why} -fsanitize=thread | %{none} "-DWHY=a sanitizer"
// RUN: %{why} -mgeneral-regs-only | %{none} "-DWHY=the function may not use vector registers"
// RUN: %{why} -ffreestanding | %{none} "-DWHY=the function may not call the C library"
// NONE: loop nest not optimized: [[WHY]]
//
// RUN: %{cc} -fsave-optimization-record "-foptimization-record-file=%t.yaml" 2>&1
// RUN: FileCheck %s --check-prefix=RECORD < "%t.yaml"
// RECORD: Pass: poly
// RECORD-NEXT: Name: Optimized
// RECORD: Name: Declined
// RECORD: Function: off
// RECORD: Poly is turned off for this function
// RECORD: a pragma keeps this loop as it is
// RECORD: the function is not to be optimized

#define NEST(PRAGMA)                                                           \
  for (int j = 0; j < n; j++)                                                  \
    PRAGMA for (int i = 0; i < n; i++) A[i][j] *= 3
#define ARGUMENTS int n, int A[n][n]

// PLAIN: control.c:[[@LINE+1]]:{{.*}} remark: loop nest optimized
void plain(ARGUMENTS) { NEST(); }

// INLINED: control.c:[[@LINE+1]]:{{.*}} remark: loop nest optimized
static void inlined(ARGUMENTS) { NEST(); }
void caller(ARGUMENTS) { inlined(n, A); }

// ON: control.c:[[@LINE+1]]:{{.*}} remark: loop nest optimized
__attribute__((annotate("poly"))) void on(ARGUMENTS) { NEST(); }

__attribute__((annotate("no-poly"), always_inline)) void off(ARGUMENTS) { NEST(); }
void callsOff(ARGUMENTS) { off(n, A); }

void noVectors(ARGUMENTS) { NEST(_Pragma("clang loop vectorize(disable)")); }
void noUnrolling(ARGUMENTS) { NEST(_Pragma("nounroll")); }
void noJam(ARGUMENTS) { _Pragma("nounroll_and_jam") NEST(); }
void noDistribution(ARGUMENTS) { NEST(_Pragma("clang loop distribute(disable)")); }
__attribute__((optnone, noinline)) void noOptimization(ARGUMENTS) { NEST(); }
