//===- Memory.cpp - What an array element holds at some point -------------===//

#include "Memory.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

unsigned model::depthOf(const Nest &N, const Element &E) {
  unsigned Depth = 0;
  for (const Polynomial &Subscript : E.Subscripts)
    if (!N.Symbols.has(Subscript, Symbol::Kind::Data))
      Depth = std::max(Depth, N.Symbols.depth(Subscript));
  return Depth;
}

bool model::isAffine(const Nest &N, const Element &E) {
  return all_of(E.Subscripts,
                [&](const Polynomial &P) { return N.Symbols.isAffine(P); });
}

/// Whether control can go from \p A to \p To within one iteration of their
/// common loops.
static bool canPrecede(const Nest &N, const Point &A, const Point &To,
                       unsigned Common) {
  if (To.AfterAnyPath || (A.On && A.On == To.On))
    return true;
  const Block *After = A.On ? N.BlockOf.lookup(A.On->To) : A.In;
  if (A.Where->depth() > Common)
    if (const Block *Header = A.Where->In->ancestorAt(Common + 1)->Header)
      After = Header;
  if (A.On && After && is_contained(After->Backedges, A.On))
    return true;
  return After && After->Number <= To.In->Number &&
         To.In->Ancestors.test(After->Number);
}

static bool intervenes(const Nest &N, const Access &Other, const Element &E,
                       const Point &From, const Point &To) {
  const Point &At = Other.At;
  unsigned Fixed = commonDepth(From.Where->In, To.Where->In);
  unsigned Common = commonDepth(At.Where->In, To.Where->In);
  if (Other.Target.Array != E.Array || At.Position <= From.Position ||
      Common < Fixed)
    return false;
  bool IsEarlier = At.Position < To.Position && canPrecede(N, At, To, Common);
  if (!IsEarlier && Common == Fixed)
    return false;
  auto Pairs = zip(E.Subscripts, Other.Target.Subscripts);
  for (auto [Own, Theirs] : Pairs)
    if (Own != Theirs && (Own - Theirs).isConstant() &&
        N.Symbols.depth(Own) <= Fixed)
      return false;

  // { To's iteration -> Other's iteration }
  isl::map Meet =
      isl::map::from_domain_and_range(N.known(*To.Where), At.Where->Domain);
  for (unsigned D = 0; D < Fixed; ++D)
    Meet = Meet.equate(isl::dim::in, D, isl::dim::out, D);
  for (auto [Own, Theirs] : Pairs)
    if (N.Symbols.isAffine(Own) && N.Symbols.isAffine(Theirs))
      Meet = Meet.intersect(
          isl::map::from_pw_aff(N.affine(Own, *To.Where))
              .apply_range(isl::map::from_pw_aff(N.affine(Theirs, *At.Where))
                               .reverse()));
  for (unsigned D = Fixed; D < Common; ++D) {
    if (!holds(Meet.order_lt(isl::dim::out, D, isl::dim::in, D).is_empty()))
      return true;
    Meet = Meet.equate(isl::dim::in, D, isl::dim::out, D);
  }
  return IsEarlier && !holds(Meet.is_empty());
}

bool model::isOverwritten(const Nest &N, const Element &E, const Point &From,
                          const Point &To) {
  return any_of(N.Accesses, [&](const Access &A) {
    return A.IsStore && !A.IsRedundant && intervenes(N, A, E, From, To);
  });
}

bool model::isTouched(const Nest &N, const Element &E, const Point &From,
                      const Point &To) {
  return any_of(N.Accesses,
                [&](const Access &A) { return intervenes(N, A, E, From, To); });
}

bool model::isStillValid(const Nest &N, const Access &A, const Point &At) {
  unsigned Common = commonDepth(A.At.Where->In, At.Where->In);
  bool InFinishedLoop = Common < A.At.Where->depth();
  bool HasRun = A.At.On ? A.At.On == At.On : A.At.In->dominates(At.In);
  // A memset may be empty, and a store at the end of an iteration is not yet
  // done in the blocks that its own dominates.
  if (!HasRun || A.At.Position >= At.Position ||
      (InFinishedLoop &&
       (A.At.Where != A.At.In->Where || !isAffine(N, A.Target))))
    return false;
  return depthOf(N, A.Target) <= Common &&
         !isOverwritten(N, A.Target, A.At, At);
}

const Access *model::findHolder(const Nest &N, const Value *V, const Point &At,
                                const Element *Wanted) {
  auto Serves = [&](const Access &A) {
    return !A.Condition &&
           (!Wanted || (A.Target == *Wanted && isAffine(N, A.Target))) &&
           isStillValid(N, A, At);
  };
  if (const Access *Load = N.LoadOf.lookup(V); Load && Serves(*Load))
    return Load;
  // The source's arrays are as good as local ones, and need no buffer.
  for (const Access &A : N.Accesses)
    if (A.IsStore && A.Value == V && isAffine(N, A.Target) && Serves(A))
      return &A;
  return nullptr;
}
