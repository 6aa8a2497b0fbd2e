//===- Inlining.cpp - Temporaries that shrink to a register ---------------===//
//
// for (i = 0; i < n; i++)
//   t[i] = a[i - 1] + a[i + 1];         for (i = 0; i < n; i++) {
// for (i = 0; i < n; i++)          =>     v = a[i - 1] + a[i + 1];
//   b[i] = t[i] * t[i];                   b[i] = v * v;
// for (i = 0; i < n; i++)                 c[i] = v + 1;
//   c[i] = t[i] + 1;                    }
//
// Readers are merged first, so that what they share is computed once.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Inlining.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Pipelines/Arrays.h"

#include "llvm/IR/Function.h"

using namespace llvm;
using namespace poly;

static constexpr size_t MaxOps = 400;
/// How many statements may stand between two that are merged.
static constexpr unsigned MergeWindow = 8;

namespace {

/// Builds a body out of the ops of others, with no value in it twice.
class BodyWriter {
public:
  explicit BodyWriter(const Statement &Like) : Result(Like) {
    Result.Ops.clear();
  }

  /// Adds \p O, whose uses are \p Copies of another body's ops.
  OpId add(Op O, ArrayRef<OpId> Copies);
  /// With the stores last, and without what they do not need.
  Statement finish();

private:
  Statement Result;
  SmallVector<Op, 0> Stores;
};

class Inliner {
public:
  explicit Inliner(Scop &S) : S(S) {}

  void mergeIntoEarlier(StatementId &Later);
  bool inlineIntoReaders(StatementId Producer);

private:
  bool isAssignedOnce(ArrayId Array) const;
  bool keepsItsInputs(StatementId From, StatementId To) const;
  bool mayMerge(StatementId Earlier, StatementId Later) const;
  std::optional<Statement> withInlined(StatementId Producer,
                                       StatementId Reader) const;
  isl::pw_multi_aff sourceOf(AccessId Load, AccessId Store) const;

  Scop &S;
};

} // namespace

static bool isSame(const isl::pw_aff &A, const isl::pw_aff &B) {
  return A.is_null() ? B.is_null() : holds(A.plain_is_equal(B));
}

static bool giveSameValue(const Op &A, const Op &B) {
  auto Fields = [](const Op &O) {
    return std::tie(O.K, O.Ty, O.Operands, O.Guard, O.Constant, O.Input,
                    O.Opcode, O.Predicate, O.Callee, O.RarePart, O.Array);
  };
  return Fields(A) == Fields(B) && !A.SetsErrno && !(A.Flags != B.Flags) &&
         isSame(A.Affine, B.Affine) && (!A.isAccess() || sameElement(A, B));
}

static void renumber(Op &O, ArrayRef<OpId> Copies) {
  for (OpId &Operand : O.Operands)
    Operand = Copies[Operand];
  if (O.Guard)
    O.Guard = Copies[*O.Guard];
  for (Subscript &Sub : O.Subscripts)
    if (Sub.Computed)
      Sub.Computed = Copies[*Sub.Computed];
}

OpId BodyWriter::add(Op O, ArrayRef<OpId> Copies) {
  renumber(O, Copies);
  if (isStore(O)) {
    Stores.push_back(std::move(O));
    return 0;
  }
  for (auto [Id, Old] : enumerate(Result.Ops))
    if (giveSameValue(Old, O))
      return Id;
  Result.Ops.push_back(std::move(O));
  return Result.Ops.size() - 1;
}

Statement BodyWriter::finish() {
  append_range(Result.Ops, Stores);
  SmallVector<OpId> Needed = neededOps(Result, {}), Copies(Result.Ops.size());
  std::vector<Op> Kept;
  for (OpId Id : reverse(Needed)) {
    Copies[Id] = Kept.size();
    renumber(Kept.emplace_back(std::move(Result.Ops[Id])), Copies);
  }
  Result.Ops = std::move(Kept);
  return std::move(Result);
}

