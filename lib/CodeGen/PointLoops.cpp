//===- PointLoops.cpp - Plain loops from isl's AST generator --------------===//

#include "poly/CodeGen/PointLoops.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

/// Splitting can put one statement in several leaves, so each leaf is a
/// statement of its own to isl.
class Generator {
public:
  explicit Generator(const Scop &S) : S(S) {}

  Code run(const Nest &N);

private:
  isl::schedule toSchedule(const Nest &N);
  isl::schedule addBand(const isl::schedule &Inner, const Row &Coordinate,
                        unsigned FirstLeaf);
  Code convert(const isl::ast_node &Node, bool InVectorLoop);
  Code convertFor(const isl::ast_node_for &Node, bool InVectorLoop);
  const Nest &leafOf(const isl::ast_node &User) const;
  Run convertUser(const isl::ast_node &User) const;
  isl::id leafId(unsigned Leaf) const { return namedId(S.ctx(), Twine(Leaf)); }

  const Scop &S;
  std::vector<const Nest *> Leaves;
  /// The enclosing loops that isl is to generate.
  SmallVector<const Loop *> Generated;
  unsigned MaxDepth = 0;
};

} // namespace

std::string loopir::counterName(unsigned Counter) {
  return "_c" + std::to_string(Counter);
}

Body loopir::lowerBody(std::shared_ptr<const Statement> Stmt) {
  SmallVector<std::string> Names;
  for (unsigned Counter : seq(Stmt->depth()))
    Names.push_back(counterName(Counter));
  auto Lower = [&](const isl::pw_aff &Function) {
    return toExpression(bindDimensions(Function, Names));
  };

  Body Result{std::move(Stmt)};
  for (const Op &O : Result.Stmt->Ops) {
    Exprs &Indices = Result.Indices.emplace_back();
    if (O.K == Op::Kind::Affine)
      Indices.push_back(Lower(O.Affine));
    for (const Subscript &Sub : O.Subscripts)
      Indices.push_back(Sub.Computed ? Expr() : Lower(Sub.Affine));
  }
  return Result;
}

bool loopir::hasOnlyPointLoops(const Nest &N) {
  return !N.contains([](const Nest &Inner) {
    const auto *L = Inner.as<Loop>();
    return (L && (L->Tile.Size > 1 || L->Coordinate.empty())) ||
           Inner.as<Team>() || Inner.as<Core>() || Inner.as<SourceLoop>() ||
           Inner.isBlocked();
  });
}

isl::schedule Generator::addBand(const isl::schedule &Inner,
                                 const Row &Coordinate, unsigned FirstLeaf) {
  isl::union_pw_aff Band = isl::union_pw_aff::empty(isl::space::unit(S.ctx()));
  for (unsigned Leaf : seq<unsigned>(FirstLeaf, Leaves.size()))
    Band = Band.union_add(Coordinate.at(Leaves[Leaf]->Pieces.front().Id)
                              .set_tuple_id(isl::dim::in, leafId(Leaf)));
  return Inner.insert_partial_schedule(isl::multi_union_pw_aff(Band));
}

isl::schedule Generator::toSchedule(const Nest &N) {
  unsigned FirstLeaf = Leaves.size();
  if (N.as<Instance>() || N.as<VectorLoop>()) {
    Leaves.push_back(&N);
    isl::set Instances = N.Pieces.front().Instances;
    for (const Loop *L : Generated) {
      Instances = forgetParameter(Instances, L->Tile.First);
      if (L->Within)
        Instances = Instances.intersect(
            withinBox(L->Coordinate.at(N.Pieces.front().Id), *L->Within));
    }
    MaxDepth = std::max<unsigned>(MaxDepth, Generated.size() + 1 +
                                                N.Pieces.front().Stmt->depth());
    isl::schedule Leaf =
        isl::schedule::from_domain(Instances.set_tuple_id(leafId(FirstLeaf)));
    if (const auto *V = N.as<VectorLoop>())
      return addBand(Leaf, V->Coordinate, FirstLeaf)
          .root()
          .child(0)
          .insert_mark(namedId(S.ctx(), "vector"))
          .schedule();
    return Leaf;
  }

  const auto *L = N.as<Loop>();
  if (L)
    Generated.push_back(L);
  isl::schedule Inner =
      isl::schedule::from_domain(isl::union_set::empty(S.ctx()));
  for (auto [Place, Child] : enumerate(N.Children))
    Inner = Place ? Inner.sequence(toSchedule(Child)) : toSchedule(Child);
  if (!L)
    return Inner;
  Generated.pop_back();
  return addBand(Inner, L->Coordinate, FirstLeaf);
}

