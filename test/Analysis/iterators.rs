// Chunks, columns, split slices, rows of vectors and temporaries, in several
// codegen units.
//
// REQUIRES: rustc
// RUN: rustc --edition=2021 -Copt-level=3 "%s" -o "%t.plain"
// RUN: poly-rustc --edition=2021 -Copt-level=3 -Cdebuginfo=1 --poly-force --poly-trace "%s" -o "%t"
// RUN: "%t.plain" > "%t.expected"
// RUN: "%t" 2> "%t.trace" | diff - "%t.expected"
// RUN: FileCheck %s --implicit-check-not="too large" < "%t.trace"
use std::hint::black_box;

// CHECK-DAG: chunks:[[@LINE+4]]: ran cpu, rect
// CHECK-DAG: chunks:[[@LINE+3]]: original (a stride is unusual)
#[inline(never)]
fn chunks(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for (c_row, a_row) in c.chunks_mut(n).zip(a.chunks(n)) {
        for (x, b_row) in a_row.iter().zip(b.chunks(n)) {
            for (y, z) in c_row.iter_mut().zip(b_row) {
                *y += x * z;
            }
        }
    }
}

// CHECK-DAG: columns:[[@LINE+3]]: ran cpu
#[inline(never)]
fn columns(c: &mut [f64], a: &[f64], b: &[f64], n: usize) {
    for i in 0..n {
        for j in 0..n {
            let column = b.iter().skip(j).step_by(n);
            c[i * n + j] = a[i * n..][..n].iter().zip(column).map(|(x, y)| x * y).sum();
        }
    }
}

// CHECK-DAG: eliminate:[[@LINE+3]]: ran cpu
#[inline(never)]
fn eliminate(a: &mut [f64], n: usize) {
    for k in 0..n {
        let (done, rest) = a.split_at_mut((k + 1) * n);
        let pivots = &done[k * n..];
        for row in rest.chunks_exact_mut(n) {
            let factor = row[k] / pivots[k];
            for (x, y) in row[k + 1..].iter_mut().zip(&pivots[k + 1..]) {
                *x -= factor * y;
            }
        }
    }
}

// CHECK-DAG: solve:[[@LINE+3]]: ran cpu
#[inline(never)]
fn solve(u: &[Vec<f64>], x: &mut [Vec<f64>]) {
    for c in 0..x[0].len() {
        for i in (0..u.len()).rev() {
            let sum: f64 = (i + 1..u.len()).map(|k| u[i][k] * x[k][c]).sum();
            x[i][c] = (x[i][c] - sum) / u[i][i];
        }
    }
}

// CHECK-DAG: smooth:[[@LINE+3]]: ran cpu, wavefront
#[inline(never)]
fn smooth(u: &mut Vec<f64>, v: &mut Vec<f64>, n: usize) {
    for _ in 0..n {
        for i in 1..n * n - 1 {
            v[i] = 0.5 * (u[i - 1] + u[i + 1]);
        }
        std::mem::swap(u, v);
    }
}

// CHECK-DAG: through_row:[[@LINE+4]]: ran cpu
#[inline(never)]
fn through_row(a: &mut [f64], b: &[f64], n: usize) {
    for i in 0..n {
        let mut row = vec![0.0; n];
        for j in 0..n {
            for k in 0..n {
                row[j] += a[i * n + k] * b[k * n + j];
            }
        }
        a[i * n..(i + 1) * n].copy_from_slice(&row);
    }
}

fn main() {
    let n = black_box(13);
    let numbers = |count: usize| -> Vec<f64> {
        black_box((0..count).map(|i| 1.0 + (i * i % 23) as f64).collect())
    };
    let (a, mut b, mut c) = (numbers(n * n), numbers(n * n), numbers(n * n));
    chunks(&mut c, &a, &b, n);
    chunks(&mut c, &a, black_box(&b[..n * n - 2]), n);
    columns(&mut b, &a, &c, n);
    through_row(&mut c, &a, n);
    smooth(&mut b, &mut c, n);
    let (mut lu, mut x) = (numbers(n * n), vec![numbers(n + 2); n]);
    eliminate(&mut lu, n);
    solve(black_box(&vec![numbers(n); n]), black_box(&mut x));
    println!("{b:?} {c:?} {lu:?} {x:?}");
}
