//===- Axes.cpp - The ways a statement can still move ---------------------===//

#include "poly/Transform/Axes.h"
#include "poly/Support/IslUtils.h"

#include <isl/mat.h>
#include <numeric>

using namespace llvm;
using namespace poly;

namespace {

/// Linearly independent vectors of counter coefficients.
class Basis {
public:
  Basis(isl::ctx Ctx, unsigned Depth) : Ctx(Ctx.get()), Depth(Depth) {}

  /// Adds \p Function unless the vectors so far span it.
  bool add(const isl::aff &Function) {
    std::optional<Direction> Vector = coefficients(Function);
    if (!Vector || isComplete())
      return false;
    Vectors.push_back(*Vector);
    bool Independent =
        isl_mat_rank(matrix().get()) == static_cast<int>(Vectors.size());
    if (!Independent)
      Vectors.pop_back();
    return Independent;
  }

  bool isComplete() const { return Vectors.size() == Depth; }
  unsigned size() const { return Vectors.size(); }

  /// For each vector, the shortest step that raises it and changes no other.
  SmallVector<Direction, 4> steps() const {
    Matrix Inverse(isl_mat_right_inverse(matrix().release()), isl_mat_free);
    SmallVector<Direction, 4> Steps(Depth);
    for (auto [Column, Step] : enumerate(Steps)) {
      int64_t Divisor = 0;
      for (int Counter : seq<int>(static_cast<int>(Depth))) {
        isl::val Entry = isl::manage(isl_mat_get_element_val(
            Inverse.get(), Counter, static_cast<int>(Column)));
        Step.push_back(toInteger(Entry).value_or(0));
        Divisor = std::gcd(Divisor, Step.back());
      }
      if (change(Column, Step) < 0)
        Divisor = -Divisor;
      for (int64_t &Entry : Step)
        Entry /= Divisor ? Divisor : 1;
    }
    return Steps;
  }

  int64_t change(unsigned Vector, const Direction &Step) const {
    return std::inner_product(Step.begin(), Step.end(), Vectors[Vector].begin(),
                              int64_t(0));
  }

private:
  using Matrix = std::unique_ptr<isl_mat, decltype(&isl_mat_free)>;

  Matrix matrix() const {
    isl_mat *Result = isl_mat_alloc(Ctx, Vectors.size(), Depth);
    for (auto [Line, Vector] : enumerate(Vectors))
      for (auto [Column, Entry] : enumerate(Vector))
        Result = isl_mat_set_element_val(Result, static_cast<int>(Line),
                                         static_cast<int>(Column),
                                         isl_val_int_from_si(Ctx, Entry));
    return {Result, isl_mat_free};
  }

  isl_ctx *Ctx;
  unsigned Depth;
  SmallVector<Direction, 4> Vectors;
};

} // namespace

std::optional<int64_t> poly::constantExtent(const isl::set &Set) {
  isl::set Values = withoutDivisions(Set);
  isl::set Pairs =
      isl::map::from_domain_and_range(Values, Values).wrap().flatten();
  std::optional<int64_t> Widest = toInteger(Pairs.max_val(
      dimensionOf(Pairs.space(), 1).sub(dimensionOf(Pairs.space(), 0))));
  return Widest ? std::optional(*Widest + 1) : std::nullopt;
}

SmallVector<bool, 8> poly::resultCounters(const Statement &Stmt) {
  SmallVector<bool, 8> IsUsed(Stmt.depth());
  for (const Op &O : Stmt.Ops)
    for (const Subscript &Sub : O.Subscripts)
      for (auto [Counter, Used] : enumerate(IsUsed))
        Used |= O.K == Op::Kind::Store &&
                (Sub.Computed || involvesDimension(Sub.Affine, Counter));
  return IsUsed;
}

std::optional<unsigned> poly::onlyCounter(ArrayRef<int64_t> Step) {
  const auto *One = find(Step, 1);
  if (One == Step.end() || count_if(Step, identity()) != 1)
    return std::nullopt;
  return One - Step.begin();
}

/// A window is a counter that only shifts what is read for a result. Those of
/// images are a few points wide, and those of signals longer.
static std::optional<int64_t> windowExtent(const Statement &Stmt,
                                           ArrayRef<bool> OfResult,
                                           const Direction &Step) {
  std::optional<unsigned> Own = onlyCounter(Step);
  auto Shifts = [&](const Subscript &Sub) {
    return !Sub.Computed && involvesDimension(Sub.Affine, *Own) &&
           any_of(seq(Stmt.depth()), [&](unsigned Counter) {
             return OfResult[Counter] && involvesDimension(Sub.Affine, Counter);
           });
  };
  if (!Own || OfResult[*Own] || none_of(Stmt.Ops, [&](const Op &O) {
        return any_of(O.Subscripts, Shifts);
      }))
    return std::nullopt;
  return llvm::count(OfResult, false) > 1 ? 4 : 32;
}

std::optional<SmallVector<Axis, 3>>
poly::findAxes(const Scop &S, const Piece &P, const Rows &Candidates,
               ArrayRef<RowId> Fixed, ArrayRef<RowId> Free) {
  Basis Known(S.ctx(), P.Stmt->depth());
  for (RowId Id : Fixed)
    Known.add(Candidates[Id].at(P.Id));
  if (!Known.isComplete())
    for (const isl::aff &Equality : equalities(P.Instances))
      Known.add(Equality);

  unsigned FirstAxis = Known.size();
  SmallVector<Axis, 3> Axes;
  for (RowId Id : Free) {
    auto Coordinate = Candidates[Id].find(P.Id);
    if (Coordinate != Candidates[Id].end() && Known.add(Coordinate->second))
      Axes.push_back({Id});
  }
  if (!Known.isComplete())
    return std::nullopt;
  if (Axes.empty())
    return Axes;

  SmallVector<Direction, 4> Steps = Known.steps();
  SmallVector<bool, 8> OfResult = resultCounters(*P.Stmt);
  for (auto [Place, A] : enumerate(Axes)) {
    A.Step = Steps[FirstAxis + Place];
    A.Scale = std::max<int64_t>(1, Known.change(FirstAxis + Place, A.Step));
    A.Window = windowExtent(*P.Stmt, OfResult, A.Step);
    A.Extent =
        constantExtent(P.Instances.apply(Candidates[A.Row].at(P.Id).as_map()));
    A.IsDisplaced = involvesParameters(Candidates[A.Row].at(P.Id));
    A.Motions = motionAlong(S, *P.Stmt, A.Step);
  }
  return Axes;
}
