//===- Reuse.cpp - Loads that registers can serve -------------------------===//
//
// Accesses lie on one line if they differ only by a number of steps along the
// lanes. A load takes its value from the latest store on its line, or else
// from the load that is furthest ahead of it.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Reuse.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Kernel.h"

using namespace llvm;
using namespace poly;

namespace {

/// A subscript: one of the known functions, plus a constant.
struct Term {
  unsigned Function = 0;
  int64_t Offset = 0;

  bool operator==(const Term &) const = default;
};

struct Line {
  ArrayId Array = 0;
  Type *Ty = nullptr;
  /// The one that moves with the lanes has no offset. None if unknown.
  SmallVector<Term, 4> Subscripts;
  std::optional<unsigned> Moving;
  /// Each access, and its place along the line.
  using Access = std::pair<OpId, int64_t>;
  SmallVector<Access, 4> Loads, Stores;
};

class ReuseFinder {
public:
  ReuseFinder(const Scop &S, const Statement &Stmt, const Direction &Step,
              unsigned Lanes)
      : Stmt(Stmt), Motions(motionAlong(S, Stmt, Step)), Lanes(Lanes) {}

  std::optional<LineUse> run(const Machine &M);

private:
  Term termOf(const isl::pw_aff &Subscript);
  std::pair<Line *, int64_t> locate(OpId Id);
  bool areApart(const Line &A, const Line &B);
  bool add(OpId Id);
  void shareLoads(Line &L, int64_t Reach);
  unsigned carried() const;

  const Statement &Stmt;
  std::vector<Motion> Motions;
  int64_t Lanes;
  /// Each way in which a function was written, and which function that is.
  std::vector<std::pair<isl::pw_aff, unsigned>> Spellings;
  std::map<std::tuple<unsigned, unsigned, int64_t>, bool> NeverEqual;
  std::vector<Line> Lines;
  Reuse Kept;
};

} // namespace

bool poly::widens(const Statement &Stmt) {
  return any_of(neededOps(Stmt, {}), [&](OpId Id) {
    return Stmt.Ops[Id].K == Op::Kind::Compute &&
           sizeInBytes(Stmt.Ops[Id].Ty) > elementBytes(Stmt);
  });
}

Term ReuseFinder::termOf(const isl::pw_aff &Subscript) {
  isl::pw_aff Function = Subscript;
  int64_t Offset = 0;
  // A time level such as (t + 1) % 2 has several spellings, and no offset.
  std::optional<isl::aff> Piece = onlyPiece(Subscript);
  bool IsPlain = Piece && coefficients(*Piece);
  if (IsPlain) {
    Offset = toInteger(Piece->constant_val()).value_or(0);
    Function = Piece->add_constant(-Offset);
  }
  for (const auto &[Known, Number] : Spellings)
    if (isl_pw_aff_plain_is_equal(Known.get(), Function.get()) == isl_bool_true)
      return {Number, Offset};
  unsigned Number = 0;
  while (Number < Spellings.size() &&
         (Spellings[Number].second != Number ||
          !holds(Spellings[Number].first.ne_set(Function).is_empty())))
    ++Number;
  Spellings.emplace_back(Function, Number);
  return {Number, Offset};
}

std::pair<Line *, int64_t> ReuseFinder::locate(OpId Id) {
  const Op &O = Stmt.Ops[Id];
  ArrayRef<int64_t> Slopes = Motions[Id].Slopes;
  Line Own{O.Array, O.Ty};
  const auto *Slope = find_if(Slopes, identity());
  if (Motions[Id].Path == Motion::Walk::Irregular ||
      count_if(Slopes, identity()) != 1 || std::abs(*Slope) != 1 ||
      any_of(O.Subscripts, std::mem_fn(&Subscript::Computed)))
    return {&Lines.emplace_back(Own), 0};

  for (const Subscript &Sub : O.Subscripts)
    Own.Subscripts.push_back(termOf(Sub.Affine));
  Own.Moving = Slope - Slopes.begin();
  int64_t Place = *Slope * std::exchange(Own.Subscripts[*Own.Moving].Offset, 0);
  auto Known = find_if(Lines, [&](const Line &L) {
    return L.Array == Own.Array && L.Ty == Own.Ty &&
           L.Subscripts == Own.Subscripts;
  });
  return {Known == Lines.end() ? &Lines.emplace_back(Own) : &*Known, Place};
}

