// REQUIRES: mpi, rustc
// RUN: poly-rustc -Copt-level=3 --poly-target=mpi --poly-force --poly-trace "%s" -o "%t"
// RUN: mpirun -n 3 "%t" 2> "%t.err" | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// RUN: FileCheck %s --check-prefix=TRACE < "%t.err"
// CHECK: 41 1640 736400
// TRACE: outer{{.*}}: ran mpi
use std::hint::black_box;

#[inline(never)]
fn outer(n: usize, x: &[f64], a: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            a[j * n + i] += x[i] * x[j];
        }
    }
}

fn main() {
    let x: Vec<f64> = (1..=40).map(f64::from).collect();
    let mut a = vec![40.0; 1600];
    outer(black_box(40), black_box(&x), black_box(&mut a));
    println!("{} {} {}", a[0], a[1599], a.iter().sum::<f64>());
}
