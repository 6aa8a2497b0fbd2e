//===- Privatization.cpp - Temporaries in place of other arrays -----------===//
//
// for (i = 0; i < n; i++) {           for (i = 0; i < n; i++) {
//   for (j = 0; j < m; j++)             for (j = 0; j < m; j++)
//     row[j] = f(A[i][j]);      =>        t[i][j] = f(A[i][j]);
//                                       for (j = 0; j < m && i == n - 1; j++)
//                                         row[j] = t[i][j];
//   ... = row[j] ...                    ... = t[i][j] ...
// }                                   }
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Privatization.h"
#include "poly/Analysis/Footprints.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Pipelines/Arrays.h"

#include "llvm/IR/Constants.h"

using namespace llvm;
using namespace poly;

/// Enough for the faces of a solid.
static constexpr size_t MaxPieces = 8;

static bool involvesCounter(const Op &Access, unsigned Counter) {
  return any_of(Access.Subscripts, [&](const Subscript &Sub) {
    return involvesDimension(Sub.Affine, Counter);
  });
}

/// Whether the loop at depth \p Loop around \p Inside hands any value on.
static bool carriesFlow(const Scop &S, const Dependences &Deps,
                        const Statement &Inside, unsigned Loop) {
  return any_of(Deps, [&](const Dependence &D) {
    return D.K == Dependence::Kind::Flow &&
           commonLoops(S.Statements[D.Source.Stmt], Inside) > Loop &&
           commonLoops(S.Statements[D.Sink.Stmt], Inside) > Loop &&
           !holds(D.Pairs.is_subset(
               D.Pairs.equate(isl::dim::in, Loop, isl::dim::out, Loop)));
  });
}

/// How many outermost loops use the array as scratch, and are else parallel.
static unsigned rewritingLoops(const Scop &S, const Dependences &Deps,
                               ArrayRef<AccessId> Uses) {
  const Statement &First = S.Statements[Uses.front().Stmt];
  unsigned Loops = 0;
  auto Rewrites = [&](AccessId Id) {
    return commonLoops(First, S.Statements[Id.Stmt]) > Loops &&
           !involvesCounter(opOf(S, Id), Loops);
  };
  while (all_of(Uses, Rewrites) && !carriesFlow(S, Deps, First, Loops))
    ++Loops;
  return Loops;
}

/// Whether it is written once, and then read by a stencil in a later nest.
static bool feedsStencil(const Scop &S, ArrayRef<AccessId> Uses) {
  auto Stores = [&](AccessId Id) { return isStore(opOf(S, Id)); };
  if (!std::is_partitioned(Uses.begin(), Uses.end(), Stores))
    return false;
  const AccessId *Loads = find_if_not(Uses, Stores);
  auto InOneStatement = [](AccessId A, AccessId B) { return A.Stmt == B.Stmt; };
  return std::adjacent_find(Loads, Uses.end(), InOneStatement) != Uses.end() &&
         !commonLoops(S.Statements[Loads[-1].Stmt],
                      S.Statements[Loads->Stmt]) &&
         std::all_of(Uses.begin(), Loads, [&](AccessId Id) {
           return holds(elementsOf(S, Id).is_injective());
         });
}

SmallVector<Private> poly::findPrivates(const Scop &S,
                                        const Dependences &Deps) {
  SmallVector<Private> Found;
  for (auto [Id, A] : enumerate(S.Arrays)) {
    Accesses Uses = accessesTo(S, Id);
    auto Stores = [&](AccessId Use) { return isStore(opOf(S, Use)); };
    bool IsHandedOn = any_of(Uses, Stores) && !all_of(Uses, Stores) &&
                      Uses.front().Stmt != Uses.back().Stmt && A.Rank;
    bool IsZero = A.OnEntry == Array::Contents::Zeros && !Uses.empty();
    if (A.Kind == Array::Storage::Local || (!IsHandedOn && !IsZero) ||
        hasComputedSubscript(S, Uses))
      continue;
    unsigned Loops = IsHandedOn ? rewritingLoops(S, Deps, Uses) : 0;
    if (Loops || IsZero || (!A.isTemporary() && feedsStencil(S, Uses)))
      Found.push_back({ArrayId(Id), Loops});
  }
  return Found;
}

namespace {

class Privatizer {
public:
  Privatizer(Scop &S, const Dependences &Deps, const Private &Wanted)
      : S(S), Deps(Deps), Of(Wanted.Of), Loops(Wanted.Loops),
        Uses(accessesTo(S, Of)), Copy(addTemporary(S, Of)) {}

  std::optional<ArrayId> run();

private:
  enum class Transfer : uint8_t { Zero, In, Out };

  void redirect();
  isl::set lastValues(const isl::set &Written) const;
  unsigned makeRoom(unsigned Position);
  bool addTransfer(Transfer What, const isl::set &Elements, unsigned Position);

  Scop &S;
  const Dependences &Deps;
  ArrayId Of;
  unsigned Loops;
  Accesses Uses;
  ArrayId Copy;
};

} // namespace

void Privatizer::redirect() {
  S.Arrays[Copy].Rank += Loops;
  for (AccessId Id : Uses) {
    Op &O = opOf(S, Id);
    O.Array = Copy;
    for (unsigned Loop : reverse(seq(Loops)))
      O.Subscripts.insert(
          O.Subscripts.begin(),
          {dimensionOf(S.Statements[Id.Stmt].Domain.space(), Loop)});
  }
}

