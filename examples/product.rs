// C += A * B, over slices, with every bounds check in place.

#[inline(never)]
fn product(n: usize, a: &[f64], b: &[f64], c: &mut [f64]) {
    for i in 0..n {
        for j in 0..n {
            for k in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

fn main() {
    let n = std::hint::black_box(600);
    let a: Vec<f64> = (0..n * n).map(|at| (at / n % 7) as f64).collect();
    let b: Vec<f64> = (0..n * n).map(|at| (at % n % 5) as f64).collect();
    let mut c = vec![0.0; n * n];
    product(n, &a, &b, &mut c);
    println!("sum {}", c.iter().sum::<f64>());
}
