//===- Arrays.cpp - Who uses an array, and moving it elsewhere ------------===//

#include "poly/Transform/Pipelines/Arrays.h"
#include "poly/Support/IslLoops.h"
#include "poly/Support/Machine.h"

using namespace llvm;
using namespace poly;

Accesses poly::accessesTo(const Scop &S, ArrayId Array) {
  Accesses Found;
  for (auto [StmtId, Stmt] : enumerate(S.Statements))
    for (auto [Id, O] : enumerate(Stmt.Ops))
      if (O.isAccess() && O.Array == Array)
        Found.push_back({StatementId(StmtId), OpId(Id)});
  return Found;
}

bool poly::reads(const Statement &Stmt, ArrayId Array) {
  return any_of(Stmt.Ops, [&](const Op &O) {
    return O.K == Op::Kind::Load && O.Array == Array;
  });
}

bool poly::writes(const Statement &Stmt, ArrayId Array) {
  return any_of(Stmt.Ops,
                [&](const Op &O) { return isStore(O) && O.Array == Array; });
}

bool poly::hasComputedSubscript(const Scop &S, ArrayRef<AccessId> Uses) {
  return any_of(Uses, [&](AccessId Id) {
    return any_of(opOf(S, Id).Subscripts,
                  [](const Subscript &Sub) { return Sub.Computed; });
  });
}

isl::map poly::elementsOf(const Scop &S, AccessId Id) {
  return accessRelation(S, S.Statements[Id.Stmt], opOf(S, Id))
      .intersect_params(S.Context);
}

unsigned poly::commonLoops(const Statement &First, const Statement &Second) {
  unsigned Shared = 0, Most = std::min(First.depth(), Second.depth());
  while (Shared < Most && First.Position[Shared] == Second.Position[Shared])
    ++Shared;
  return Shared;
}

SmallVector<isl::set, 3> poly::subscriptValues(const Scop &S,
                                               ArrayRef<AccessId> Uses) {
  SmallVector<isl::set, 3> Result(opOf(S, Uses.front()).Subscripts.size(),
                                  isl::set::empty(isl::space(S.ctx(), 0, 1)));
  for (AccessId Id : Uses) {
    isl::set Domain = S.Statements[Id.Stmt].Domain.intersect_params(S.Context);
    for (auto [Values, Sub] : zip(Result, opOf(S, Id).Subscripts))
      Values = Values.unite(withoutDivisions(Domain.apply(Sub.Affine.as_map())))
                   .coalesce();
  }
  for (isl::set &Values : Result)
    Values = withoutDivisions(Values).gist_params(S.Context);
  return Result;
}

std::optional<int64_t> poly::fixedExtent(const isl::set &Values) {
  if (!parametersUsed(Values).empty())
    return std::nullopt;
  std::optional<int64_t> First = toInteger(Values.dim_min_val(0));
  std::optional<int64_t> Last = toInteger(Values.dim_max_val(0));
  return First && Last ? std::optional(*Last - *First + 1) : std::nullopt;
}

ArrayId poly::addTemporary(Scop &S, ArrayId Like) {
  Array New = S.Arrays[Like];
  for (unsigned Suffix = 1; any_of(
           S.Arrays, [&](const Array &Old) { return Old.Name == New.Name; });)
    New.Name = S.Arrays[Like].Name + "_" + std::to_string(Suffix++);
  New.Kind = Array::Storage::Strided;
  New.Dies = New.LacksMemory = true;
  New.OnEntry = Array::Contents::Undefined;
  S.Arrays.push_back(std::move(New));
  return S.Arrays.size() - 1;
}

static InputId addInternalInput(Scop &S, Type *Ty) {
  S.Inputs.push_back(
      {"_internal" + std::to_string(S.Inputs.size()), Ty, /*IsInternal=*/true});
  return S.Inputs.size() - 1;
}

Slot::Tenant poly::relocate(Scop &S, ArrayId Id,
                            ArrayRef<isl::set> Subscripts) {
  Array &A = S.Arrays[Id];
  Type *Pointer = S.Inputs[A.Base].Ty;
  A.Base = addInternalInput(S, Pointer);
  A.LacksMemory = true;
  A.Rank = Subscripts.size();
  A.Strides.assign(A.Rank, {});
  for (AccessId Use : accessesTo(S, Id))
    opOf(S, Use).Alignment = commonAlignment(
        std::min(opOf(S, Use).Alignment, Align(Machine::LineBytes)),
        A.ElementBytes);
  std::optional<int64_t> Bytes = A.ElementBytes;
  for (auto [Step, Values] : zip(reverse(A.Strides), reverse(Subscripts))) {
    if (!Bytes) {
      Step.Input = addInternalInput(S, Type::getInt64Ty(Pointer->getContext()));
      continue;
    }
    Step.Factor = *Bytes < PaddedRowBytes
                      ? *Bytes
                      : int64_t(divideCeil(*Bytes, Machine::LineBytes) | 1) *
                            Machine::LineBytes;
    std::optional<int64_t> Extent = fixedExtent(Values);
    Bytes = Extent && *Extent < MaxParameter / Step.Factor
                ? std::optional(Step.Factor * *Extent)
                : std::nullopt;
  }
  return {Id, to_vector<3>(Subscripts)};
}
