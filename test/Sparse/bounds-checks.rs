// The guard reads the lists to show that no check on their entries fails.
//
// REQUIRES: rustc
// RUN: poly-rustc -Copt-level=3 --poly-force --poly-trace "%s" -o "%t"
// RUN: "%t" 2>&1 | FileCheck %s

// CHECK: poly: indexed:{{[0-9]+}}: ran cpu
// CHECK: poly: sliced:{{[0-9]+}}: ran cpu
// CHECK: same true, last 1634
// CHECK: poly: indexed:{{[0-9]+}}: original (the nest is left early)
// CHECK: the len is 400 but the index is 400
// CHECK: stored 200

pub struct Matrix {
    start: Vec<usize>,
    column: Vec<u32>,
    value: Vec<f32>,
}

#[inline(never)]
#[no_mangle]
pub fn indexed(m: usize, n: usize, a: &Matrix, b: &[f32], c: &mut [f32]) {
    for i in 0..m {
        for j in 0..n {
            let mut sum = 0.0;
            for e in a.start[i]..a.start[i + 1] {
                sum += a.value[e] * b[a.column[e] as usize * n + j];
            }
            c[i * n + j] = sum;
        }
    }
}

#[inline(never)]
#[no_mangle]
pub fn sliced(m: usize, n: usize, a: &Matrix, b: &[f32], c: &mut [f32]) {
    for i in 0..m {
        let entries = a.start[i]..a.start[i + 1];
        for (&k, &v) in a.column[entries.clone()].iter().zip(&a.value[entries]) {
            for j in 0..n {
                c[i * n + j] += v * b[k as usize * n + j];
            }
        }
    }
}

fn main() {
    let (m, n) = std::hint::black_box((20, 20));
    let mut a = Matrix {
        start: (0..=m).map(|i| 3 * i).collect(),
        column: (0..3 * m as u32).map(|e| e * 7 % 20).collect(),
        value: vec![2.0; 3 * m],
    };
    let b: Vec<f32> = (0..m * n).map(|x| x as f32).collect();
    let [mut c, mut d, mut partial] = [0; 3].map(|_| vec![0.0; m * n]);
    indexed(m, n, &a, &b, &mut c);
    sliced(m, n, &a, &b, &mut d);
    eprintln!("same {}, last {}", c == d, c[m * n - 1]);

    a.column[30] = 20;
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        indexed(m, n, &a, &b, &mut partial)
    }));
    eprintln!("stored {}", partial.iter().filter(|&&x| x != 0.0).count());
}
