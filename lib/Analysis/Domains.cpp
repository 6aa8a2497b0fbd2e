//===- Domains.cpp - The iterations in which each block runs --------------===//
//
// Blocks are visited in the source's order, and each passes its domain on to
// its successors. A loop's body is visited with no upper bound on the counter.
// The first iteration that reaches an exit then bounds all that was found.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopIterator.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

namespace {

class DomainFinder {
public:
  DomainFinder(Nest &N, Indices &Values) : N(N), Values(Values) {}
  void run();

private:
  void visit(BasicBlock &IR, const Level &In);
  void visitLoop(Loop &Source, Block &Header);
  Place &addRows(Loop &Source, Block &Header, const Fold &Into);
  Block &enter(BasicBlock &IR, const Level &In);
  void number(Block &B);
  void branch(Block &B);
  void branch(Block &B, BranchInst &Branch);
  void branch(Block &B, SwitchInst &Switch);
  void branchByData(Block &B, SwitchInst &Switch);
  bool isSideExit(const Block &From, BasicBlock *To) const;
  void addEdge(Block &From, BasicBlock *To, const isl::set &Condition);
  isl::pw_aff lastIteration(const Level &L, Place &Before,
                            ArrayRef<Edge *> Exits);
  void close(Level &L, Place &Before, size_t FirstPlace);
  SmallVector<Edge *> takeOpen(function_ref<bool(const Edge &)> Test);

  Nest &N;
  Indices &Values;
  /// The edges whose target has not been visited, or whose loop is not closed.
  SmallVector<Edge *> Open;
  /// The block that the region's path leads to after the current one.
  BasicBlock *NextOnPath = nullptr;
};

} // namespace

SmallVector<Edge *>
DomainFinder::takeOpen(function_ref<bool(const Edge &)> Test) {
  SmallVector<Edge *> Taken;
  erase_if(Open, [&](Edge *E) {
    if (Test(*E))
      Taken.push_back(E);
    return Test(*E);
  });
  return Taken;
}

static Block *commonDominator(Block *A, Block *B) {
  while (!A->dominates(B))
    A = A->Dominator;
  return A;
}

Block &DomainFinder::enter(BasicBlock &IR, const Level &In) {
  Block &B = N.Blocks.emplace_back(&IR);
  B.Number = N.Blocks.size() - 1;
  B.Entries = takeOpen([&](const Edge &E) { return E.To == &IR; });
  B.Dominator = B.Entries.front()->From;
  B.Ancestors.resize(B.Number + 1);
  B.Ancestors.set(B.Number);
  for (const Edge *E : B.Entries) {
    B.Dominator = commonDominator(B.Dominator, E->From);
    B.Ancestors |= E->From->Ancestors;
  }

  // If all control from a dominator has come here, both run equally often.
  const Edge &First = *B.Entries.front();
  const Block *Fork = B.Dominator;
  while (Fork->Where->In != &In)
    Fork = Fork->Dominator;
  if (B.Entries.size() == 1) {
    B.Where = First.Where;
    B.Decider = First.Condition ? &B : First.Decider;
  } else if (none_of(Open, [&](Edge *E) { return Fork->dominates(E->From); })) {
    B.Where = Fork->Where;
    B.Decider = Fork->Decider;
  } else {
    B.Where = First.Where;
    for (const Edge *E : B.Entries) {
      if (E->Where != B.Where)
        B.Where = &N.addPlace(
            &In, B.Where->Domain.unite(E->Where->Domain).coalesce());
      if (E->dependsOnData())
        B.Decider = &B;
    }
  }
  B.Begin = N.Now += Nest::Spacing;
  return B;
}

void DomainFinder::number(Block &B) {
  N.BlockOf[B.IR] = &B;
  N.Now += Nest::Spacing;
  // Phis take their values all at once.
  for (const Instruction &I : *B.IR)
    N.PositionOf[&I] = isa<PHINode>(I) ? N.Now : N.Now += Nest::Spacing;
  B.End = N.Now;
}

bool DomainFinder::isSideExit(const Block &From, BasicBlock *To) const {
  const Level &In = *From.Where->In;
  if (In.Depth && In.Source->contains(To))
    return false;
  const Level &Loop = In.Folded ? *In.Parent : In;
  return Loop.Depth <= 1 ? To != NextOnPath
                         : !Loop.Parent->Source->contains(To);
}

