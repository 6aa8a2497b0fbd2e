//===- Scalars.cpp - A home in memory for each phi ------------------------===//
//
// A phi that carries data becomes a load, and what flows into it becomes
// stores. In order of preference its element is
//
//  - one that already holds the value, as after load PRE or promotion;
//  - the one that its result ends in, if that is unused meanwhile;
//  - one of a new local array.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Steps.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

bool model::isSelect(const Nest &N, const PHINode &Phi) {
  const Block &B = *N.definer(&Phi);
  if (B.isHeader() ||
      any_of(B.Entries, [&](const Edge *E) { return E->Where != B.Where; }))
    return false;
  for (unsigned I = B.Dominator->Number; I < B.Number; ++I)
    if (N.Blocks[I].Where->In != B.Where->In)
      return false;
  return true;
}

namespace {

using Web = SmallVector<PHINode *, 4>;

class ScalarPlacer {
public:
  ScalarPlacer(Nest &N, Indices &Values) : N(N), Values(Values) {}
  void run();

private:
  void findCarried();
  std::optional<Element> shifted(Element E, unsigned Depth,
                                 const Polynomial &Counter);
  void addCandidates(Value *V, SmallPtrSetImpl<Value *> &Seen,
                     SmallVectorImpl<Access> &Found);
  bool contains(const Element &E, Value *V, const Point &At);
  bool containsOnEntry(const Element &E, PHINode &Phi);
  bool findResidence(PHINode &Phi);
  std::vector<Web> formWebs() const;
  SmallVector<Access, 2> storesInto(const Web &Phis);
  const Access *findDestination(const Web &Phis, ArrayRef<Access> Stores,
                                const Level &Around) const;
  void addLoad(PHINode &Phi, const Element &E, Align Alignment);
  void place(const Web &Phis);

  Nest &N;
  Indices &Values;
  /// The phis that need a new home.
  SetVector<PHINode *> Carried;
  /// What contains() has taken for granted while it tries to prove it.
  SmallVector<std::pair<PHINode *, Element>> Premises;
  /// Keeps the stores on one edge apart.
  Order NextOffset = 0;
};

} // namespace

static Value *incoming(const Nest &N, const PHINode &Phi, const Edge &E) {
  return N.resolve(Phi.getIncomingValueForBlock(E.From->IR));
}

static auto allEdges(const Block &B) {
  return concat<Edge *const>(B.Entries, B.Backedges);
}

std::optional<Element> ScalarPlacer::shifted(Element E, unsigned Depth,
                                             const Polynomial &Counter) {
  // A piecewise subscript is only known where it was used.
  if (N.Symbols.has(E.Address, Symbol::Kind::Function) || !isAffine(N, E) ||
      depthOf(N, E) > Depth)
    return depthOf(N, E) < Depth && isAffine(N, E) ? std::optional(E)
                                                   : std::nullopt;
  for (Polynomial &Subscript : E.Subscripts)
    Subscript = N.Symbols.withCounter(Subscript, Depth, Counter);
  E.Address = N.Symbols.withCounter(E.Address, Depth, Counter);
  return E;
}

void ScalarPlacer::addCandidates(Value *V, SmallPtrSetImpl<Value *> &Seen,
                                 SmallVectorImpl<Access> &Found) {
  if (!N.definer(V) || !Seen.insert(V).second)
    return;
  for (const Access &A : N.Accesses)
    if (A.Value == V && !A.Condition && isAffine(N, A.Target))
      Found.push_back(A);
  auto *Phi = dyn_cast<PHINode>(V);
  if (!Phi)
    return;
  const Block &B = *N.definer(Phi);
  for (const Edge *E : B.isHeader() ? B.Backedges : B.Entries) {
    SmallVector<Access, 2> Earlier;
    addCandidates(incoming(N, *Phi, *E), Seen, Earlier);
    unsigned Depth = B.Where->depth();
    for (Access &A : Earlier) {
      std::optional<Element> Now =
          B.isHeader() ? shifted(A.Target, Depth, N.Symbols.counter(Depth) - 1)
                       : A.Target;
      if (Now && depthOf(N, *Now) <= Depth) {
        A.Target = *Now;
        Found.push_back(A);
      }
    }
  }
}

bool ScalarPlacer::containsOnEntry(const Element &E, PHINode &Phi) {
  constexpr unsigned MaxPremises = 32;
  if (is_contained(Premises, std::pair(&Phi, E)))
    return true;
  if (Premises.size() == MaxPremises)
    return false;
  Premises.emplace_back(&Phi, E);
  const Block &B = *N.definer(&Phi);
  const Level &L = *B.Where->In;
  return all_of(allEdges(B), [&](const Edge *In) {
    std::optional<Element> Then = E;
    if (B.isHeader())
      Then =
          shifted(E, L.Depth,
                  is_contained(B.Entries, In) ? L.First
                                              : N.Symbols.counter(L.Depth) + 1);
    return Then && contains(*Then, incoming(N, Phi, *In), N.pointOn(*In, B));
  });
}

