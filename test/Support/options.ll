; A host reports a bad option, whether it came as a flag or from the environment.

; RUN: not poly-opt -disable-output -poly-tiling "%s" 2>&1 | FileCheck %s --check-prefix=EMPTY
; EMPTY: '-poly-tiling' needs a value; write --poly-tiling=auto|none|

; DEFINE: %{opt} = opt -load-pass-plugin=%build/lib/libPoly.so -disable-output "%s"
; RUN: not %{opt} -passes=poly -poly-scheduler=best 2>&1 | FileCheck %s --check-prefix=FLAG
; FLAG: bad value in '-poly-scheduler=best': use one of: auto, original, pluto, feautrier

; RUN: not env POLY_OPTIONS=--poly-target=tpu %{opt} -O3 2>&1 | FileCheck %s --check-prefix=ENV
; ENV: POLY_OPTIONS: bad value in '--poly-target=tpu': use one of: cpu, openmp

define void @f() {
  ret void
}