void DomainFinder::addEdge(Block &From, BasicBlock *To,
                           const isl::set &Condition) {
  Place *Where = From.Where;
  if (!Condition.is_null()) {
    isl::set Known = N.known(*Where);
    if (holds(Known.is_disjoint(Condition)))
      return;
    if (!holds(Known.is_subset(Condition)))
      Where =
          &N.addPlace(Where->In, Where->Domain.intersect(Condition).coalesce());
  }
  constexpr unsigned MaxPieces = 12;
  if (count(Where->Domain.n_basic_set()) > MaxPieces)
    N.fail("the conditions in the nest are too complex",
           From.IR->getTerminator()->getDebugLoc());
  Open.push_back(&N.Edges.emplace_back(&From, To, Where, From.Decider));
}

static const char *const LeftByData =
    "the nest may be left early, depending on data; test that before or after "
    "the loops";

void DomainFinder::branch(Block &B, BranchInst &Branch) {
  BasicBlock *Then = Branch.getSuccessor(0), *Else = Branch.getSuccessor(1);
  Value *Condition = Branch.getCondition();
  Place &At = *B.Where;
  if (isSideExit(B, Then) != isSideExit(B, Else)) {
    bool Truth = isSideExit(B, Else);
    bool IsCold = N.Finder.coldSuccessor(*B.IR) && !At.depth();
    if (!Values.assume(Condition, Truth, At,
                       IsCold ? failure::Empty : failure::Exits) &&
        !(isDeadEnd(Truth ? Else : Then) &&
          Values.assumeOfLists(Condition, Truth, At)))
      return N.fail(LeftByData, Branch.getDebugLoc());
    return addEdge(B, Truth ? Then : Else, {});
  }

  const Loop *Source = At.In->Source;
  bool IsBound = Source && Source->isLoopExiting(B.IR);
  isl::set True = IsBound && At.In->Folded ? Values.endOfRow(Condition, At)
                  : IsBound && At.In->Listed
                      ? Values.segmentExit(Branch, At)
                      : Values.condition(Condition, At, IsBound);
  if (True.is_null()) {
    if (IsBound)
      return N.fail("the loop's trip count depends on data, or is not an "
                    "affine function of the outer counters; give it fixed "
                    "bounds, and test inside it",
                    Branch.getDebugLoc());
    for (bool OnTrue : {true, false})
      Open.push_back(&N.Edges.emplace_back(&B, OnTrue ? Then : Else, &At,
                                           B.Decider, Condition, OnTrue));
    return;
  }
  if (!IsBound && !involvesCounters(True))
    if (BasicBlock *Cold = N.Finder.coldSuccessor(*B.IR)) {
      isl::set Rare = Cold == Then ? True : True.complement();
      if (!holds(N.known(At).is_subset(Rare)) &&
          Values.assume(Condition, Cold == Else, At, failure::Empty))
        return addEdge(B, Cold == Else ? Then : Else, {});
    }
  addEdge(B, Then, True);
  addEdge(B, Else, True.complement());
}

void DomainFinder::branchByData(Block &B, SwitchInst &Switch) {
  for (BasicBlock *To :
       SmallSetVector<BasicBlock *, 4>(from_range, successors(&Switch))) {
    if (isa<UnreachableInst>(To->front()))
      continue;
    if (!B.Where->depth() || !B.Where->In->Source->contains(To))
      return N.fail(LeftByData, Switch.getDebugLoc());
    Open.push_back(&N.Edges.emplace_back(&B, To, B.Where, B.Decider,
                                         Switch.getCondition()));
  }
}