bool ScalarPlacer::contains(const Element &E, Value *V, const Point &At) {
  if (findHolder(N, V, At, &E))
    return true;
  if (!N.definer(V)) {
    auto *Load = dyn_cast<LoadInst>(V);
    return Load && depthOf(N, E) == 0 && Values.isCurrentOnEntry(*Load) &&
           Values.evaluate(Load->getPointerOperand(), N.top()).Value ==
               E.Address &&
           !isOverwritten(N, E, {&N.Blocks.front(), &N.top()}, At);
  }
  auto *Phi = dyn_cast<PHINode>(V);
  return Phi && isStillValid(N, {N.pointOf(*Phi), E}, At) &&
         containsOnEntry(E, *Phi);
}

void ScalarPlacer::addLoad(PHINode &Phi, const Element &E, Align Alignment) {
  Access &Load = N.Accesses.emplace_back(N.pointOf(Phi), E, Phi.getType(),
                                         Alignment, /*IsStore=*/false, &Phi);
  N.LoadOf[&Phi] = &Load;
}

bool ScalarPlacer::findResidence(PHINode &Phi) {
  SmallPtrSet<Value *, 8> Seen;
  SmallVector<Access, 2> Candidates;
  addCandidates(&Phi, Seen, Candidates);
  for (const Access &A : Candidates) {
    Premises.clear();
    if (depthOf(N, A.Target) > N.definer(&Phi)->Where->depth() || !A.Pointer ||
        !containsOnEntry(A.Target, Phi))
      continue;
    // Its neighbours may be less aligned than the access that was found.
    addLoad(Phi, A.Target,
            commonAlignment(A.Alignment, N.Layout.getTypeStoreSize(A.Ty)));
    return true;
  }
  return false;
}

void ScalarPlacer::findCarried() {
  SetVector<Value *> Needed;
  auto Need = [&](Value *V) {
    if (V && N.definer(N.resolve(V)))
      Needed.insert(N.resolve(V));
  };
  for (const Access &A : N.Accesses) {
    Need(A.IsStore ? A.Value : A.Condition);
    A.Target.Address.mentions([&](SymbolId Id) {
      if (N.Symbols[Id].K == Symbol::Kind::Data)
        Need(N.Symbols[Id].Origin);
      return false;
    });
  }
  for (const Edge &E : N.Edges)
    Need(E.Condition);
  for (Instruction *Call : errnoCalls(N))
    Need(Call);

  for (unsigned Next = 0; Next < Needed.size() && !N.hasFailed(); ++Next) {
    auto *I = cast<Instruction>(Needed[Next]);
    auto *Phi = dyn_cast<PHINode>(I);
    if (!Phi) {
      if (!isa<LoadInst>(I))
        for_each(I->operands(), Need);
      continue;
    }
    if (Values.isInduction(*Phi) || (!isSelect(N, *Phi) && findResidence(*Phi)))
      continue;
    if (!isSelect(N, *Phi))
      Carried.insert(Phi);
    for (const Edge *E : allEdges(*N.definer(Phi)))
      Need(incoming(N, *Phi, *E));
  }
}

/// Phis that pass a value on to each other share a home, unless they are live
/// in the same block.
std::vector<Web> ScalarPlacer::formWebs() const {
  EquivalenceClasses<PHINode *> Classes;
  for (PHINode *Phi : Carried)
    Classes.insert(Phi);
  auto Join = [&](PHINode *A, PHINode *B) {
    for (PHINode *X : Classes.members(A))
      for (PHINode *Y : Classes.members(B))
        if (X->getParent() == Y->getParent())
          return;
    Classes.unionSets(A, B);
  };
  for (PHINode *Phi : Carried)
    for (const Edge *E : allEdges(*N.definer(Phi))) {
      Value *In = incoming(N, *Phi, *E);
      for (PHINode *Other : Carried)
        if (In == Other ||
            (N.definer(In) &&
             any_of(N.definer(Other)->Backedges, [&](const Edge *Back) {
               return incoming(N, *Other, *Back) == In;
             })))
          Join(Phi, Other);
    }
  std::vector<Web> Webs;
  for (const auto *Class : Classes)
    if (Class->isLeader())
      Webs.emplace_back(Classes.members(*Class));
  return Webs;
}

SmallVector<Access, 2> ScalarPlacer::storesInto(const Web &Phis) {
  SmallVector<Access, 2> Stores;
  Order Offset = ++NextOffset;
  for (PHINode *Phi : Phis) {
    const Block &B = *N.definer(Phi);
    for (const Edge *E : allEdges(B)) {
      Access &Store = Stores.emplace_back(N.pointOn(*E, B));
      // The stores of one edge stay together.
      Store.At.Position += Offset + (find(B.Entries, E) - B.Entries.begin()) *
                                        (Carried.size() + 1);
      if (Store.At.Position >= N.pointOn(*E, B).Position + Nest::Spacing)
        N.fail("the nest carries too many scalars");
      Store.Ty = Phi->getType();
      Store.IsStore = true;
      Store.Value = incoming(N, *Phi, *E);
      Store.Location = Phi->getDebugLoc();
    }
  }
  stable_sort(Stores, [](const Access &A, const Access &B) {
    return A.At.Position < B.At.Position;
  });
  return Stores;
}

