//===- Temporaries.cpp - Arrays that die in the region --------------------===//

#include "Memory.h"
#include "Steps.h"
#include "poly/Analysis/Allocations.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

static bool isOmitted(const Nest &N, const Symbol &S) {
  return S.K == Kind::Scratch && N.R.Omitted.contains(S.Origin);
}

/// Whether the guard or a table of rows would follow an address that leads
/// nowhere. Comparisons and distances do no harm.
static bool followsOmitted(const Nest &N) {
  BitVector IsTainted(N.Symbols.size());
  for (SymbolId Id : seq(N.Symbols.size())) {
    const Symbol &S = N.Symbols[Id];
    bool Derives =
        S.K != Kind::Sum && !S.Ty->isIntegerTy(1) &&
        any_of(S.Operands, [&](const Polynomial &P) {
          return P.mentions([&](SymbolId Of) { return IsTainted.test(Of); });
        });
    if (Derives && (S.K != Kind::Copy || S.Ty->isPointerTy()))
      return true;
    IsTainted[Id] = Derives || isOmitted(N, S);
  }
  return false;
}

static void markDying(const Nest &N, Shape &S, const Symbol &Base) {
  if (Base.K == Kind::Scratch) {
    S.Dies = true;
    S.LacksMemory = isOmitted(N, Base);
    S.OnEntry = N.R.Zeroed.contains(Base.Origin) ? Array::Contents::Zeros
                                                 : Array::Contents::Undefined;
  }
  std::optional<Allocation> Object =
      Base.K == Kind::Outside ? allocationBehind(*Base.Origin, N.Finder)
                              : std::nullopt;
  if (!Object || Object->reaches(N.R.Exit->front(), Object->Reads))
    return;
  S.Dies = true;
  S.OnEntry =
      Object->contents([&](const Instruction &I) { return !N.definer(&I); });
}

void model::findTemporaries(Nest &N) {
  for (Shape &S : N.Shapes)
    if (std::optional<SymbolId> Base = N.Symbols.base(S.Base);
        Base && S.Kind == Array::Storage::Strided)
      markDying(N, S, N.Symbols[*Base]);
}

void model::checkOmissions(Nest &N) {
  if (N.R.Omitted.empty())
    return;
  if (followsOmitted(N) || any_of(N.Accesses, [&](const Access &A) {
        return N.Shapes[A.Target.Array].LacksMemory && !isAffine(N, A.Target);
      }))
    N.fail("a temporary is used in ways that need its allocation");
}
