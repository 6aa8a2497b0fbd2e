// REQUIRES: rustc
// RUN: poly-rustc -Copt-level=3 --poly-trace --poly-print=schedule "%s" -o "%t.exe" 2>&1 \
// RUN:   | FileCheck %s
// RUN: "%t.exe" 2>&1 | FileCheck %s --check-prefix=RESULT
// CHECK: slot: {{[a-z_0-9]+}}[3][{{[0-9]+}}]
// RESULT: poly: {{.*}}sharpen{{.*}}: ran cpu
// RESULT: all agree
use std::hint::black_box;

#[inline(never)]
fn sharpen(h: usize, w: usize, image: &[f32], out: &mut [f32]) {
    let mut across = vec![0.0f32; h * w];
    for y in 0..h {
        for x in 1..w - 1 {
            across[y * w + x] = image[y * w + x - 1] + image[y * w + x + 1];
        }
    }
    let mut blurred = vec![0.0f32; h * w];
    for y in 1..h - 1 {
        for x in 0..w {
            blurred[y * w + x] = across[(y - 1) * w + x] + across[(y + 1) * w + x];
        }
    }
    for y in 0..h {
        for x in 0..w {
            out[y * w + x] = 5.0 * image[y * w + x] - blurred[y * w + x];
        }
    }
}

fn main() {
    let (h, w) = black_box((500, 700));
    let image: Vec<f32> = (0..h * w).map(|i| i as f32).collect();
    let mut out = vec![0.0; h * w];
    sharpen(h, w, &image, &mut out);
    for (i, value) in out.iter().enumerate() {
        let inside = (1..h - 1).contains(&(i / w)) && (1..w - 1).contains(&(i % w));
        assert_eq!(*value, image[i] * if inside { 1.0 } else { 5.0 });
    }
    eprintln!("all agree");
}
