//===- Colours.cpp - One form for red-black sweeps ------------------------===//
//
//   for (t ...)                            for (t ...) {
//     for (c = 0; c < 2; c++)                for (i, j ...)
//       for (i ...)                            if ((i + j) % 2 == 1) f(i, j);
//         for (j = 1 + (i + c) % 2;    =>    for (i, j ...)
//              j < n; j += 2)                  if ((i + j) % 2 == 0) f(i, j);
//           f(i, j);                       }
//
// Each colour then has fronts of its own, and subscripts without divisions.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Colours.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/GridSweep.h"

using namespace llvm;
using namespace poly;

/// The colours of a nine-point stencil.
static constexpr int64_t MaxStages = 4;
static constexpr unsigned StageAt = 1;

/// Whether every step writes the same grid, from other elements of it.
static bool sweepsInPlace(const Statement &Stmt) {
  const Op &Store = Stmt.Ops.back();
  return Store.K == Op::Kind::Store &&
         none_of(Store.Subscripts,
                 [](const Subscript &Sub) {
                   return Sub.Computed || involvesDimension(Sub.Affine, 0);
                 }) &&
         any_of(Stmt.Ops, [&](const Op &O) {
           auto Offsets =
               O.K == Op::Kind::Load ? offsetBetween(Store, O) : std::nullopt;
           return Offsets && any_of(*Offsets, identity());
         });
}

/// A scalar's array and the order of errno are tied to the source's counters.
static bool hasFreeCounters(const Scop &S, const Statement &Stmt) {
  return !Stmt.setsErrno() && none_of(Stmt.Ops, [&](const Op &O) {
    return O.isAccess() && S.Arrays[O.Array].Kind == Array::Storage::Local;
  });
}

/// The values of the loop around \p Body, if it is to be unrolled.
static std::optional<std::pair<int64_t, int64_t>>
stagesOf(const Scop &S, ArrayRef<Statement> Body) {
  if (none_of(Body, [](const Statement &Stmt) {
        return sweepsInPlace(Stmt) &&
               Stmt.Ops.back().Subscripts.size() + 2 == Stmt.depth();
      }))
    return std::nullopt;
  int64_t First = INT64_MAX, Last = INT64_MIN;
  for (const Statement &Stmt : Body) {
    if (!hasFreeCounters(S, Stmt))
      return std::nullopt;
    auto Least = toInteger(Stmt.Domain.dim_min_val(StageAt));
    auto Greatest = toInteger(Stmt.Domain.dim_max_val(StageAt));
    if (!Least || !Greatest)
      return std::nullopt;
    First = std::min(First, *Least);
    Last = std::max(Last, *Greatest);
  }
  return Last - First < MaxStages ? std::optional(std::pair(First, Last))
                                  : std::nullopt;
}

static Statement atStage(Statement Stmt, int64_t Stage) {
  isl::id Name = namedId(Stmt.Domain.ctx(), Stmt.name() + "_" + Twine(Stage));
  isl::space Space = loopSpace(Name.ctx(), Stmt.depth() - 1);
  isl::pw_multi_aff Counters = isl::pw_aff(dimensionOf(Space, 0));
  Counters = Counters.flat_range_product(isl::pw_aff(constantOn(Space, Stage)));
  for (unsigned Inner : seq(StageAt, Stmt.depth() - 1))
    Counters =
        Counters.flat_range_product(isl::pw_aff(dimensionOf(Space, Inner)));
  Counters = Counters.set_range_tuple(Stmt.Domain.get_tuple_id());
  Stmt.Domain = Stmt.Domain.preimage(Counters).coalesce().set_tuple_id(Name);
  forEachFunction(Stmt, [&](isl::pw_aff &F) {
    F = simplifiedOn(withDomainName(F.pullback(Counters), Name), Stmt.Domain);
  });
  Stmt.Position.erase(Stmt.Position.begin() + StageAt);
  return Stmt;
}

