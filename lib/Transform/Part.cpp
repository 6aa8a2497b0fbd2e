//===- Part.cpp - What is left to plan inside some loops ------------------===//

#include "poly/Transform/Part.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

const Axis *Member::axis(RowId Id) const {
  const auto *Found = find_if(Axes, [&](const Axis &A) { return A.Row == Id; });
  return Found == Axes.end() ? nullptr : Found;
}

Part::Part(const Setting &Env, ArrayRef<StatementId> Group,
           const Dependences &Deps)
    : Env(&Env) {
  for (StatementId Id : Group) {
    const Statement &Stmt = Env.S.Statements[Id];
    Members.push_back({{Id, std::make_shared<Statement>(Stmt), Stmt.Domain}});
  }
  for (const Dependence &D : Deps)
    if (is_contained(Group, D.Source.Stmt) && is_contained(Group, D.Sink.Stmt))
      Live.push_back(D);
  refreshAxes();
}

SmallVector<RowId> Part::tiledRows() const {
  SmallVector<RowId> Tiled;
  for (const auto &[Id, Tile] : Boxes)
    if (Tile.Size != 1)
      Tiled.push_back(Id);
  return Tiled;
}

void Part::refreshAxes() {
  SmallVector<RowId> Fixed, Free;
  for (RowId Id : seq<RowId>(Env->Candidates.size()))
    (tileSize(Id) == 1 ? Fixed : Free).push_back(Id);

  SmallVector<ArrayId, 2> Unplaced = unplaced();
  for (Member &M : Members) {
    Piece Current{M.Id, M.Stmt, narrowed(M, tiledRows())};
    auto Axes = findAxes(Env->S, Current, Env->Candidates, Fixed, Free);
    Valid &= Axes.has_value();
    M.Axes = Axes.value_or(SmallVector<Axis, 3>());
    // A buffer will be laid out to suit its kernel.
    for (Axis &A : M.Axes)
      for (auto [O, Moves] : zip(M.Stmt->Ops, A.Motions))
        if (Moves.Path == Motion::Walk::Strided &&
            is_contained(Unplaced, O.Array))
          Moves.Path = Motion::Walk::Forward;
  }
}

const Member &Part::lead() const {
  auto Weight = [&](const Member &M) {
    return std::pair(instances(M) / (M.IsServed ? 2 : 1), M.Stmt->Ops.size());
  };
  return *max_element(Members, [&](const Member &A, const Member &B) {
    return Weight(A) < Weight(B);
  });
}

std::optional<int64_t> Part::tileSize(RowId Id) const {
  const auto *Found = Boxes.find(Id);
  return Found == Boxes.end() ? std::nullopt
                              : std::optional(Found->second.Size);
}

isl::map Part::level(const Dependence &D, RowId Id) const {
  isl::map Source = coordinate(Id, D.Source.Stmt).as_map();
  isl::map Sink = coordinate(Id, D.Sink.Stmt).as_map();
  return D.Pairs.intersect(Source.apply_range(Sink.reverse()));
}

Part::Order Part::order(RowId Id) const {
  auto [Known, IsNew] = Orders.try_emplace(Id, Order::Illegal);
  const Row &Coordinate = Env->Candidates[Id];
  if (!IsNew || !all_of(Members, [&](const Member &M) {
        return Coordinate.contains(M.Id);
      }))
    return Known->second;

  Order Result = Order::Level;
  for (const Dependence &D : Live) {
    isl::map Source = Coordinate.at(D.Source.Stmt).as_map();
    isl::map Sink = Coordinate.at(D.Sink.Stmt).as_map();
    if (!holds(D.Pairs.is_disjoint(
            isl::manage(isl_map_lex_gt_map(Source.copy(), Sink.copy())))))
      return Order::Illegal;
    if (Result == Order::Level &&
        !holds(D.Pairs.is_disjoint(
            isl::manage(isl_map_lex_lt_map(Source.copy(), Sink.copy())))))
      Result = Order::Forward;
  }
  return Known->second = Result;
}

bool Part::allows(RowId Id) const { return order(Id) != Order::Illegal; }

bool Part::isParallel(RowId Id) const { return order(Id) == Order::Level; }

Dependences Part::carriedInnermost(const Member &M, RowId Id) const {
  Dependences Carried;
  for (Dependence D : Live) {
    if (D.Source.Stmt != M.Id || D.Sink.Stmt != M.Id)
      continue;
    for (const Axis &Other : M.Axes)
      if (Other.Row != Id)
        D.Pairs = level(D, Other.Row);
    if (!holds(D.Pairs.is_empty()))
      Carried.push_back(std::move(D));
  }
  return Carried;
}

isl::set Part::narrowed(const Piece &P, ArrayRef<RowId> Ignored) const {
  isl::set Result = P.Instances;
  for (const auto &[Id, Tile] : Boxes)
    if (!is_contained(Ignored, Id))
      Result = Result.intersect(withinBox(coordinate(Id, P.Id), Tile));
  return Result;
}