/// Copies the ops of \p From, with \p Change applied to their functions.
static SmallVector<OpId>
copyOps(BodyWriter &To, const Statement &From, bool WithStores,
        function_ref<isl::pw_aff(const isl::pw_aff &)> Change) {
  SmallVector<OpId> Copies;
  for (Op O : From.Ops) {
    if (isStore(O) && !WithStores)
      break;
    if (O.K == Op::Kind::Affine)
      O.Affine = Change(O.Affine);
    for (Subscript &Sub : O.Subscripts)
      if (!Sub.Computed)
        Sub.Affine = Change(Sub.Affine);
    Copies.push_back(To.add(std::move(O), Copies));
  }
  return Copies;
}

/// Whether it calls a function that has no vector form, or may have none.
static bool callsLibrary(const Statement &Stmt) {
  return any_of(Stmt.Ops, [](const Op &O) {
    return O.Callee && !O.Callee->isIntrinsic() &&
           !O.Callee->getName().starts_with("sqrt");
  });
}

/// The work of one instance, in vectors along the innermost loop.
static unsigned workOf(const Scop &S, const Statement &Stmt) {
  constexpr unsigned Scattered = 6, Storing = 2, Dividing = 8;
  Direction Innermost(Stmt.depth());
  if (!Innermost.empty())
    Innermost.back() = 1;
  unsigned Work = 0;
  std::vector<Motion> Motions = motionAlong(S, Stmt, Innermost);
  for (auto [O, Moves] : zip(Stmt.Ops, Motions)) {
    bool IsSlow = Instruction::isIntDivRem(O.Opcode) ||
                  O.Opcode == Instruction::FDiv ||
                  (O.Callee && O.Callee->getName().contains("sqrt"));
    if (Moves.Path == Motion::Walk::Strided)
      Work += Moves.Spacing ? Moves.Spacing + 1 : Scattered;
    else if (Moves.Varies)
      Work += IsSlow ? Dividing : isStore(O) ? Storing : 1;
  }
  return Work;
}

/// Whether \p Other may run between an instance of \p From and one of \p To, in
/// the same iteration of their common loops.
static bool liesBetween(const Statement &Other, const Statement &From,
                        const Statement &To) {
  unsigned Shared = commonLoops(From, To);
  return commonLoops(Other, From) >= Shared &&
         From.Position[Shared] <= Other.Position[Shared] &&
         Other.Position[Shared] <= To.Position[Shared];
}

bool Inliner::isAssignedOnce(ArrayId Array) const {
  Accesses Stores = accessesTo(S, Array);
  erase_if(Stores, [&](AccessId Id) { return !isStore(opOf(S, Id)); });
  return S.Arrays[Array].OnEntry == Array::Contents::Undefined &&
         Stores.size() == 1 && holds(elementsOf(S, Stores[0]).is_injective());
}

/// Whether the loads of \p From give the same if they are done at \p To.
bool Inliner::keepsItsInputs(StatementId From, StatementId To) const {
  const Statement &Early = S.Statements[From], &Late = S.Statements[To];
  return none_of(enumerate(S.Statements), [&](const auto &Other) {
    return liesBetween(Other.value(), Early, Late) &&
           any_of(Other.value().Ops, [&](const Op &O) {
             return isStore(O) && reads(Early, O.Array) &&
                    (Other.index() >= From || !isAssignedOnce(O.Array));
           });
  });
}

/// Whether its instances are independent, and its scalars are its own.
static bool isSweep(const Scop &S, const Statement &Stmt) {
  return Stmt.depth() && !Stmt.setsErrno() &&
         all_of(Stmt.Ops, [&](const Op &O) {
           if (!O.isAccess())
             return true;
           const Array &A = S.Arrays[O.Array];
           return (A.Kind != Array::Storage::Local || !A.Rank) &&
                  (!isStore(O) || (isExact(O) && !reads(Stmt, O.Array)));
         });
}

