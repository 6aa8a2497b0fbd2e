//===- Lifetimes.cpp - When a temporary holds which values ----------------===//

#include "poly/Transform/Pipelines/Lifetimes.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Pipelines/Arrays.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace llvm;
using namespace poly;

/// Joins each load with the stores that it may see. Only a store in an earlier
/// outermost loop is taken to hide those before it.
static IntEqClasses connectAccesses(const Scop &S, ArrayRef<AccessId> Uses) {
  IntEqClasses Connected(Uses.size());
  SmallVector<isl::set> Elements;
  for (AccessId Id : Uses)
    Elements.push_back(elementsOf(S, Id).range());
  auto NestOf = [&](AccessId Id) { return S.Statements[Id.Stmt].Position[0]; };
  for (auto [Load, Reader] : enumerate(Uses)) {
    if (isStore(opOf(S, Reader)))
      continue;
    isl::set Unsupplied = Elements[Load];
    for (unsigned Store : reverse(seq<unsigned>(Uses.size()))) {
      AccessId Writer = Uses[Store];
      if (!isStore(opOf(S, Writer)) || NestOf(Writer) > NestOf(Reader) ||
          holds(Unsupplied.is_disjoint(Elements[Store])))
        continue;
      Connected.join(Load, Store);
      if (NestOf(Writer) < NestOf(Reader) && isExact(opOf(S, Writer)))
        Unsupplied = Unsupplied.subtract(Elements[Store]);
      if (holds(Unsupplied.is_empty()))
        break;
    }
  }
  Connected.compress();
  return Connected;
}

/// Takes from \p Uses the parameters by which the first is displaced.
static void moveToOrigin(Scop &S, ArrayRef<AccessId> Uses) {
  SmallVector<Subscript, 3> First = opOf(S, Uses.front()).Subscripts;
  for (auto [Place, Sub] : enumerate(First)) {
    std::optional<isl::aff> Piece = onlyPiece(Sub.Affine);
    auto Slopes = Piece ? coefficients(*Piece) : std::nullopt;
    if (!Slopes || none_of(*Slopes, identity()))
      continue;
    isl_aff *Fixed = isl_aff_set_constant_si(Piece->copy(), 0);
    isl::aff Shift = isl::manage(isl_aff_project_domain_on_params(
        isl_aff_drop_dims(Fixed, isl_dim_in, 0, Slopes->size())));
    for (AccessId Id : Uses) {
      isl::pw_aff &Own = opOf(S, Id).Subscripts[Place].Affine;
      Own = Own.sub(liftTo(Own.domain_space(), Shift));
    }
  }
}

void poly::separateLifetimes(Scop &S) {
  for (ArrayId Old : seq<ArrayId>(S.Arrays.size())) {
    Accesses Uses =
        S.Arrays[Old].isTemporary() ? accessesTo(S, Old) : Accesses();
    if (count_if(Uses, [&](AccessId Id) { return isStore(opOf(S, Id)); }) < 2 ||
        hasComputedSubscript(S, Uses))
      continue;
    IntEqClasses Connected = connectAccesses(S, Uses);
    std::vector<Accesses> Turns(Connected.getNumClasses());
    for (auto [Place, Id] : enumerate(Uses))
      Turns[Connected[Place]].push_back(Id);
    if (Turns.size() == 1)
      continue;
    for (const Accesses &Turn : Turns) {
      ArrayId New = addTemporary(S, Old);
      S.Arrays[New].OnEntry = S.Arrays[Old].OnEntry;
      for (AccessId Id : Turn)
        opOf(S, Id).Array = New;
      moveToOrigin(S, Turn);
    }
  }
}

/// Whether \p Other keeps to the elements that \p Own has in the same iteration
/// of their common loops.
static bool keepsToIteration(const Scop &S, AccessId Own, AccessId Other) {
  isl::map Meet = elementsOf(S, Own).apply_range(
      elementsOf(S, Other)
          .set_range_tuple(S.Arrays[opOf(S, Own).Array].Name)
          .reverse());
  isl::map Level = Meet;
  for (unsigned Loop :
       seq(commonLoops(S.Statements[Own.Stmt], S.Statements[Other.Stmt])))
    Level = Level.equate(isl::dim::in, Loop, isl::dim::out, Loop);
  return holds(Meet.is_subset(Level));
}

