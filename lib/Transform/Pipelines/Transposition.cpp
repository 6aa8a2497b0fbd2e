//===- Transposition.cpp - Temporaries laid out for their uses ------------===//
//
// t[x][y] = in[y][x] + in[y][x + 1];       t[y][x] = in[y][x] + in[y][x + 1];
// ...                                 =>   ...
// out[y][x] = t[x][y] + t[x][y + 1];       out[y][x] = t[y][x] + t[y + 1][x];
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Transposition.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Pipelines/Arrays.h"

#include "llvm/ADT/SmallSet.h"

using namespace llvm;
using namespace poly;

static bool shareCounter(const Statement &Stmt, const Subscript &A,
                         const Subscript &B) {
  return !A.Computed && !B.Computed &&
         any_of(seq(Stmt.depth()), [&](unsigned Counter) {
           return involvesDimension(A.Affine, Counter) &&
                  involvesDimension(B.Affine, Counter);
         });
}

/// For each subscript of \p Use, how much the arrays whose layout \p IsSettled
/// would like it to come last. Deeper statements and stores count for more.
static void addVotes(const Scop &S, AccessId Use, ArrayRef<bool> IsSettled,
                     MutableArrayRef<uint64_t> Votes) {
  const Statement &Stmt = S.Statements[Use.Stmt];
  auto Moves = [&](const Subscript &Sub) {
    return shareCounter(Stmt, Sub, Sub);
  };
  SmallSet<ArrayId, 4> Voters;
  for (const Op &Other : reverse(Stmt.Ops)) {
    if (!Other.isAccess() || !IsSettled[Other.Array] ||
        count_if(Other.Subscripts, Moves) < 2 ||
        !Voters.insert(Other.Array).second)
      continue;
    const Subscript &Fastest = *find_if(reverse(Other.Subscripts), Moves);
    for (auto [Vote, Sub] : zip(Votes, opOf(S, Use).Subscripts))
      if (shareCounter(Stmt, Sub, Fastest))
        Vote += uint64_t(isStore(Other) ? 2 : 1) << 4 * Stmt.depth();
  }
}

void poly::transposeTemporaries(Scop &S) {
  SmallVector<bool> IsSettled;
  for (const Array &A : S.Arrays)
    IsSettled.push_back(!A.isTemporary() && A.Kind != Array::Storage::Local);
  for (auto [Id, A] : enumerate(S.Arrays)) {
    Accesses Uses = A.isTemporary() ? accessesTo(S, Id) : Accesses();
    if (Uses.empty() || A.Rank < 2 || hasComputedSubscript(S, Uses))
      continue;
    SmallVector<uint64_t> Votes(A.Rank);
    for (AccessId Use : Uses)
      addVotes(S, Use, IsSettled, Votes);
    IsSettled[Id] = true;
    const uint64_t *Best = max_element(Votes);
    if (*Best == Votes.back())
      continue;
    for (AccessId Use : Uses) {
      auto &Subscripts = opOf(S, Use).Subscripts;
      auto *Moved = Subscripts.begin() + (Best - Votes.begin());
      std::rotate(Moved, Moved + 1, Subscripts.end());
    }
    A.LacksMemory = true;
  }
}