void DomainFinder::branch(Block &B, SwitchInst &Switch) {
  Place &At = *B.Where;
  std::optional<Polynomial> Chosen = Values.exact(Switch.getCondition(), At);
  isl::set Other = isl::set::universe(loopSpace(N.Ctx, At.depth()));
  MapVector<BasicBlock *, isl::set> Targets;
  auto Add = [&](BasicBlock *To, const isl::set &Where) {
    auto [It, IsNew] = Targets.insert({To, Where});
    It->second = IsNew ? Where : It->second.unite(Where);
  };
  for (const auto &Case : Switch.cases()) {
    isl::pw_aff Distance =
        Chosen ? N.affine(*Chosen - Case.getCaseValue()->getSExtValue(), At)
               : isl::pw_aff();
    if (Distance.is_null() || Switch.getCondition()->getType()->isIntegerTy(1))
      return branchByData(B, Switch);
    Add(Case.getCaseSuccessor(), whereZero(Distance));
    Other = Other.subtract(whereZero(Distance));
  }
  Add(Switch.getDefaultDest(), Other);
  for (const auto &[To, Where] : Targets)
    if (isSideExit(B, To))
      N.exclude(Where, At, failure::Exits);
    else
      addEdge(B, To, Where);
}

void DomainFinder::branch(Block &B) {
  Instruction *Last = B.IR->getTerminator();
  if (all_of(successors(Last), [&](auto *To) { return isSideExit(B, To); }))
    N.fail("the nest is always left early", Last->getDebugLoc());
  else if (BasicBlock *Only = B.IR->getUniqueSuccessor())
    addEdge(B, Only, {});
  else if (auto *Allocation = dyn_cast<InvokeInst>(Last))
    addEdge(B, Allocation->getNormalDest(), {});
  else if (auto *Branch = dyn_cast<BranchInst>(Last))
    branch(B, *Branch);
  else
    branch(B, *cast<SwitchInst>(Last));
}

isl::pw_aff DomainFinder::lastIteration(const Level &L, Place &Before,
                                        ArrayRef<Edge *> Exits) {
  isl::set Leaving = Exits.front()->Where->Domain;
  for (const Edge *E : drop_begin(Exits))
    Leaving = Leaving.unite(E->Where->Domain);
  Leaving = Leaving.coalesce();

  // A rotated loop runs once even if its bound is below its start. A test
  // further out rules that out, so assume it, and keep the bound in one piece.
  isl::pw_aff Last;
  isl::set Bound = Leaving.gist(N.known(*L.Header->Where));
  if (all_of(Exits,
             [&](Edge *E) { return L.Source->isLoopLatch(E->From->IR); }) &&
      lastHasLowerBound(Bound))
    Last = firstOfLast(Bound);
  isl::pw_aff First = N.affine(L.First, Before);
  if (Last.is_null() || holds(N.known(Before).is_disjoint(Last.ge_set(First))))
    Last = firstOfLast(Leaving);
  isl::set Ends = Last.ge_set(First).coalesce();
  N.exclude(Ends.gist(N.known(Before)).complement(), Before, failure::Empty);
  return simplifiedOn(Last, N.known(Before).intersect(Ends));
}

void DomainFinder::close(Level &L, Place &Before, size_t FirstPlace) {
  Block &Header = *L.Header;
  Header.Backedges = takeOpen([&](const Edge &E) { return E.To == Header.IR; });
  SmallVector<Edge *> Exits =
      takeOpen([&](const Edge &E) { return E.Where->In == &L; });
  L.End = N.Now += Nest::Spacing;
  DebugLoc Where = L.Source->getStartLoc();
  for (const Edge *E : Exits)
    if (L.Source->contains(E->To))
      return N.fail("a loop has more than one entry", Where);
    else if (E->Decider != Header.Decider)
      return N.fail(LeftByData, E->From->IR->getTerminator()->getDebugLoc());
  if (any_of(Header.Backedges, [](Edge *E) { return E->Condition; }))
    return N.fail("the loop goes round in several ways", Where);
  Values.confirmSteps(L);
  if (Exits.empty())
    return N.fail("the loop has no regular end", Where);
  if (N.hasFailed())
    return;

  L.Last = N.Symbols.function(lastIteration(L, Before, Exits),
                              SymbolTable::MaxCounter);
  if (!N.Symbols.isAffine(L.Last - L.First))
    return N.fail("the loop's bounds are too large", Where);
  Polynomial Counter = N.Symbols.counter(L.Depth);
  isl::set Bounded =
      whereNonNegative(N.affine(L.Last - Counter, *Header.Where)).coalesce();
  for (Place &P : drop_begin(N.Places, FirstPlace))
    if (L.contains(P.In))
      P.Domain = P.Domain.intersect(atDepth(Bounded, P.depth())).coalesce();
  N.require(Counter, -SymbolTable::MaxCounter, SymbolTable::MaxCounter,
            *Header.Where, failure::Wraps);
  L.IsComplete = true;

  for (Edge *E : Exits) {
    E->Where =
        Exits.size() == 1
            ? &Before
            : &N.addPlace(L.Parent,
                          atDepth(E->Where->Domain, L.Depth - 1).coalesce());
    Open.push_back(E);
  }
}