/// Whether either writes an array that the other uses.
static bool conflict(const Statement &A, const Statement &B) {
  return any_of(A.Ops, [&](const Op &O) {
    return O.isAccess() &&
           (writes(B, O.Array) || (isStore(O) && reads(B, O.Array)));
  });
}

bool Inliner::mayMerge(StatementId Earlier, StatementId Later) const {
  const Statement &A = S.Statements[Earlier], &B = S.Statements[Later];
  auto FillsTemporaries = [&](const Statement &Stmt) {
    return all_of(Stmt.Ops, [&](const Op &O) {
      return !isStore(O) || S.Arrays[O.Array].Dies;
    });
  };
  bool SharesLoads = any_of(A.Ops, [&](const Op &O) {
    return O.K == Op::Kind::Load && reads(B, O.Array) &&
           (S.Arrays[O.Array].Dies ||
            (FillsTemporaries(A) && FillsTemporaries(B)));
  });
  if (!SharesLoads || A.depth() != B.depth() || !isSweep(S, A) ||
      !isSweep(S, B) || callsLibrary(A) != callsLibrary(B) ||
      A.Ops.size() + B.Ops.size() > MaxOps)
    return false;
  for (auto [Id, Other] : enumerate(S.Statements)) {
    // What precedes both in their own loop stays ahead of both.
    bool IsAhead = Id < Earlier && commonLoops(A, B) == A.depth();
    if (Id != Later && !IsAhead && liesBetween(Other, A, B) &&
        conflict(Other, B))
      return false;
  }
  return holds(A.Domain.reset_tuple_id().intersect_params(S.Context).is_equal(
      B.Domain.reset_tuple_id().intersect_params(S.Context)));
}

/// If it succeeds, \p Later becomes the statement before.
void Inliner::mergeIntoEarlier(StatementId &Later) {
  for (StatementId Earlier :
       reverse(seq(Later - std::min(Later, MergeWindow), Later))) {
    if (!mayMerge(Earlier, Later))
      continue;
    Statement &Into = S.Statements[Earlier];
    BodyWriter Both(Into);
    for (StatementId Id : {Earlier, Later})
      copyOps(Both, S.Statements[Id], /*WithStores=*/true,
              [&](const isl::pw_aff &F) {
                return withDomainName(F, Into.Domain.tuple_id());
              });
    Into = Both.finish();
    S.Statements.erase(S.Statements.begin() + Later--);
    return;
  }
}

/// { Reader[i] -> Producer[j] }, or null unless one instance in the same
/// iteration of the common loops supplies each, and is worth doing there.
isl::pw_multi_aff Inliner::sourceOf(AccessId Load, AccessId Store) const {
  const Statement &Reader = S.Statements[Load.Stmt];
  const Statement &Producer = S.Statements[Store.Stmt];
  if (opOf(S, Load).Ty != opOf(S, Store).Ty || hasComputedSubscript(S, Load))
    return {};
  isl::map Source =
      elementsOf(S, Load).apply_range(elementsOf(S, Store).reverse());
  for (unsigned Loop : seq(commonLoops(Producer, Reader)))
    Source = Source.equate(isl::dim::in, Loop, isl::dim::out, Loop);
  bool IsCopy = none_of(Producer.Ops,
                        [](const Op &O) { return O.K == Op::Kind::Compute; });
  if (!holds(Reader.Domain.intersect_params(S.Context).is_subset(
          Source.domain())) ||
      !holds(Source.is_single_valued()) ||
      (!IsCopy && !holds(Source.is_injective())))
    return {};
  return Source.as_pw_multi_aff();
}

