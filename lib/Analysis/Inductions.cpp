//===- Inductions.cpp - Phis as functions of the counters -----------------===//
//
// The step of a header phi is first guessed from the text of its loop, because
// the loop's domain depends on it. Once the body has been evaluated the guess
// is checked. A wrong one is corrected, and the region is analysed again.
//
//===----------------------------------------------------------------------===//

#include "Indices.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

std::optional<Index> Indices::merge(PHINode &Phi, ArrayRef<Edge *> Edges,
                                    Place &At) {
  SmallVector<std::pair<isl::set, Index>> Cases;
  for (Edge *E : Edges)
    Cases.emplace_back(
        E->Where->Domain,
        evaluate(Phi.getIncomingValueForBlock(E->From->IR), *E->Where));
  bool DataChooses = any_of(Edges, [&](const Edge *E) {
    return E->Condition || E->Decider != Edges.front()->Decider;
  });
  bool Differ = any_of(Cases, [&](const auto &Case) {
    return Case.second.Value != Cases.front().second.Value;
  });
  if (Edges.size() == 2 && DataChooses && Differ) {
    // The two arms of one branch.
    auto Fork = [](const Edge *E) {
      bool IsBehind =
          !E->Condition && E->Decider && E->Decider->Entries.size() == 1;
      return IsBehind ? E->Decider->Entries.front() : E;
    };
    const Edge *First = Fork(Edges[0]), *Second = Fork(Edges[1]);
    if (First->Condition && Second->Condition && First->From == Second->From &&
        First->OnTrue != Second->OnTrue && !First->Decider &&
        First->From->Where == &At &&
        First->Condition->getType()->isIntegerTy(1))
      return byData(First->Condition, Cases[!First->OnTrue].second,
                    Cases[First->OnTrue].second);
  }
  if (Cases.empty() || (DataChooses && Differ))
    return std::nullopt;
  if (Differ && any_of(Cases, [&](const auto &Case) {
        return Symbols.has(Case.second.Value, Kind::Data);
      }))
    return std::nullopt;
  return cases(Cases, At);
}

Value *model::nextValue(const PHINode &Phi, const Loop &L) {
  Value *Next = nullptr;
  for (auto [From, Incoming] : zip(Phi.blocks(), Phi.incoming_values())) {
    if (!L.contains(From))
      continue;
    if (Next && Next != Incoming)
      return nullptr;
    Next = Incoming;
  }
  return Next;
}

namespace {

/// How a value comes from a header phi: the sum of some addends.
struct Chain {
  SmallVector<std::pair<Value *, int64_t>, 2> Addends;
  int64_t Constant = 0;

  bool isEmpty() const { return Addends.empty() && !Constant; }
};

class ChainFinder {
public:
  ChainFinder(const PHINode &Phi, const Loop &L) : Phi(Phi), L(L) {}

  std::optional<Chain> find(Value *V) {
    if (V == &Phi)
      return Chain();
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I) ||
        (isa<PHINode>(I) && I->getParent() == L.getHeader()))
      return std::nullopt;
    if (auto [It, IsNew] = Found.try_emplace(I); !IsNew)
      return It->second;
    std::optional<Chain> Result = findThrough(*I);
    return Found[I] = Result;
  }

private:
  std::optional<Chain> findThrough(Instruction &I) {
    if (isa<CastInst, FreezeInst>(I))
      return find(I.getOperand(0));
    if (isa<PHINode, SelectInst>(I)) {
      std::optional<Chain> Longest;
      for (Value *Choice : drop_begin(I.operands(), isa<SelectInst>(I)))
        if (std::optional<Chain> C = find(Choice))
          if (!Longest || std::abs(C->Constant) > std::abs(Longest->Constant) ||
              Longest->isEmpty())
            Longest = C;
      return Longest;
    }
    if (auto *GEP = dyn_cast<GEPOperator>(&I)) {
      std::optional<Chain> C = find(GEP->getPointerOperand());
      SmallMapVector<Value *, APInt, 4> Scaled;
      APInt Offset(64, 0);
      if (!C || !GEP->collectOffset(I.getDataLayout(), 64, Scaled, Offset))
        return std::nullopt;
      C->Constant += Offset.getSExtValue();
      for (auto &[Subscript, Bytes] : Scaled)
        C->Addends.emplace_back(Subscript, Bytes.getSExtValue());
      return C;
    }
    Value *A, *B;
    if (match(&I, m_Sub(m_Value(A), m_Value(B))))
      return plus(find(A), B, -1);
    if (!match(&I, m_AddLike(m_Value(A), m_Value(B))) &&
        !match(&I, m_ExtractValue<0>(
                       m_CombineOr(m_Intrinsic<Intrinsic::uadd_with_overflow>(
                                       m_Value(A), m_Value(B)),
                                   m_Intrinsic<Intrinsic::sadd_with_overflow>(
                                       m_Value(A), m_Value(B))))))
      return std::nullopt;
    std::optional<Chain> C = plus(find(A), B, 1);
    return C ? C : plus(find(B), A, 1);
  }

  static std::optional<Chain> plus(std::optional<Chain> C, Value *Addend,
                                   int64_t Sign) {
    if (!C)
      return C;
    const APInt *Constant;
    if (match(Addend, m_APInt(Constant)) && Constant->isSignedIntN(32))
      C->Constant += Sign * Constant->getSExtValue();
    else
      C->Addends.emplace_back(Addend, Sign);
    return C;
  }

  const PHINode &Phi;
  const Loop &L;
  DenseMap<Instruction *, std::optional<Chain>> Found;
};

} // namespace

