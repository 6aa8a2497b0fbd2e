// REQUIRES: cargo
// RUN: poly-rustc -Copt-level=3 --poly-trace "%s" -o "%t.exe" 2>&1 | count 0
// RUN: "%t.exe" 2>&1 | FileCheck %s -DTARGET=cpu
// CHECK: poly: {{.*}}product{{.*}}: ran [[TARGET]]
// CHECK: result 42

// RUN: poly-rustc -Copt-level=3 -Cremark=poly -Cdebuginfo=1 "%s" -o "%t.exe" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// REMARK: poly (success): loop nest optimized

// As cargo's compiler, from a path with a space, at which rustc would split it.
// RUN: rm -rf "%t" && mkdir -p "%t/src" "%t/a b/bin" "%t/a b/lib" && cd "%t"
// RUN: cp %build/bin/poly-rustc "a b/bin" && cp %build/lib/libPoly.so "a b/lib"
// RUN: cp "%s" src/main.rs
// RUN: echo 'package = { name = "product", version = "0.1.0", edition = "2021" }' > Cargo.toml
// RUN: env "RUSTC=%t/a b/bin/poly-rustc" "RUSTFLAGS=--poly-trace --poly-target=openmp" \
// RUN:   cargo build --release --offline --target-dir=target
// RUN: env OMP_NUM_THREADS=2 "%t/target/release/product" 2>&1 | FileCheck %s -DTARGET=openmp

const N: usize = 200;
type Matrix = [[f64; N]; N];

#[inline(never)]
fn product(a: &Matrix, b: &Matrix, c: &mut Matrix) {
    for i in 0..N {
        for j in 0..N {
            for k in 0..N {
                c[i][j] += a[i][k] * b[k][j];
            }
        }
    }
}

fn main() {
    let [mut a, mut b, mut c] = [0; 3].map(|_| Box::new([[0.0; N]; N]));
    a[1][2] = 6.0;
    b[2][3] = 7.0;
    product(&a, &b, &mut c);
    println!("result {}", c[1][3]);
}
