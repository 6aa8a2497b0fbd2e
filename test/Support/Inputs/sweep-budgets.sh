# Usage: sweep-budgets.sh PROGRAM COMPILER [ARGUMENT...]
# Builds PROGRAM under rising budgets. It must always print PROGRAM.expected.
set -eu
program=$1
shift
budget=1
while [ $budget -le 4000000 ]; do
  echo "budget $budget"
  "$@" --poly-budget=$budget -o "$program"
  OMP_NUM_THREADS=3 "$program" >"$program.printed"
  cmp "$program.expected" "$program.printed"
  budget=$((budget + budget / 4 + 1))
done
echo "all agree"
