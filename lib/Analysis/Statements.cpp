//===- Statements.cpp - Grouping stores into statements -------------------===//
//
// Each store is a statement of its own if it can be. It joins the stores before
// it if they overwrite what it needs, or share costly work with it. A value
// that is still out of reach is saved in a local array, and all starts again.
//
//===----------------------------------------------------------------------===//

#include "Body.h"
#include "Steps.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

namespace {

class StatementFormer {
public:
  StatementFormer(Nest &N, Indices &Values) : N(N), Values(Values) {}
  std::vector<Statement> run();

private:
  Body build(ArrayRef<const Access *> Stores, unsigned Earlier);
  void append(const Access &Store);
  bool save(Value *V, const Level *User);
  bool saveMissing();
  bool saveMisplacedCalls();

  Nest &N;
  Indices &Values;
  std::vector<Body> Bodies;
  DenseSet<std::pair<Value *, unsigned>> Saved;
};

} // namespace

/// The body that \p Stores have if the first \p Earlier bodies precede it.
Body StatementFormer::build(ArrayRef<const Access *> Stores, unsigned Earlier) {
  SmallPtrSet<Instruction *, 8> Done;
  for (const Body &B : ArrayRef(Bodies).take_front(Earlier))
    Done.insert_range(B.Costly);
  return buildBody(N, Values, Stores, Done);
}

void StatementFormer::append(const Access &Store) {
  constexpr unsigned MaxLookBack = 8;
  Body Alone = build(&Store, Bodies.size());
  SmallVector<const Access *> Stores{&Store};
  for (unsigned First = Bodies.size();
       First-- > 0 && Bodies.size() - First <= MaxLookBack &&
       Bodies[First].start().Where == Store.At.Where;) {
    const Body &Other = Bodies[First];
    Stores.insert(Stores.begin(), Other.Stores.begin(), Other.Stores.end());
    bool Shares = any_of(Alone.Costly,
                         [&](auto *I) { return Other.Costly.contains(I); }) ||
                  (Store.Value && N.definer(Store.Value) &&
                   Other.Stores.back()->Value == Store.Value);
    if (Alone.Missing.empty() && !Shares)
      continue;
    Body Joined = build(Stores, First);
    if (Joined.Missing.empty()) {
      Bodies.resize(First);
      Bodies.push_back(std::move(Joined));
      return;
    }
  }
  Bodies.push_back(std::move(Alone));
}

/// Stores \p V in a local array as soon as it is computed.
bool StatementFormer::save(Value *V, const Level *User) {
  Point At = N.pointOf(*cast<Instruction>(V));
  unsigned Rank = commonDepth(At.Where->In, User);
  if (!Saved.insert({V, Rank}).second)
    return false;
  At.Position += Saved.size() % (Nest::Spacing - 1) + 1;
  Access &Store = N.Accesses.emplace_back(
      At, addLocal(N, *V, Rank), V->getType(),
      N.Layout.getABITypeAlign(V->getType()), /*IsStore=*/true, V);
  Store.Location = cast<Instruction>(V)->getDebugLoc();
  return true;
}

bool StatementFormer::saveMissing() {
  bool Any = false, Progress = false;
  for (const Body &B : Bodies)
    for (Value *V : B.Missing) {
      Any = true;
      Progress |= save(V, B.start().Where->In);
    }
  if (Any && !Progress)
    N.fail("a scalar of the nest cannot be kept in memory");
  return Any;
}

/// errno ends as the last failing call leaves it, so all such calls must
/// happen, and in their order.
bool StatementFormer::saveMisplacedCalls() {
  SmallVector<Instruction *> Wanted = errnoCalls(N), Made;
  for (const Body &B : Bodies)
    copy_if(B.Costly, std::back_inserter(Made),
            [&](Instruction *I) { return is_contained(Wanted, I); });
  if (Made == Wanted)
    return false;
  bool Progress = false;
  for (Instruction *Call : Wanted)
    Progress |= save(Call, N.definer(Call)->Where->In);
  if (!Progress)
    N.fail("the calls that set errno cannot keep their order");
  return true;
}

std::vector<Statement> StatementFormer::run() {
  constexpr unsigned MaxStores = 400;
  do {
    Bodies.clear();
    SmallVector<Access *> Stores = storesInOrder(N);
    if (Stores.size() > MaxStores)
      N.fail("the nest has too many statements");
    for (const Access *Store : Stores)
      if (!N.hasFailed())
        append(*Store);
  } while (!N.hasFailed() && (saveMissing() || saveMisplacedCalls()));

  std::vector<Statement> Statements;
  const Level *Previous = nullptr;
  SmallVector<unsigned, 4> Position{0};
  for (Body &B : Bodies) {
    const Place &Where = *B.start().Where;
    if (Previous) {
      Position.resize(commonDepth(Previous, Where.In) + 1);
      ++Position.back();
    }
    Position.resize(Where.depth() + 1);
    Previous = Where.In;
    Statements.push_back(
        {Where.Domain, Position, std::move(B.Ops), B.Stores.front()->Location});
  }
  return Statements;
}

std::vector<Statement> model::formStatements(Nest &N, Indices &Values) {
  return StatementFormer(N, Values).run();
}
