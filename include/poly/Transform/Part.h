//===- Part.h - What is left to plan inside some loops ----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PART_H
#define POLY_TRANSFORM_PART_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Axes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallSet.h"

namespace poly {

/// What all parts of one candidate share.
struct Setting {
  const Scop &S;
  const Machine &M;
  const Options &Opts;
  const Rows &Candidates;
  /// What the cost model takes for an extent that is known only at run time.
  double NominalExtent;
};

/// A piece before the enclosing loops narrow it.
struct Member : Piece {
  llvm::SmallVector<Axis, 3> Axes;
  /// An enclosing register tile has taken its bulk, and this is the rest.
  bool IsServed = false;

  const Axis *axis(RowId Id) const;
};

/// Statements, the loops around them, and the dependences that those loops
/// have not carried. A tile loop is taken to carry none, so every question
/// here is about sets without divisions.
class Part {
public:
  Part(const Setting &Env, llvm::ArrayRef<StatementId> Group,
       const Dependences &Deps);

  const Setting &env() const { return *Env; }
  llvm::ArrayRef<Member> members() const { return Members; }
  const Dependences &dependences() const { return Live; }
  /// False if the rows do not span some statement.
  bool isValid() const { return Valid; }
  /// The member with the most instances.
  const Member &lead() const;

  const isl::aff &coordinate(RowId Id, StatementId Stmt) const {
    return Env->Candidates[Id].at(Stmt);
  }
  const llvm::MapVector<RowId, Box> &boxes() const { return Boxes; }
  /// The size of the innermost enclosing tile on the row, if there is one.
  std::optional<int64_t> tileSize(RowId Id) const;
  /// { Source[i] -> Sink[j] } of \p D where the row has one value at both ends.
  isl::map level(const Dependence &D, RowId Id) const;

  /// Whether a loop over the row may come next: all members have it, and no
  /// dependence runs backwards along it.
  bool allows(RowId Id) const;
  /// Whether such a loop would carry no dependence.
  bool isParallel(RowId Id) const;
  /// The dependences of \p M on itself that \p Id carries as innermost loop.
  Dependences carriedInnermost(const Member &M, RowId Id) const;

  /// The instances within the enclosing loops, less those over \p Ignored.
  isl::set narrowed(const Piece &P, llvm::ArrayRef<RowId> Ignored = {}) const;
  std::vector<Piece> pieces() const;
  /// { [x] }: the row's values within the enclosing loops, or a few more.
  isl::set values(RowId Id) const;
  /// The nominal number of steps along \p A, and of instances of \p M.
  double steps(const Axis &A) const;
  double instances(const Member &M) const;

  /// The part inside one more loop.
  Part inside(RowId Id, const Box &Tile) const;
  /// The part without its tile on the row, once \p Served has had its kernel.
  Part rest(RowId Id, StatementId Served) const;
  /// How many members are served, which is how many blocks enclose them.
  unsigned served() const;
  /// Pretends that there is a tile on the row, to estimate its data.
  void resize(RowId Id, int64_t Size) { Boxes[Id].Size = Size; }
  /// The part with only the given members.
  Part select(llvm::ArrayRef<unsigned> Chosen) const;
  /// The part with each member's instances cut down.
  Part restrict(llvm::function_ref<isl::set(const Member &)> Keep) const;

  /// Local arrays that have no buffer yet.
  llvm::SmallVector<ArrayId, 2> unplaced() const;
  /// Gives each access to \p Local the subscripts that \p Place computes.
  void
  place(ArrayId Local,
        llvm::function_ref<llvm::SmallVector<Subscript, 3>(StatementId)> Place);

private:
  enum class Order : uint8_t { Level, Forward, Illegal };

  Order order(RowId Id) const;
  llvm::SmallVector<RowId> tiledRows() const;
  void refreshAxes();

  const Setting *Env;
  std::vector<Member> Members;
  Dependences Live;
  llvm::MapVector<RowId, Box> Boxes;
  llvm::SmallSet<ArrayId, 4> Placed;
  bool Valid = true;
  mutable llvm::SmallDenseMap<RowId, Order> Orders;
};

/// The outermost row that carries a dependence. Those before it carry none,
/// so a legal schedule allows it next.
std::optional<RowId> firstCarrier(const Part &P);

} // namespace poly

#endif