static void unrollStages(Scop &S) {
  std::vector<Statement> Result;
  // By how many places the unrolled loops push later ones in each time loop.
  std::map<unsigned, unsigned> Shifts;
  for (ArrayRef<Statement> Left = S.Statements; !Left.empty();) {
    const Statement &First = Left.front();
    ArrayRef<Statement> Body = Left.take_while([&](const Statement &Stmt) {
      return ArrayRef(Stmt.Position).take_front(2) ==
             ArrayRef(First.Position).take_front(2);
    });
    Left = Left.drop_front(Body.size());
    unsigned &Shift = Shifts[First.Position[0]];
    auto Stages = First.depth() > StageAt ? stagesOf(S, Body) : std::nullopt;
    if (!Stages) {
      for (const Statement &Stmt : Body)
        if (Result.emplace_back(Stmt).depth())
          Result.back().Position[StageAt] += Shift;
      continue;
    }
    for (int64_t Stage : seq_inclusive(Stages->first, Stages->second)) {
      for (const Statement &Stmt : Body)
        if (Statement Pass = atStage(Stmt, Stage);
            !holds(Pass.Domain.is_empty()))
          Result.emplace_back(Pass).Position[StageAt] +=
              First.Position[StageAt] + Shift;
      Shift += Body.back().Position[StageAt + 1] + 1;
    }
  }
  S.Statements = std::move(Result);
}

/// \p Points as one colour of a box, if it is that. isl would keep the halves
/// and remainders that the source's bounds led to.
static isl::set simplified(const Scop &S, const isl::set &Points) {
  isl::set Known = Points.intersect_params(S.Context);
  isl::pw_aff Sum = constantOn(Points.space(), 0);
  for (unsigned Counter : seq(1U, count(Points.tuple_dim())))
    Sum = Sum.add(dimensionOf(Points.space(), Counter));
  if (!holds(Known.is_subset(whereZero(Sum.mod(2)))))
    Sum = Sum.add_constant(1);
  isl::set Simple = whereZero(Sum.mod(2));
  for (unsigned Counter : seq(count(Points.tuple_dim()))) {
    isl::aff Value = dimensionOf(Points.space(), Counter);
    for (const isl::aff &Loose : inequalities(
             withoutDivisions(Known.apply(Value.as_map())).simple_hull())) {
      isl::aff Bound = compose(Loose, Value);
      if (!involvesDimension(Bound, Counter))
        continue;
      if (std::optional<int64_t> Slack = lowestValue(Bound, Known))
        Simple =
            Simple.intersect(whereNonNegative(Bound.add_constant(-*Slack)));
    }
  }
  return holds(Simple.intersect_params(S.Context).is_equal(Known)) ? Simple
                                                                   : Points;
}

/// Makes the column of the store the innermost counter of \p Stmt, if that
/// moves by two columns from a start that changes with the row.
static void countColumns(const Scop &S, Statement &Stmt) {
  unsigned Inner = Stmt.depth() - 1;
  isl::pw_aff Column = Stmt.Ops.back().Subscripts.back().Affine;
  isl::aff Counter = dimensionOf(Stmt.Domain.space(), Inner);
  isl::pw_aff Start = Column.sub(Counter.scale(2));
  std::optional<isl::aff> Plain = onlyPiece(Column);
  if ((Plain && coefficients(*Plain)) || !involvesDimension(Column, Inner) ||
      !holds(withCounter(Start, Inner, isl::pw_aff(Counter.add_constant(1)))
                 .ne_set(Start)
                 .is_empty()))
    return;

  Statement New = Stmt;
  bool Follows = true;
  forEachFunction(New, [&](isl::pw_aff &F) {
    if (!involvesDimension(F, Inner)) {
      std::optional<isl::aff> Same = onlyPiece(F);
      Follows &= Same.has_value();
      F = Same.value_or(Counter);
      return;
    }
    std::optional<int64_t> Least = lowestValue(F.sub(Column), Stmt.Domain);
    Follows &= Least && lowestValue(Column.sub(F), Stmt.Domain) == -*Least;
    F = Counter.add_constant(Least.value_or(0));
  });
  isl::pw_multi_aff ToColumns = isl::manage(isl_pw_multi_aff_set_pw_aff(
      isl::pw_multi_aff(Stmt.Domain.space().identity_multi_aff_on_domain())
          .release(),
      Inner, Column.copy()));
  if (Follows) {
    New.Domain =
        simplified(S, Stmt.Domain.apply(ToColumns.as_map()).coalesce());
    Stmt = std::move(New);
  }
}

void poly::separateColours(Scop &S) {
  if (!S.Segments.empty())
    return;
  unrollStages(S);
  for (Statement &Stmt : S.Statements) {
    auto SharesRow = [&](const Statement &Other) {
      return &Other != &Stmt &&
             ArrayRef(Other.Position).take_front(Stmt.depth()) ==
                 ArrayRef(Stmt.Position).drop_back();
    };
    if (Stmt.depth() > 2 && sweepsInPlace(Stmt) && hasFreeCounters(S, Stmt) &&
        none_of(S.Statements, SharesRow))
      countColumns(S, Stmt);
  }
}
