//===- Insertion.cpp - Adding a statement to a Scop -----------------------===//

#include "poly/Transform/Insertion.h"
#include "poly/Support/IslLoops.h"

using namespace llvm;
using namespace poly;

void poly::insertAfter(Scop &S, StatementId Id, Statement Twin, unsigned Shared,
                       StringRef Suffix) {
  for (Statement &Later : drop_begin(S.Statements, Id + 1))
    if (Later.depth() >= Shared &&
        ArrayRef(Later.Position).take_front(Shared) ==
            ArrayRef(Twin.Position).take_front(Shared))
      ++Later.Position[Shared];
  ++Twin.Position[Shared];
  isl::id Name = namedId(S.ctx(), Twin.name() + Suffix);
  Twin.Domain = Twin.Domain.set_tuple_id(Name);
  for (Op &O : Twin.Ops) {
    if (!O.Affine.is_null())
      O.Affine = withDomainName(O.Affine, Name);
    for (Subscript &Sub : O.Subscripts)
      Sub.Affine = withDomainName(Sub.Affine, Name);
  }
  S.Statements.insert(S.Statements.begin() + Id + 1, std::move(Twin));
}