const Nest &Generator::leafOf(const isl::ast_node &User) const {
  isl::ast_expr Call = User.as<isl::ast_node_user>().expr();
  return *Leaves[std::stoi(Call.op_arg(0).id().name())];
}

Run Generator::convertUser(const isl::ast_node &User) const {
  Run Result{lowerBody(leafOf(User).Pieces.front().Stmt)};
  isl::ast_expr Call = User.as<isl::ast_node_user>().expr();
  for (int Counter : seq(static_cast<int>(Result.What.Stmt->depth())))
    Result.Counters.push_back(Call.op_arg(Counter + 1));
  return Result;
}

static isl_ast_node_type kindOf(const isl::ast_node &Node) {
  return isl_ast_node_get_type(Node.get());
}

Code Generator::convertFor(const isl::ast_node_for &Node, bool InVectorLoop) {
  For Header{Node.iterator().id().name(), Node.init(), Node.init(), Node.inc()};
  if (!holds(Node.is_degenerate())) {
    // isl writes the condition as `iterator < bound` or `iterator <= bound`.
    isl::ast_expr Condition = Node.cond();
    Header.Last = Condition.op_arg(1);
    if (isl_ast_expr_op_get_type(Condition.get()) == isl_ast_expr_op_lt)
      Header.Last =
          Header.Last.add(isl::ast_expr::from_val(isl::val::negone(S.ctx())));
  }
  isl::ast_node Inner = Node.body();
  if (InVectorLoop && kindOf(Inner) == isl_ast_node_user &&
      holds(Header.Step.val().is_one()))
    return {
        VectorFor{Header, convertUser(Inner), *leafOf(Inner).as<VectorLoop>()}};
  return {Header, {convert(Inner, false)}};
}

Code Generator::convert(const isl::ast_node &Node, bool InVectorLoop) {
  Code Result;
  switch (kindOf(Node)) {
  case isl_ast_node_error:
    break;
  case isl_ast_node_block:
    Node.as<isl::ast_node_block>().children().foreach (
        [&](const isl::ast_node &Child) {
          Result.Children.push_back(convert(Child, InVectorLoop));
          return isl::stat::ok();
        });
    break;
  case isl_ast_node_if: {
    auto Branch = Node.as<isl::ast_node_if>();
    Result = {If{Branch.cond()}, {convert(Branch.then_node(), InVectorLoop)}};
    if (holds(Branch.has_else_node()))
      Result.Children.push_back(convert(Branch.else_node(), InVectorLoop));
    break;
  }
  case isl_ast_node_for:
    return convertFor(Node.as<isl::ast_node_for>(), InVectorLoop);
  case isl_ast_node_mark:
    return convert(Node.as<isl::ast_node_mark>().node(), true);
  case isl_ast_node_user:
    return {convertUser(Node)};
  }
  return Result;
}

Code Generator::run(const Nest &N) {
  isl::schedule Schedule = toSchedule(N);
  // isl's own names for iterators could be those of inputs.
  isl::id_list Iterators(S.ctx(), static_cast<int>(MaxDepth));
  for (unsigned Depth : seq(MaxDepth))
    Iterators = Iterators.add(namedId(S.ctx(), "_i" + Twine(Depth)));
  isl::ast_build Build = isl::manage(isl_ast_build_set_iterators(
      isl::ast_build::from_context(S.Context).release(), Iterators.release()));
  return convert(Build.node_from(Schedule), false);
}

Code loopir::lowerPointLoops(const Scop &S, const Nest &N) {
  return Generator(S).run(N);
}