/// The outer of the two levels of a folded loop.
Place &DomainFinder::addRows(Loop &Source, Block &Header, const Fold &Into) {
  Place &Outside = *Header.Where;
  Level &L =
      N.Levels.emplace_back(Outside.In, Outside.depth() + 1, &Source, &Header);
  L.Last = Into.Rows - 1;
  L.IsComplete = true;
  N.require(Into.Rows, 1, SymbolTable::MaxCounter, Outside, failure::Empty);
  Polynomial Row = N.Symbols.counter(L.Depth);
  isl::set Domain = atDepth(Outside.Domain, L.Depth);
  for (const Polynomial &Room : {Row, L.Last - Row})
    Domain =
        Domain.intersect(whereNonNegative(N.Symbols.affine(Room, L.Depth)));
  return N.addPlace(&L, Domain);
}

void DomainFinder::visitLoop(Loop &Source, Block &Header) {
  Place &Outside = *Header.Where;
  auto Folded = N.Learned.Folds.find(&Source);
  bool IsFolded = Folded != N.Learned.Folds.end();
  Place &Before = IsFolded ? addRows(Source, Header, Folded->second) : Outside;
  Level &Around = N.Levels.back();
  Level &L = N.Levels.emplace_back(Before.In, Before.depth() + 1, &Source);
  L.Header = &Header;
  size_t FirstPlace = N.Places.size();
  Header.Where = &N.addPlace(&L, atDepth(Before.Domain, L.Depth));
  number(Header);
  if (L.Depth == 1 && N.R.Path.size() == 1)
    Values.followRecords(L);
  if (IsFolded)
    L.Folded = Folded->second;
  else
    Values.findSegment(L);
  if (!L.Listed && !L.Folded)
    L.First = Values.naturalStart(L);
  Header.Where->Domain = Header.Where->Domain.intersect(whereNonNegative(
      N.affine(N.Symbols.counter(L.Depth) - L.First, *Header.Where)));
  branch(Header);

  LoopBlocksRPO Body(&Source);
  Body.perform(&N.Finder.Loops);
  for (BasicBlock *IR : drop_begin(Body))
    visit(*IR, L);
  if (!N.hasFailed())
    close(L, Before, FirstPlace);
  if (!IsFolded)
    return;
  Around.End = N.Now += Nest::Spacing;
  for (Edge *E : Open)
    if (E->Where == &Before)
      E->Where = &Outside;
}

void DomainFinder::visit(BasicBlock &IR, const Level &In) {
  if (N.hasFailed() || N.BlockOf.contains(&IR) ||
      none_of(Open, [&](const Edge *E) { return E->To == &IR; }))
    return;
  Block &B = enter(IR, In);
  if (N.Finder.Loops.isLoopHeader(&IR))
    return visitLoop(*N.Finder.Loops.getLoopFor(&IR), B);
  number(B);
  branch(B);
}

void DomainFinder::run() {
  Block &Before = N.Blocks.emplace_back(N.R.Entering, &N.top());
  Before.Ancestors.resize(1, true);
  addEdge(Before, N.R.Path.front(), {});
  for (auto [Number, IR] : enumerate(N.R.Path)) {
    NextOnPath = Number + 1 < N.R.Path.size() ? N.R.Path[Number + 1] : N.R.Exit;
    visit(*IR, N.Levels.front());
  }
  if (Open.empty())
    N.fail("the nest is always left early");
  if (!N.hasFailed())
    enter(*N.R.Exit, N.Levels.front());
}

void model::findDomains(Nest &N, Indices &Values) {
  DomainFinder(N, Values).run();
}