std::vector<Piece> Part::pieces() const {
  std::vector<Piece> Result;
  Result.reserve(Members.size());
  for (const Member &M : Members)
    Result.push_back({M.Id, M.Stmt, narrowed(M)});
  return Result;
}

isl::set Part::values(RowId Id) const {
  isl::space Line = isl::space(Env->S.ctx(), 0, 1);
  isl::set Result = isl::set::empty(Line);
  for (const Member &M : Members)
    if (Env->Candidates[Id].contains(M.Id))
      Result = Result.unite(withoutDivisions(
          narrowed(M, Id).apply(coordinate(Id, M.Id).as_map())));
  Result = withoutDivisions(Result.coalesce());
  if (const auto *Tile = Boxes.find(Id); Tile != Boxes.end())
    Result = Result.intersect(withinBox(dimensionOf(Line, 0), Tile->second));
  return Result;
}

double Part::steps(const Axis &A) const {
  double Span = A.Extent   ? std::min(double(*A.Extent), 1e6)
                : A.Window ? double(*A.Window)
                           : Env->NominalExtent;
  if (std::optional<int64_t> Size = tileSize(A.Row))
    Span = std::min(Span, double(*Size));
  return std::max(1.0, Span / double(A.Scale));
}

double Part::instances(const Member &M) const {
  double Product = 1;
  for (const Axis &A : M.Axes)
    Product *= steps(A);
  return Product;
}

Part Part::inside(RowId Id, const Box &Tile) const {
  Part Inner = *this;
  // A loop's tiles lie within the enclosing tile, which they so replace.
  Inner.Boxes[Id] = Tile;
  if (Tile.Size != 1)
    return Inner;
  if (!isParallel(Id)) {
    for (Dependence &D : Inner.Live)
      D.Pairs = level(D, Id);
    erase_if(Inner.Live,
             [](const Dependence &D) { return holds(D.Pairs.is_empty()); });
    Inner.Orders.clear();
  }
  Inner.refreshAxes();
  return Inner;
}

Part Part::rest(RowId Id, StatementId Served) const {
  Part Rest = *this;
  Rest.Boxes.erase(Id);
  for (Member &M : Rest.Members)
    M.IsServed |= M.Id == Served;
  return Rest;
}

unsigned Part::served() const {
  return count_if(Members, std::mem_fn(&Member::IsServed));
}

Part Part::select(ArrayRef<unsigned> Chosen) const {
  Part Result(*Env, {}, {});
  Result.Boxes = Boxes;
  Result.Placed = Placed;
  Result.Valid = Valid;
  SmallDenseSet<StatementId> Kept;
  for (unsigned Place : Chosen) {
    Result.Members.push_back(Members[Place]);
    Kept.insert(Members[Place].Id);
  }
  for (const Dependence &D : Live)
    if (Kept.contains(D.Source.Stmt) && Kept.contains(D.Sink.Stmt))
      Result.Live.push_back(D);
  return Result;
}

Part Part::restrict(function_ref<isl::set(const Member &)> Keep) const {
  Part Result = *this;
  for (Member &M : Result.Members) {
    isl::set Kept = Keep(M).intersect(narrowed(M, tiledRows()));
    M.Instances = Kept;
    for (Dependence &D : Result.Live) {
      if (D.Source.Stmt == M.Id)
        D.Pairs = D.Pairs.intersect_domain(Kept);
      if (D.Sink.Stmt == M.Id)
        D.Pairs = D.Pairs.intersect_range(Kept);
    }
  }
  erase_if(Result.Live,
           [](const Dependence &D) { return holds(D.Pairs.is_empty()); });
  erase_if(Result.Members,
           [](const Member &M) { return holds(M.Instances.is_empty()); });
  Result.Orders.clear();
  Result.refreshAxes();
  return Result;
}

SmallVector<ArrayId, 2> Part::unplaced() const {
  SmallVector<ArrayId, 2> Result;
  for (const Member &M : Members)
    for (const Op &O : M.Stmt->Ops)
      if (O.isAccess() && Env->S.Arrays[O.Array].Rank &&
          Env->S.Arrays[O.Array].Kind == Array::Storage::Local &&
          !Placed.contains(O.Array) && !is_contained(Result, O.Array))
        Result.push_back(O.Array);
  return Result;
}

void Part::place(ArrayId Local,
                 function_ref<SmallVector<Subscript, 3>(StatementId)> Place) {
  for (Member &M : Members) {
    auto Rewritten = std::make_shared<Statement>(*M.Stmt);
    for (Op &O : Rewritten->Ops)
      if (O.isAccess() && O.Array == Local)
        O.Subscripts = Place(M.Id);
    M.Stmt = std::move(Rewritten);
  }
  Placed.insert(Local);
  refreshAxes();
}

std::optional<RowId> poly::firstCarrier(const Part &P) {
  for (RowId Id : seq<RowId>(P.env().Candidates.size()))
    if (P.allows(Id) && !P.isParallel(Id))
      return Id;
  return std::nullopt;
}