/// Where a loop tests i + 1, LLVM counts with that, and i trails behind it.
static std::optional<Chain> chainAhead(Value *Next, const Loop &L) {
  while (isa<TruncInst, SExtInst, ZExtInst>(Next))
    Next = cast<CastInst>(Next)->getOperand(0);
  auto *Leader = dyn_cast<PHINode>(Next);
  if (!Leader || Leader->getParent() != L.getHeader() || !nextValue(*Leader, L))
    return std::nullopt;
  return ChainFinder(*Leader, L).find(nextValue(*Leader, L));
}

/// Whether \p V may be the same in all iterations of \p L.
static bool looksInvariant(const Value *V, const Loop &L, unsigned Steps = 6) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I || !L.contains(I))
    return true;
  return Steps && !isa<PHINode>(I) && all_of(I->operands(), [&](Value *Part) {
           return looksInvariant(Part, L, Steps - 1);
         });
}

/// Whether \p Phi only passes on values that look invariant, as when LLVM
/// carries a reloaded bound round a loop.
static bool carriesInvariants(PHINode &Phi, const Loop &L) {
  SmallSetVector<Value *, 8> Web;
  Web.insert(&Phi);
  for (unsigned I = 0; I < Web.size(); ++I) {
    auto *Member = dyn_cast<PHINode>(Web[I]);
    if (Member && L.contains(Member))
      Web.insert_range(Member->incoming_values());
    else if (!looksInvariant(Web[I], L))
      return false;
  }
  return true;
}

std::optional<Polynomial> Indices::guessStep(PHINode &Phi) {
  if (auto It = N.Learned.Steps.find(&Phi); It != N.Learned.Steps.end())
    return It->second;
  Block &Header = *N.definer(&Phi);
  const Loop &L = *Header.Where->In->Source;
  Value *Next = nextValue(Phi, L);
  if (!Next)
    return std::nullopt;
  std::optional<Chain> C = ChainFinder(Phi, L).find(Next);
  if (!C)
    C = chainAhead(Next, L);
  if (!C)
    return carriesInvariants(Phi, L) ? std::optional<Polynomial>(0)
                                     : std::nullopt;
  Polynomial Step = C->Constant;
  for (auto [Addend, Factor] : C->Addends) {
    Value *Flag;
    if (L.isLoopInvariant(Addend))
      Step += Factor * evaluate(Addend, *Header.Entries.front()->Where).Value;
    else if (match(Addend, m_ZExt(m_Value(Flag))) &&
             Flag->getType()->isIntegerTy(1))
      Step += Factor; // An inclusive range stands still in its last iteration.
    else if (!looksInvariant(Addend, L) && !Phi.getType()->isPointerTy())
      return std::nullopt;
  }
  if (Symbols.has(Step, Kind::Data))
    return std::nullopt;
  return Step;
}

std::optional<Index> Indices::induction(PHINode &Phi) {
  if (auto *It = Inductions.find(&Phi); It != Inductions.end())
    return It->second.Value;
  if (std::optional<Index> Buffer = rotation(Phi))
    return Buffer;
  std::optional<Polynomial> Step = guessStep(Phi);
  if (!Step)
    return std::nullopt;
  Block &Header = *N.definer(&Phi);
  const Level &L = *Header.Where->In;
  Place &Before =
      Header.Entries.size() == 1
          ? *Header.Entries.front()->Where
          : N.addPlace(L.Parent, atDepth(Header.Where->Domain, L.Depth - 1));
  std::optional<Index> First = merge(Phi, Header.Entries, Before);
  if (!First)
    return std::nullopt;

  Value *Next = nextValue(Phi, *L.Source);
  const APInt *Constant;
  bool KeepsSign = match(Next, m_NSWAdd(m_Specific(&Phi), m_APInt(Constant))) &&
                   *Step == Constant->getSExtValue();
  Polynomial Done = Symbols.counter(L.Depth) - L.start();
  if (L.Folded)
    Done += Symbols.counter(L.Depth - 1) * L.Folded->Columns;
  Index Result{First->Value + *Step * Done,
               N.Layout.getTypeSizeInBits(Phi.getType()) == 64 ||
                   (First->IsExtended && (KeepsSign || Step->isZero()))};
  Inductions[&Phi] = {Result, *Step};
  if (L.IsComplete)
    confirmStep(Phi);
  return Result;
}

