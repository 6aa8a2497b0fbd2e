// The cost of a recurrence asks isl again what it has answered before, so the
// budget can run out between the two. The steps are finer than that window.
//
// RUN: sh -c 'for b in $(seq 16000 500 40000); do "$@" --poly-budget=$b || exit 1; done' \
// RUN:   sh %cc --target=x86_64-linux-gnu -march=icelake-server -S -emit-llvm "%s" -o /dev/null

void align(int n, unsigned char D[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      D[i][j] = D[i - 1][j - 1] + (D[i][j - 1] ^ D[i - 1][j]);
}