/// A few convex sets that hold all that is read before it is written.
static isl::set toBeZeroed(const ArrayFootprint &Used) {
  bool IsFrame = holds(Used.LiveIn.is_disjoint(Used.Written));
  isl::set Around =
      withoutDivisions(IsFrame ? Used.Possible : Used.LiveIn).coalesce();
  if (isl::set Hull = Around.simple_hull(); holds(Hull.is_bounded()))
    Around = Hull;
  isl::set Frame = Around.subtract(Used.Written).coalesce();
  return IsFrame && !holds(Frame.involves_locals()) &&
                 disjuncts(Frame).size() <= MaxPieces
             ? Frame
             : Around;
}

/// Of each element, the copy that the last iteration to write it has.
isl::set Privatizer::lastValues(const isl::set &Written) const {
  if (!Loops)
    return Written;
  isl::map ByElement = isl::map::identity(Written.space().map_from_set())
                           .intersect_range(Written)
                           .project_out(isl::dim::in, 0, Loops);
  return ByElement.lexmax().range();
}

/// Frees \p Position among the statements directly inside the loops.
unsigned Privatizer::makeRoom(unsigned Position) {
  for (Statement &Stmt : S.Statements)
    if (Stmt.depth() >= Loops && Stmt.Position[Loops] >= Position)
      ++Stmt.Position[Loops];
  return Position;
}

static isl::id unusedName(const Scop &S) {
  for (size_t Number = S.Statements.size();; ++Number)
    if (std::string Name = "S" + std::to_string(Number);
        none_of(S.Statements,
                [&](const Statement &Stmt) { return Stmt.name() == Name; }))
      return namedId(S.ctx(), Name);
}

/// Appends statements that move \p Elements of the copy, at \p Position.
bool Privatizer::addTransfer(Transfer What, const isl::set &Elements,
                             unsigned Position) {
  isl::set Disjoint =
      isl::manage(isl_set_make_disjoint(Elements.coalesce().release()));
  if (What != Transfer::Zero && (holds(Disjoint.involves_locals()) ||
                                 disjuncts(Disjoint).size() > MaxPieces))
    return false;
  for (const isl::basic_set &Piece : disjuncts(Disjoint)) {
    const Statement &Beside = S.Statements[Uses.front().Stmt];
    Statement New{
        isl::set(Piece).gist_params(S.Context).set_tuple_id(unusedName(S)),
        to_vector<4>(ArrayRef(Beside.Position).take_front(Loops)),
        {},
        Beside.Location};
    New.Position.push_back(makeRoom(Position));
    New.Position.resize(S.Arrays[Copy].Rank + 1);

    const Op &Like = opOf(S, Uses.front());
    Op Own{.Ty = Like.Ty, .Array = Copy, .Alignment = Like.Alignment};
    for (AccessId Id : Uses)
      Own.Alignment = std::min(Own.Alignment, opOf(S, Id).Alignment);
    for (unsigned Counter : seq(New.depth()))
      Own.Subscripts.push_back({dimensionOf(New.Domain.space(), Counter)});
    Op Original = Own;
    Original.Array = Of;
    Original.Subscripts.erase(Original.Subscripts.begin(),
                              Original.Subscripts.begin() + Loops);
    New.Ops = {Original, Own};
    if (What == Transfer::Out)
      std::swap(New.Ops[0], New.Ops[1]);
    New.Ops[0].K = Op::Kind::Load;
    New.Ops[1].K = Op::Kind::Store;
    New.Ops[1].Operands = {0};
    if (What == Transfer::Zero)
      New.Ops[0] = {.Ty = Own.Ty, .Constant = Constant::getNullValue(Own.Ty)};
    S.Statements.push_back(std::move(New));
  }
  return true;
}

std::optional<ArrayId> Privatizer::run() {
  std::vector<Statement> Before = S.Statements;
  redirect();
  isl::union_set All = isl::union_set::empty(S.ctx());
  for (AccessId Id : Uses)
    All = All.unite(S.Statements[Id.Stmt].Domain);
  const Array &A = S.Arrays[Of];
  if (A.OnEntry == Array::Contents::Undefined)
    return Copy;
  ArrayFootprint Used = footprintOf(S, Deps, Copy, All);

  auto PositionOf = [&](AccessId Id) {
    return S.Statements[Id.Stmt].Position[Loops];
  };
  bool Succeeds = true;
  if (A.OnEntry == Array::Contents::Given)
    Succeeds =
        all_of(Uses, [&](AccessId Id) { return isExact(opOf(S, Id)); }) &&
        addTransfer(Transfer::In, Used.LiveIn, PositionOf(Uses.front()));
  else if (!holds(Used.LiveIn.is_empty()))
    addTransfer(Transfer::Zero, toBeZeroed(Used), PositionOf(Uses.front()));
  if (Succeeds && !A.Dies) {
    AccessId LastStore = *find_if(
        reverse(Uses), [&](AccessId Id) { return isStore(opOf(S, Id)); });
    Succeeds = addTransfer(Transfer::Out, lastValues(Used.Written),
                           PositionOf(LastStore) + 1);
  }
  if (Succeeds)
    return Copy;
  S.Statements = std::move(Before);
  return std::nullopt;
}

void poly::privatize(Scop &S, const Dependences &Deps,
                     MutableArrayRef<Private> Wanted) {
  for (Private &Each : Wanted)
    Each.Copy = Privatizer(S, Deps, Each).run();
  stable_sort(S.Statements, [](const Statement &A, const Statement &B) {
    return A.Position < B.Position;
  });
}
