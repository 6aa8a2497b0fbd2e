//===- Statements.cpp - Grouping stores into statements -------------------===//
//
// Each store is a statement of its own if it can be. It joins the stores before
// it if they overwrite what it needs, or share costly work with it. A value
// that is still out of reach is saved in a local array, and all starts again.
//
//===----------------------------------------------------------------------===//

#include "Body.h"
#include "Steps.h"

#include "llvm/ADT/Sequence.h"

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
  bool join(unsigned First, const Access &Store);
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

/// Whether \p Reader loads from an array that \p Writer stores to.
static bool readsFrom(const Body &Reader, const Body &Writer) {
  return any_of(Reader.Ops, [&](const Op &O) {
    return O.K == Op::Kind::Load && any_of(Writer.Stores, [&](const Access *A) {
             return A->Target.Array == O.Array;
           });
  });
}

static bool belongTogether(const Nest &N, const Body &Earlier,
                           const Body &Later) {
  const Access &Store = *Later.Stores.front();
  bool SharesWork =
      any_of(Later.Costly,
             [&](auto *I) { return Earlier.Costly.contains(I); }) ||
      (Store.Value && N.definer(Store.Value) &&
       Earlier.Stores.back()->Value == Store.Value);
  bool IsOtherArm =
      Store.At.In->Decider && any_of(Earlier.Stores, [&](const Access *A) {
        return A->At.In->Decider && A->Target == Store.Target;
      });
  // Recurrences that feed each other cannot be distributed anyway.
  bool IsCycle = Store.At.Where->In->Source &&
                 Store.At.Where->In->Source->isInnermost() &&
                 none_of(Earlier.Stores,
                         [&](const Access *A) {
                           return A->Target.Array == Store.Target.Array;
                         }) &&
                 readsFrom(Later, Earlier) && readsFrom(Earlier, Later);
  return SharesWork || IsOtherArm || IsCycle;
}

/// Makes one body of \p Store and all from \p First on, if nothing is missing.
bool StatementFormer::join(unsigned First, const Access &Store) {
  SmallVector<const Access *> Stores;
  for (const Body &B : drop_begin(Bodies, First))
    append_range(Stores, B.Stores);
  Stores.push_back(&Store);
  Body Joined = build(Stores, First);
  if (!Joined.Missing.empty())
    return false;
  Bodies.resize(First);
  Bodies.push_back(std::move(Joined));
  return true;
}

void StatementFormer::append(const Access &Store) {
  constexpr unsigned MaxLookBack = 8;
  Body Alone = build(&Store, Bodies.size());
  unsigned End = Bodies.size(), Begin = End;
  while (Begin && End - Begin < MaxLookBack &&
         Bodies[Begin - 1].start().Where == Store.At.Where)
    --Begin;
  for (unsigned First : seq(Begin, End))
    if (belongTogether(N, Bodies[First], Alone) && join(First, Store))
      return;
  if (!Alone.Missing.empty())
    for (unsigned First : reverse(seq(Begin, End)))
      if (join(First, Store))
        return;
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
    for (const Level *L = Where.In; L; L = L->Parent)
      if (L->Listed)
        Statements.back().Segments.push_back(L->Listed->Number);
  }
  return Statements;
}

std::vector<Statement> model::formStatements(Nest &N, Indices &Values) {
  return StatementFormer(N, Values).run();
}
