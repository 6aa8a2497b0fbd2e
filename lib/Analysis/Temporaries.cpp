//===- Temporaries.cpp - Arrays that die in the region --------------------===//

#include "Steps.h"
#include "poly/Analysis/Allocations.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

void model::findTemporaries(Nest &N) {
  for (Shape &S : N.Shapes) {
    std::optional<SymbolId> Base = N.Symbols.base(S.Base);
    if (Base && N.Symbols[*Base].K == Symbol::Kind::Scratch) {
      S.Dies = true;
      S.OnEntry = Array::Contents::Undefined;
    }
    if (S.Kind != Array::Storage::Strided || !Base ||
        N.Symbols[*Base].K != Symbol::Kind::Outside)
      continue;
    std::optional<Allocation> Object =
        allocationBehind(*N.Symbols[*Base].Origin, N.Finder);
    if (!Object || Object->reaches(*N.R.Exit, Object->Reads))
      continue;
    S.Dies = true;
    S.OnEntry =
        Object->contents([&](const Instruction &I) { return !N.definer(&I); });
  }
}
