// Bounds checks move into the guard. If one would fail, the original runs.
//
// REQUIRES: rustc
// RUN: poly-rustc -Copt-level=3 --poly-force --poly-trace --poly-print=regions "%s" -o "%t" 2>&1 \
// RUN:   | FileCheck %s
// RUN: "%t" 2>&1 | FileCheck %s --check-prefix=RESULT

// CHECK-DAG: region flat:
// CHECK-DAG: region nested:
// CHECK-DAG: rows at
// RESULT: poly: flat:{{[0-9]+}}: ran cpu
// RESULT: poly: flat:{{[0-9]+}}: original (the nest is left early)
// RESULT: the len is 95 but the index is 95
// RESULT: stored 159
// RESULT: poly: nested:{{[0-9]+}}: ran cpu
// RESULT: last 55

#[inline(never)]
#[no_mangle]
pub fn flat(n: usize, a: &mut [f64]) {
    for j in 0..n {
        for i in 0..n {
            a[i * n + j] += 1.0;
        }
    }
}

#[inline(never)]
#[no_mangle]
pub fn nested(n: usize, a: &mut Vec<Vec<f64>>) {
    for j in 0..n {
        for i in 1..=n {
            a[i][j] = a[i - 1][j] + i as f64;
        }
    }
}

fn main() {
    let n = std::hint::black_box(10);
    let mut a = vec![0.0; n * n];
    flat(n, &mut a);
    let short = std::panic::AssertUnwindSafe(|| flat(n, &mut a[..95]));
    assert!(std::panic::catch_unwind(short).is_err());
    eprintln!("stored {}", a.iter().sum::<f64>());

    let mut rows = vec![vec![0.0; n]; n + 1];
    nested(n, &mut rows);
    eprintln!("last {}", rows[n][n - 1]);
}
