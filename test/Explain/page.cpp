// The page is read by a browser, in which the source's text stays text.
//
// REQUIRES: chromium
// RUN: rm -rf "%t" && mkdir "%t" && cd "%t" && cp "%s" '<img src=x>.cpp'
// RUN: poly explain --html=page.html --poly-tiling=diamond -- clang++ -O3 -c '<img src=x>.cpp' > text
// RUN: %chromium "--user-data-dir=%t/profile" --dump-dom "file://%t/page.html" 2> log \
// RUN:   | FileCheck "%s" '--implicit-check-not=<script' '--implicit-check-not=<img' \
// RUN:     --implicit-check-not=http: --implicit-check-not=https:
// CHECK: 1 of 1 nest optimized
// CHECK: <a href="#nest0">&lt;img src=x&gt;.cpp:
// CHECK: <section id="nest0"><h2>heat&lt;float&gt; <
// CHECK: // &lt;/pre&gt;&lt;script&gt;document.write("&amp;")&lt;/script&gt;
// CHECK: <title>The iterations of step and x</title>
// CHECK-SAME: <rect {{.*}}hsl(210 {{.*}}<rect {{.*}}hsl(347
// CHECK-SAME: <line class="near"
// CHECK-SAME: <line class="own"
// CHECK-SAME: <figcaption>Time tiles of the shape 'diamond'
// CHECK: shape: diamond

template <typename Real> void heat(int steps, int n, Real *a, Real *b) {
  for (int step = 0; step < steps; step++) {
    // </pre><script>document.write("&")</script>
    for (int x = 1; x < n - 1; x++)
      b[x] = (a[x - 1] + a[x + 1]) / 2;
    for (int x = 1; x < n - 1; x++)
      a[x] = (b[x - 1] + b[x + 1]) / 2;
  }
}
template void heat(int, int, float *, float *);