static bool mayOverwrite(const Scop &S, AccessId Store, AccessId Load) {
  Op Renamed = opOf(S, Store);
  ArrayId In = opOf(S, Load).Array, Out = std::exchange(Renamed.Array, In);
  if (In == Out || !S.Arrays[In].Dies || !isExact(Renamed) ||
      S.Arrays[In].Rank != S.Arrays[Out].Rank ||
      !sameElement(Renamed, opOf(S, Load)))
    return false;
  Accesses Inputs = accessesTo(S, In), Outputs = accessesTo(S, Out);
  isl::map Written = elementsOf(S, Store);
  auto IsEarlier = [&](AccessId Id) {
    return Id == Load ||
           (Id.Stmt < Store.Stmt && keepsToIteration(S, Load, Id));
  };
  auto IsLater = [&](AccessId Id) {
    return Id == Store ||
           (Id.Stmt > Store.Stmt && keepsToIteration(S, Store, Id) &&
            holds(elementsOf(S, Id).range().is_subset(Written.range())));
  };
  // The guard has only shown of written arrays that their elements are apart.
  return any_of(Inputs, [&](AccessId Id) { return isStore(opOf(S, Id)); }) &&
         isExact(opOf(S, Load)) && holds(Written.is_injective()) &&
         all_of(Inputs, IsEarlier) && all_of(Outputs, IsLater);
}

bool poly::overwriteInputs(Scop &S,
                           function_ref<bool(ArrayId, ArrayId)> MayShare) {
  bool HasChanged = false;
  for (auto [StmtId, Stmt] : enumerate(S.Statements)) {
    AccessId Store{StatementId(StmtId), OpId(Stmt.Ops.size() - 1)};
    ArrayId Out = Stmt.Ops.back().Array;
    if (!isStore(Stmt.Ops.back()) || !S.Arrays[Out].isTemporary())
      continue;
    for (auto [Id, O] : enumerate(Stmt.Ops))
      if (O.K == Op::Kind::Load && MayShare(O.Array, Out) &&
          mayOverwrite(S, Store, {Store.Stmt, OpId(Id)})) {
        for (AccessId Use : accessesTo(S, Out))
          opOf(S, Use).Array = O.Array;
        HasChanged = true;
        break;
      }
  }
  return HasChanged;
}

static bool uses(const Nest &N, ArrayId Array) {
  auto Uses = [&](const Piece &P) {
    return reads(*P.Stmt, Array) || writes(*P.Stmt, Array);
  };
  const auto *Tile = N.as<RegisterTile>();
  return any_of(N.Pieces, Uses) ||
         (Tile && (any_of(Tile->Attached.Prologue, Uses) ||
                   any_of(Tile->Attached.Epilogue, Uses)));
}

std::vector<Slot> poly::shareSlots(ArrayRef<Slot::Tenant> Tenants,
                                   ArrayRef<Nest> Steps) {
  struct Lifetime {
    size_t First = SIZE_MAX, Last = 0;
    const Slot::Tenant *Of = nullptr;
  };
  SmallVector<Lifetime> Lifetimes;
  for (const Slot::Tenant &T : Tenants) {
    Lifetime &Own = Lifetimes.emplace_back(Lifetime{.Of = &T});
    auto Uses = [&](const Nest &N) { return uses(N, T.Array); };
    for (auto [Number, Step] : enumerate(Steps))
      if (Step.contains(Uses))
        Own = {std::min(Own.First, Number), Number, &T};
  }
  stable_sort(Lifetimes, [](const Lifetime &A, const Lifetime &B) {
    return A.First < B.First;
  });

  std::vector<Slot> Slots;
  SmallVector<size_t> TakenUntil;
  for (const Lifetime &Own : Lifetimes) {
    size_t Free =
        find_if(TakenUntil, [&](size_t Last) { return Last < Own.First; }) -
        TakenUntil.begin();
    Slots.resize(std::max(Slots.size(), Free + 1));
    TakenUntil.resize(Slots.size());
    Slots[Free].Tenants.push_back(*Own.Of);
    TakenUntil[Free] = Own.Last;
  }
  return Slots;
}