void Indices::confirmStep(PHINode &Phi) {
  if (std::exchange(Inductions[&Phi].IsConfirmed, true))
    return;
  auto [Now, Step, IsConfirmed] = Inductions[&Phi];
  const Block &Header = *N.definer(&Phi);
  unsigned Bits = N.Layout.getTypeSizeInBits(Phi.getType());
  for (Edge *Back : Header.Backedges) {
    Place &At = *Back->Where;
    Polynomial Next =
        evaluate(Phi.getIncomingValueForBlock(Back->From->IR), At).Value;
    Polynomial Error = (Next - Now.Value - Step).wrapped(Bits);
    if (N.hasFailed())
      return;
    if (Error.isZero() ||
        (N.isNonNegative(Error, At) && N.isNonNegative(-Error, At)))
      continue;
    // Two loads of a bound, or the lengths of two buffers, are taken to agree.
    auto IsUnknown = [&](const Polynomial &P) {
      return P.asSymbol() && Symbols.isFixed(P) && !Symbols.hasAddress(P);
    };
    if (Step.isZero() && IsUnknown(Next) && IsUnknown(Now.Value)) {
      N.require(Next - Now.Value, 0, 0, At, failure::Changes);
      N.equate(Next, Now.Value, failure::Changes);
      continue;
    }
    bool HasOtherStep = Symbols.depth(Error) < At.depth() &&
                        !Symbols.hasAddress(Error) &&
                        !N.Learned.Steps.contains(&Phi);
    N.Learned.Steps[&Phi] =
        HasOtherStep ? std::optional(Step + Error) : std::nullopt;
    N.retry();
    return;
  }
}

void Indices::confirmSteps(const Level &L) {
  // Checking one phi may add others.
  for (unsigned I = 0; I < Inductions.size(); ++I) {
    PHINode *Phi = Inductions.begin()[I].first;
    if (Phi->getParent() == L.Header->IR)
      confirmStep(*Phi);
  }
}

/// How many addresses are computed from \p Phi.
static unsigned addressesUsing(PHINode &Phi) {
  constexpr unsigned MaxValues = 64;
  SmallSetVector<Value *, 16> Slice;
  Slice.insert(&Phi);
  for (unsigned I = 0; I < Slice.size() && I < MaxValues; ++I)
    for (User *U : Slice[I]->users())
      if (isa<BinaryOperator, CastInst, GetElementPtrInst>(U))
        Slice.insert(U);
  return count_if(Slice, IsaPred<GetElementPtrInst>);
}

Polynomial Indices::naturalStart(const Level &L) {
  PHINode *Best = nullptr;
  int64_t Direction = 0;
  unsigned MostUses = 0;
  for (PHINode &Phi : L.Header->IR->phis()) {
    Value *Next = nextValue(Phi, *L.Source);
    if (!Phi.getType()->isIntegerTy() || !isIndexType(Phi.getType()) || !Next)
      continue;
    std::optional<Chain> C = ChainFinder(Phi, *L.Source).find(Next);
    unsigned Uses = addressesUsing(Phi);
    if (!C || Uses <= MostUses)
      continue;
    std::optional<Polynomial> Step = guessStep(Phi);
    if (Step && (*Step == 1 || *Step == -1))
      std::tie(Best, Direction, MostUses) =
          std::tuple(&Phi, Step->constant(), Uses);
  }
  ArrayRef<Edge *> Entries = L.Header->Entries;
  if (!Best || Entries.size() != 1)
    return 0;
  Polynomial First =
      evaluate(Best->getIncomingValueForBlock(Entries.front()->From->IR),
               *Entries.front()->Where)
          .Value;
  return First.degree() <= 1 && Symbols.isAffine(First) ? First * Direction : 0;
}

bool Indices::isInduction(PHINode &Phi) {
  Block &Definer = *N.definer(&Phi);
  if (!isIndexType(Phi.getType()) || Phi.getType()->isIntegerTy(1))
    return false;
  if (isMoved(Phi))
    return true;
  if (!Definer.isHeader()) {
    // Only what control or addresses needed is known to be free of data.
    for (const auto &[Key, X] : Evaluated)
      if (Key.first == &Phi)
        return Symbols.isAffine(X.Value);
    return false;
  }
  if (!Inductions.contains(&Phi)) {
    const Loop &L = *Definer.Where->In->Source;
    Value *Next = nextValue(Phi, L);
    std::optional<Chain> C =
        Next ? ChainFinder(Phi, L).find(Next) : std::nullopt;
    if (!C || C->isEmpty() || !all_of(C->Addends, [&](const auto &Addend) {
          return L.isLoopInvariant(Addend.first);
        }))
      return false;
  }
  Polynomial P = evaluate(&Phi, *Definer.Where).Value;
  return !Symbols.has(P, Kind::Data) && !Symbols.has(P, Kind::Row);
}

bool Indices::isIndex(Value *V, unsigned Steps) {
  V = N.resolve(V);
  if (!isIndexType(V->getType()))
    return false;
  if (fixed(V) || isMoved(*cast<Instruction>(V)))
    return true;
  if (auto *Phi = dyn_cast<PHINode>(V))
    return isInduction(*Phi) || (N.definer(Phi)->isHeader() && rotation(*Phi));
  return Steps && isa<BinaryOperator, CastInst, GetElementPtrInst>(V) &&
         all_of(cast<User>(V)->operands(),
                [&](Value *Operand) { return isIndex(Operand, Steps - 1); });
}