std::optional<Statement> Inliner::withInlined(StatementId ProducerId,
                                              StatementId ReaderId) const {
  const Statement &Producer = S.Statements[ProducerId];
  const Statement &Reader = S.Statements[ReaderId];
  if (ReaderId <= ProducerId || !keepsItsInputs(ProducerId, ReaderId) ||
      callsLibrary(Reader) != callsLibrary(Producer))
    return std::nullopt;
  isl::set Known = Reader.Domain.intersect_params(S.Context);
  BodyWriter Body(Reader);
  SmallVector<OpId> Copies;
  for (auto [Id, O] : enumerate(Reader.Ops)) {
    auto Store = find_if(Producer.Ops, [&](const Op &Own) {
      return isStore(Own) && O.K == Op::Kind::Load && Own.Array == O.Array;
    });
    if (Store == Producer.Ops.end()) {
      Copies.push_back(Body.add(O, Copies));
      continue;
    }
    isl::pw_multi_aff Source = sourceOf(
        {ReaderId, OpId(Id)}, {ProducerId, OpId(Store - Producer.Ops.begin())});
    if (Source.is_null())
      return std::nullopt;
    SmallVector<OpId> Inlined = copyOps(
        Body, Producer, /*WithStores=*/false, [&](const isl::pw_aff &F) {
          return simplifiedOn(F.pullback(Source), Known);
        });
    Copies.push_back(Inlined[Store->Operands.front()]);
  }
  return Body.finish();
}

/// Whether it reads some element of \p Array at another than the first.
static bool readsNeighbours(const Statement &Stmt, ArrayId Array) {
  return count_if(Stmt.Ops, [&](const Op &O) {
           return O.K == Op::Kind::Load && O.Array == Array;
         }) > 1;
}

bool Inliner::inlineIntoReaders(StatementId Id) {
  const Statement &Producer = S.Statements[Id];
  if (!isSweep(S, Producer))
    return false;
  std::map<StatementId, Statement> Readers;
  bool IsRepeated = false;
  for (auto [Store, O] : enumerate(Producer.Ops)) {
    if (!isStore(O))
      continue;
    if (!S.Arrays[O.Array].Dies)
      return false;
    for (AccessId Use : accessesTo(S, O.Array)) {
      if (!isStore(opOf(S, Use)))
        Readers.try_emplace(Use.Stmt);
      else if (Use != AccessId{Id, OpId(Store)})
        return false;
      IsRepeated |= readsNeighbours(S.Statements[Use.Stmt], O.Array);
    }
  }
  constexpr size_t FewOps = 6;
  if (IsRepeated && Producer.Ops.size() > FewOps)
    return false;

  unsigned Before = workOf(S, Producer), After = 0;
  for (auto &[Reader, New] : Readers) {
    std::optional<Statement> Longer = withInlined(Id, Reader);
    if (!Longer || Longer->Ops.size() > MaxOps)
      return false;
    Before += workOf(S, S.Statements[Reader]);
    After += workOf(S, New = std::move(*Longer));
  }
  if (After > Before || (Readers.empty() && S.Statements.size() == 1))
    return false;
  for (auto &[Reader, New] : Readers)
    S.Statements[Reader] = std::move(New);
  S.Statements.erase(S.Statements.begin() + Id);
  return true;
}

bool poly::inlineStages(Scop &S, uint64_t Operations) {
  if (none_of(S.Arrays, std::mem_fn(&Array::Dies)))
    return false;
  Budget Spent(S.ctx(), Operations);
  Scop Shorter = S;
  Inliner Worker(Shorter);
  for (StatementId Id = 0; Id < Shorter.Statements.size(); ++Id)
    Worker.mergeIntoEarlier(Id);
  bool IsAnyGone = false;
  for (StatementId Id = 0; Id < Shorter.Statements.size() && !Spent.failed();)
    if (Worker.inlineIntoReaders(Id))
      IsAnyGone = true;
    else
      ++Id;
  if (Spent.failed())
    return false;
  S = std::move(Shorter);
  return IsAnyGone;
}