bool ReuseFinder::areApart(const Line &A, const Line &B) {
  if (A.Array != B.Array)
    return true;
  if (!A.Moving || A.Moving != B.Moving)
    return false;
  for (auto [At, First, Second] : enumerate(A.Subscripts, B.Subscripts)) {
    if (At == A.Moving)
      continue;
    int64_t Gap = First.Offset - Second.Offset;
    auto [Answer, IsNew] =
        NeverEqual.try_emplace({First.Function, Second.Function, Gap});
    if (IsNew)
      Answer->second = holds(Spellings[First.Function]
                                 .first.add_constant(Gap)
                                 .eq_set(Spellings[Second.Function].first)
                                 .is_empty());
    if (Answer->second)
      return true;
  }
  return false;
}

bool ReuseFinder::add(OpId Id) {
  const Op &O = Stmt.Ops[Id];
  auto [Own, Place] = locate(Id);
  for (const Line &Other : Lines)
    if (&Other != Own && !Other.Stores.empty() && !areApart(Other, *Own))
      return false;
  if (!Own->Stores.empty()) {
    auto [Store, Stored] = Own->Stores.back();
    int64_t Back = Stored - Place;
    if (Back < 0 || Back > Lanes || Stmt.Ops[Store].Guard ||
        (O.Guard && (Back || O.K == Op::Kind::Store)))
      return false;
    if (O.K == Op::Kind::Load) {
      Kept.Recalls.push_back({Id, Store, unsigned(Back)});
      return true;
    }
    Kept.Overwritten.push_back(Store);
  }
  if (O.K == Op::Kind::Store)
    Own->Stores.emplace_back(Id, Place);
  else if (!O.Guard)
    Own->Loads.emplace_back(Id, Place);
  return true;
}

/// Serves loads from those that are at most \p Reach places ahead.
void ReuseFinder::shareLoads(Line &L, int64_t Reach) {
  stable_sort(L.Loads, [](auto A, auto B) { return A.second > B.second; });
  Line::Access Furthest;
  for (auto [Number, Load] : enumerate(L.Loads))
    if (Number && Furthest.second - Load.second <= Reach)
      Kept.Recalls.push_back({Load.first, Furthest.first,
                              unsigned(Furthest.second - Load.second)});
    else
      Furthest = Load;
}

unsigned ReuseFinder::carried() const {
  SmallDenseSet<OpId> Sources;
  for (const Reuse::Recall &R : Kept.Recalls)
    if (R.Back)
      Sources.insert(R.From);
  return Sources.size();
}

std::optional<LineUse> ReuseFinder::run(const Machine &M) {
  LineUse Result;
  for (auto [Id, O] : enumerate(Stmt.Ops))
    if (O.isAccess() && !add(Id))
      return std::nullopt;

  // A load waits long for a store that it overlaps only in part.
  auto Stalls = [](const Line &L) {
    return !L.Stores.empty() && any_of(L.Loads, [&](Line::Access Load) {
      return Load.second < L.Stores.back().second;
    });
  };
  stable_sort(Lines, [&](const Line &A, const Line &B) {
    return std::pair(Stalls(A), A.Loads.size()) >
           std::pair(Stalls(B), B.Loads.size());
  });
  // With 256 bits a shift across two vectors costs more than a load from the
  // first cache. Only a solid's loads come from further away.
  bool MayShuffle = M.VectorBytes != 32 || (Stmt.depth() > 3 && !widens(Stmt));
  for (Line &L : Lines) {
    bool HasRoom = MayShuffle && carried() < M.VectorRegisters / 2;
    shareLoads(L, Stalls(L) || HasRoom ? Lanes : 0);
    Result.Lines += L.Moving.has_value();
  }
  Result.Carried = carried();
  Result.Kept = std::move(Kept);
  return Result;
}

std::optional<LineUse> poly::findReuse(const Scop &S, const Statement &Stmt,
                                       const Direction &Step, unsigned Lanes,
                                       const Machine &M) {
  return ReuseFinder(S, Stmt, Step, Lanes).run(M);
}
