//===- Ownership.cpp - The result that an instance works on ---------------===//

#include "poly/Transform/Ownership.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Axes.h"

using namespace llvm;
using namespace poly;

std::optional<Ownership> Ownership::of(const Statement &Stmt,
                                       ArrayRef<isl::aff> Coordinates) {
  Ownership Result;
  Result.Stmt = &Stmt;
  for (const isl::aff &Coordinate : Coordinates) {
    auto Slopes = coefficients(Coordinate);
    auto Counter = Slopes ? onlyCounter(*Slopes) : std::nullopt;
    std::optional<int64_t> Shift = toInteger(Coordinate.constant_val());
    if (!Counter || !Shift || !Result.isInner(*Counter) ||
        involvesParameters(Coordinate))
      return std::nullopt;
    Result.Counters.push_back(*Counter);
    Result.Shifts.push_back(*Shift);
  }
  return Result;
}

Direction Ownership::step(unsigned Dimension) const {
  return unitStep(*Stmt, Counters[Dimension]);
}

isl::aff Ownership::coordinate(unsigned Dimension) const {
  return dimensionOf(Stmt->Domain.space(), Counters[Dimension])
      .add_constant(Shifts[Dimension]);
}

static isl::multi_aff zeroFunction(const isl::space &From,
                                   const isl::space &To) {
  return isl::manage(isl_multi_aff_zero(isl_space_map_from_domain_and_range(
      isl_space_align_params(From.copy(), To.copy()),
      isl_space_align_params(To.copy(), From.copy()))));
}

isl::multi_aff Ownership::point() const {
  isl::multi_aff Result =
      zeroFunction(Stmt->Domain.space(), loopSpace(Stmt->Domain.ctx(), size()));
  for (unsigned Dimension : seq(size()))
    Result = Result.set_at(Dimension, coordinate(Dimension));
  return Result;
}

isl::multi_aff Ownership::instance() const {
  isl::multi_aff Result =
      zeroFunction(loopSpace(Stmt->Domain.ctx(), size()), Stmt->Domain.space());
  for (auto [Dimension, Counter, Shift] : enumerate(Counters, Shifts))
    Result = Result.set_at(
        Counter,
        dimensionOf(Result.space().domain(), Dimension).add_constant(-Shift));
  return Result;
}

unsigned poly::sharedLoops(const Statement &First, const Statement &Second) {
  unsigned Shared = 0;
  while (Shared < std::min(First.depth(), Second.depth()) &&
         First.Position[Shared] == Second.Position[Shared])
    ++Shared;
  return Shared;
}

bool Ownership::agreesWith(const Ownership &Other) const {
  unsigned Shared = sharedLoops(*Stmt, *Other.Stmt);
  return all_of(seq(size()), [&](unsigned D) {
    return std::min(Counters[D], Other.Counters[D]) >= Shared ||
           (Counters[D] == Other.Counters[D] && Shifts[D] == Other.Shifts[D]);
  });
}