const Access *ScalarPlacer::findDestination(const Web &Phis,
                                            ArrayRef<Access> Stores,
                                            const Level &Around) const {
  auto IsMember = [&](Value *V) {
    return is_contained(Phis, V) || any_of(Stores, [&](const Access &Store) {
             return Store.Value == V && Store.At.Where->In != &Around &&
                    N.definer(V);
           });
  };
  // The store must be computed from the web, and not from its own old value.
  auto TakesResult = [&](const Access &Final) {
    constexpr unsigned MaxValues = 64;
    SmallSetVector<Value *, 8> Slice;
    Slice.insert(Final.Value);
    bool Found = false;
    for (unsigned I = 0; I < Slice.size() && I < MaxValues; ++I) {
      const Access *Load = N.LoadOf.lookup(Slice[I]);
      if (IsMember(Slice[I]))
        Found = true;
      else if (Load && Load->Target == Final.Target)
        return false;
      else if (!Load && N.definer(Slice[I]) && !isa<PHINode>(Slice[I]))
        for (Value *Operand : cast<Instruction>(Slice[I])->operands())
          Slice.insert(N.resolve(Operand));
    }
    return Found;
  };
  Point Start{Stores.front().At.In, nullptr, Stores.front().At.Position};
  const Access *Best = nullptr;
  for (const Access &Final : N.Accesses) {
    const Point &At = Final.At;
    if (!Final.IsStore || !Final.Value || At.Where->In != &Around ||
        N.Shapes[Final.Target.Array].Kind == Array::Storage::Local ||
        Final.Ty != Stores.front().Ty || At.In->Decider ||
        (At.On && At.On->dependsOnData()) ||
        At.Position < Stores.back().At.Position || !isAffine(N, Final.Target) ||
        depthOf(N, Final.Target) < Around.Depth || !TakesResult(Final))
      continue;
    Start.Where = At.Where;
    bool AlwaysFollows = all_of(Stores, [&](const Access &Store) {
      return holds(atDepth(N.known(*Store.At.Where), Around.Depth)
                       .is_subset(At.Where->Domain));
    });
    Point End = At;
    End.AfterAnyPath = true;
    if (!AlwaysFollows || isTouched(N, Final.Target, Start, End))
      continue;
    // Vectors want the innermost counter in the last subscript.
    if (!Best ||
        (Around.Depth && N.Symbols.depth(Final.Target.Subscripts.back()) >
                             N.Symbols.depth(Best->Target.Subscripts.back())))
      Best = &Final;
  }
  return Best;
}

void ScalarPlacer::place(const Web &Phis) {
  SmallVector<Access, 2> Stores = storesInto(Phis);
  const Level *Around = Stores.front().At.Where->In;
  for (const Access &Store : Stores)
    Around = Around->ancestorAt(commonDepth(Around, Store.At.Where->In));
  const Access *Final = findDestination(Phis, Stores, *Around);
  Element Home =
      Final ? Final->Target : addLocal(N, *Phis.front(), Around->Depth);
  Align Alignment = Final ? Final->Alignment
                          : N.Layout.getABITypeAlign(Phis.front()->getType());
  for (Access &Store : Stores) {
    Store.Target = Home;
    Store.Alignment = Alignment;
    N.Accesses.push_back(Store);
  }
  for (PHINode *Phi : Phis)
    addLoad(*Phi, Home, Alignment);
}

void ScalarPlacer::run() {
  findCarried();
  size_t Before = N.Accesses.size();
  if (N.hasFailed())
    return;
  for (const Web &Phis : formWebs())
    place(Phis);
  if (N.Accesses.size() == Before)
    return;
  // Many of the new stores put a value where it already is.
  for (Access *Store : storesInOrder(N))
    Store->IsRedundant = Store->Value && N.definer(Store->Value) &&
                         findHolder(N, Store->Value, Store->At, &Store->Target);
}

SmallVector<Access *> model::storesInOrder(Nest &N) {
  SmallVector<Access *> Stores;
  for (Access &A : N.Accesses)
    if (A.IsStore && !A.IsRedundant)
      Stores.push_back(&A);
  stable_sort(Stores, [](const Access *A, const Access *B) {
    return A->At.Position < B->At.Position;
  });
  return Stores;
}

SmallVector<Instruction *> model::errnoCalls(const Nest &N) {
  return filter_to_vector(N.instructions(), [&](const Instruction *I) {
    return N.Finder.roleOf(*I) == Role::SetsErrno;
  });
}

void model::placeScalars(Nest &N, Indices &Values) {
  ScalarPlacer(N, Values).run();
}
