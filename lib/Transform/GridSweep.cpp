//===- GridSweep.cpp - A statement as a box on the grid -------------------===//
//
// A colour of a red-black sweep becomes a whole box, which has plain vectors:
//
//   for (j = 1 + i % 2; j < n; j += 2)     for (j = 1; j < n; j++)
//     u[i][j] = f(i, j);               =>    u[i][j] = (i + j) % 2 ? f(i, j)
//                                                                  : u[i][j];
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/GridSweep.h"
#include "poly/Support/IslLoops.h"

using namespace llvm;
using namespace poly;

Direction poly::alongRows(const Stencil &Grid) {
  Direction Step(1 + Grid.Rank);
  Step.back() = 1;
  return Step;
}

void poly::forEachFunction(Statement &Stmt,
                           function_ref<void(isl::pw_aff &)> Visit) {
  for (Op &O : Stmt.Ops) {
    if (O.K == Op::Kind::Affine)
      Visit(O.Affine);
    for (Subscript &Sub : O.Subscripts)
      if (!Sub.Computed)
        Visit(Sub.Affine);
  }
}

bool poly::readsBothSides(const Statement &Stmt, const Op &Access) {
  auto IsReadAt = [&](int64_t Side) {
    return any_of(Stmt.Ops, [&](const Op &Other) {
      auto Offsets = Other.K == Op::Kind::Load && isExact(Other)
                         ? offsetBetween(Access, Other)
                         : std::nullopt;
      return Offsets && !Offsets->empty() && Offsets->back() == Side &&
             count_if(*Offsets, identity()) == 1;
    });
  };
  return IsReadAt(-1) && IsReadAt(1);
}

/// { x -> [step, Other(x)] }
static isl::pw_multi_aff withStep(const isl::pw_aff &Other) {
  return isl::pw_multi_aff(isl::pw_aff(dimensionOf(Other.domain_space(), 0)))
      .flat_range_product(Other);
}

SmallVector<isl::set, 3> poly::spansOf(const Scop &S, const Stencil &Grid,
                                       StatementId Id,
                                       const isl::set &Instances) {
  SmallVector<isl::set, 3> Spans;
  for (const GridAxis &A : Grid.Axes)
    Spans.push_back(
        withoutDivisions(Instances.intersect_params(S.Context).apply(
                             withStep(A.ahead(Id)).as_map()))
            .unshifted_simple_hull());
  return Spans;
}

/// Whether \p Lattice holds every other point of each row.
static bool isColour(const isl::set &Lattice) {
  isl::multi_aff Next = Lattice.space().identity_multi_aff_on_domain();
  int Last = static_cast<int>(count(Lattice.tuple_dim())) - 1;
  return holds(
      Lattice.preimage(Next.set_at(Last, Next.at(Last).add_constant(1)))
          .is_equal(Lattice.complement()));
}

/// Whether the stencil certainly makes such an access to all that \p Access of
/// \p Box touches.
static bool isMadeAnyway(const Scop &S, const Stencil &Grid,
                         const Statement &Box, const Op &Access) {
  isl::set Left = accessRelation(S, Box, Access).range();
  for (StatementId Id : Grid.Group)
    for (const Op &O : S.Statements[Id].Ops)
      if (O.K == Access.K && isExact(O) && O.Array == Access.Array &&
          O.Ty == Access.Ty) {
        Left = Left.subtract(accessRelation(S, S.Statements[Id], O).range());
        if (holds(Left.is_empty()))
          return true;
      }
  return false;
}

/// Whether it goes unnoticed that the other colour is computed and stored back.
/// A tile reads the elements beside those that it writes, so no other thread
/// can be writing them.
static bool mayFillBox(const Scop &S, const Stencil &Grid,
                       const Statement &Box) {
  return all_of(Box.Ops, [&](const Op &O) {
    if (!O.isAccess())
      return !Instruction::isIntDivRem(O.Opcode);
    return isExact(O) && (O.K == Op::Kind::Load || readsBothSides(Box, O)) &&
           isMadeAnyway(S, Grid, Box, O);
  });
}

static OpId keepOtherColour(Statement &Box, const isl::set &Lattice) {
  std::vector<Op> Stores;
  while (Box.Ops.back().K == Op::Kind::Store) {
    Stores.insert(Stores.begin(), Box.Ops.back());
    Box.Ops.pop_back();
  }
  auto Add = [&](Op New) -> OpId {
    Box.Ops.push_back(std::move(New));
    return Box.Ops.size() - 1;
  };
  OpId Colour = Add({.K = Op::Kind::Affine,
                     .Ty = Type::getInt1Ty(Stores.front().Ty->getContext()),
                     .Affine = indicator(Lattice)});
  for (Op &Store : Stores) {
    Op Load = Store;
    Load.K = Op::Kind::Load;
    Load.Operands.clear();
    Store.Operands = {Add({.K = Op::Kind::Compute,
                           .Ty = Store.Ty,
                           .Operands = {Colour, Store.Operands[0], Add(Load)},
                           .Opcode = Instruction::Select})};
  }
  append_range(Box.Ops, Stores);
  return Colour;
}

static bool walksRows(const Scop &S, const Stencil &Grid,
                      const Statement &Box) {
  return all_of(
      zip(Box.Ops, motionAlong(S, Box, alongRows(Grid))), [](const auto &Each) {
        const auto &[O, Moves] = Each;
        return Moves.isContiguous() ||
               (O.K != Op::Kind::Store &&
                (Moves.Path == Motion::Walk::Still ||
                 any_of(O.Subscripts, std::mem_fn(&Subscript::Computed))));
      });
}

std::optional<GridSweep> poly::asGridSweep(const Scop &S, const Stencil &Grid,
                                           StatementId Id,
                                           const Statement &Stmt) {
  if (Stmt.depth() != 1 + Grid.Rank || Stmt.setsErrno())
    return std::nullopt;
  GridSweep Result{Id, Stmt, spansOf(S, Grid, Id, Stmt.Domain)};
  Statement &Box = Result.Stmt;
  isl::pw_multi_aff Ahead = isl::pw_aff(dimensionOf(Stmt.Domain.space(), 0));
  isl::space Space = loopSpace(S.ctx(), Stmt.depth());
  Box.Domain = isl::set::universe(Space);
  for (auto [A, Span] : zip(Grid.Axes, Result.Spans)) {
    Ahead = Ahead.flat_range_product(A.ahead(Id));
    Box.Domain = Box.Domain.intersect(
        Span.preimage(withStep(dimensionOf(Space, 1 + A.Dimension))));
  }
  isl::set Instances = Stmt.Domain.intersect_params(S.Context);
  isl::map ToBox = Ahead.as_map();
  if (!holds(ToBox.is_injective()) ||
      !holds(Box.Domain.is_subset(ToBox.range())))
    return std::nullopt;
  isl::set Points = Instances.apply(ToBox);

  isl::pw_multi_aff Back = ToBox.reverse().as_pw_multi_aff();
  forEachFunction(Box, [&](isl::pw_aff &F) { F = F.pullback(Back); });
  if (!holds(Box.Domain.intersect_params(S.Context).is_subset(Points))) {
    isl::set Lattice = Points.affine_hull();
    if (!isColour(Lattice) ||
        !holds(
            Box.Domain.intersect(Lattice).intersect_params(S.Context).is_subset(
                Points)))
      return std::nullopt;
    if (!mayFillBox(S, Grid, Box))
      return std::nullopt;
    Result.Colour = keepOtherColour(Box, Lattice);
  }
  if (!walksRows(S, Grid, Box))
    return std::nullopt;
  return Result;
}
