//===- Folding.cpp - Flat loops over arrays that have rows ----------------===//
//
// for (i = 0; i < h * w; i++)         for (y = 0; y < h; y++)
//   a[i] = ...                  =>      for (x = 0; x < w; x++)
//                                         a[y * w + x] = ...
//
// Beside a nest that uses a[y * w + x], the flat subscript would leave its row.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

/// The lengths that the rows of \p A may have, in elements.
static SmallVector<Polynomial, 2> rowLengths(const Nest &N, const Access &A) {
  constexpr int64_t ShortestRow = 16;
  int64_t Bytes = N.Layout.getTypeStoreSize(A.Ty);
  SmallVector<Polynomial, 2> Lengths;
  for (const auto &[Factor, Varying] :
       N.Symbols.factor(A.Target.Address).Products)
    for (const Polynomial::Term &T : Varying.terms())
      if (!Factor.isConstant())
        Lengths.push_back(Factor);
      else if (Varying.terms().size() > 1 && T.Factor >= ShortestRow * Bytes)
        Lengths.push_back(T.Factor / Bytes);
  return Lengths;
}

static std::optional<Fold> foldOf(const Nest &N, const Level &L) {
  Polynomial Count = (L.Last - L.First + 1).substitute([&](SymbolId Id) {
    const Symbol &S = N.Symbols[Id];
    return S.K == Symbol::Kind::Sum ? S.Operands.front() : Polynomial::of(Id);
  });
  if (!N.Symbols.isFixed(Count) || Count.degree() == 1 || Count.degree() > 2)
    return std::nullopt;
  for (const Access &A : N.Accesses) {
    // A constant may be a multiple of a row by chance.
    auto WalksSameArray = [&](const Access &Own) {
      return Own.At.Where->In == &L &&
             N.Symbols.depth(Own.Target.Address) == L.Depth &&
             N.Symbols.factor(Own.Target.Address).Products.size() == 1 &&
             rowLengths(N, Own).empty() &&
             N.Symbols.base(Own.Target.Address) ==
                 N.Symbols.base(A.Target.Address);
    };
    if (A.At.Where->In == &L ||
        (Count.isConstant() && none_of(N.Accesses, WalksSameArray)))
      continue;
    for (const Polynomial &Columns : rowLengths(N, A))
      if (std::optional<Polynomial> Rows = Count.dividedBy(Columns);
          Rows && *Rows != 1 && 2 * Columns.degree() == Count.degree())
        return Fold{*Rows, Columns};
  }
  return std::nullopt;
}

void model::findFolds(Nest &N, Indices &Values) {
  for (const Level &L : N.Levels) {
    if (!L.Source || L.Listed || !L.Source->isInnermost() ||
        N.R.Path.size() + L.Depth < 3 || !N.Learned.MayFold ||
        N.Learned.Folds.contains(L.Source) || L.Header->Entries.size() != 1)
      continue;
    std::optional<Fold> Found = foldOf(N, L);
    if (Found && all_of(L.Header->IR->phis(),
                        [&](PHINode &Phi) { return Values.isInduction(Phi); }))
      N.Learned.Folds[L.Source] = *Found;
  }
  if (any_of(N.Levels, [&](const Level &L) {
        return L.Header && L.Header->Where->In == &L && !L.Folded &&
               N.Learned.Folds.contains(L.Source);
      }))
    N.retry();
}

isl::set Indices::endOfRow(Value *Condition, Place &At) {
  const Level &L = *At.In;
  auto *Compare = dyn_cast<ICmpInst>(Condition);
  auto Sides =
      Compare && Compare == L.Source->getLatchCmpInst() && Compare->isEquality()
          ? sides(*Compare, At)
          : std::nullopt;
  if (!Sides)
    return {};
  auto [Rows, Columns] = *L.Folded;
  Polynomial InRow = Columns - 1 - Symbols.counter(L.Depth);
  Polynomial Left = (Rows - 1 - Symbols.counter(L.Depth - 1)) * Columns + InRow;
  Polynomial Distance = Sides->first - Sides->second;
  if (Distance != Left * Distance.content() &&
      Distance != Left * -Distance.content())
    return {};
  isl::set Ends = whereNonNegative(N.affine(-InRow, At));
  return Compare->getPredicate() == ICmpInst::ICMP_EQ ? Ends
                                                      : Ends.complement();
}
