//===- DotProducts.cpp - Narrow products, several at a time ---------------===//
//
// for (k = 0; k < p; k++)        for (k = 0; 4 * k + 3 < p; k++)
//   C += a(k) * b(k);       =>     C = dot(a(4k .. 4k+3), b(4k .. 4k+3), C);
//                                for (k = p - p % 4; k < p; k++)
//                                  C += a(k) * b(k);
//
// The groups are words of 32 bits, which are packed like any other operand. A
// factor whose sign the instruction does not take gets its top bit flipped.
// That adds a constant to it, and a multiple of the other factor's sum undoes
// that.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/DotProducts.h"
#include "poly/Analysis/AccessPattern.h"
#include "poly/Analysis/Reductions.h"
#include "poly/Analysis/ValueRanges.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Insertion.h"

#include "llvm/IR/Constants.h"

#include <map>

using namespace llvm;
using namespace poly;

static constexpr unsigned WordBits = 32, HalfBits = 16, ByteBits = 8;

namespace {

/// The two factors of a term.
using Product = std::array<OpId, 2>;

/// A loop that only adds terms to one element.
struct SumLoop {
  unsigned Counter = 0;
  /// Of outer counters and parameters.
  isl::aff First, Last;
};

/// Writes the body that does the work of a group of steps.
class Grouper {
public:
  Grouper(Scop &S, const Machine &M, const Statement &Old, const SumLoop &Loop,
          unsigned Bits)
      : S(S), M(M), Old(Old), Loop(Loop), Bits(Bits), Ranges(rangesOf(Old)),
        Along(motionAlong(S, Old, Loop.Counter)), Word(Old.Ops.back().Ty) {}

  Statement run(const Reduction &R, ArrayRef<Product> Terms);
  unsigned steps() const { return WordBits / Bits; }

private:
  OpId add(Op O);
  OpId compute(unsigned Opcode, Type *Ty, ArrayRef<OpId> Operands);
  OpId constant(Type *Ty, uint64_t Value);
  OpId inAllParts(uint64_t Value);
  isl::multi_aff counters(unsigned Step) const;
  Op moved(OpId Id, unsigned Step);
  std::optional<OpId> wideLoad(OpId Id);
  OpId copy(OpId Id, unsigned Step);
  OpId word(OpId Factor);
  OpId dot(DotProduct Kind, ArrayRef<OpId> Operands);
  OpId addProducts(OpId Sum, Product Factors);

  Scop &S;
  const Machine &M;
  const Statement &Old;
  const SumLoop &Loop;
  unsigned Bits;
  std::vector<ConstantRange> Ranges;
  std::vector<Motion> Along;
  Type *Word;
  std::vector<Op> Ops;
  std::map<std::pair<OpId, unsigned>, OpId> Copies;
  std::map<OpId, OpId> WideLoads;
};

} // namespace

static bool fits(const ConstantRange &Range, unsigned Bits, bool IsSigned) {
  return (IsSigned ? Range.getMinSignedBits() : Range.getActiveBits()) <= Bits;
}

static bool isWritten(const Scop &S, ArrayId Id) {
  return any_of(S.Statements, [&](const Statement &Stmt) {
    return any_of(Stmt.Ops, [&](const Op &O) {
      return O.K == Op::Kind::Store && O.Array == Id;
    });
  });
}

/// The load that \p Factor merely extends, if it is \p Bits wide.
static std::optional<OpId> loadBehind(const Statement &Stmt, OpId Factor,
                                      unsigned Bits) {
  const Op &O = Stmt.Ops[Factor];
  if (O.Opcode != Instruction::ZExt && O.Opcode != Instruction::SExt)
    return std::nullopt;
  const Op &Source = Stmt.Ops[O.Operands[0]];
  return Source.K == Op::Kind::Load && Source.Ty->isIntegerTy(Bits)
             ? std::optional(O.Operands[0])
             : std::nullopt;
}

OpId Grouper::add(Op O) {
  Ops.push_back(std::move(O));
  return Ops.size() - 1;
}

OpId Grouper::compute(unsigned Opcode, Type *Ty, ArrayRef<OpId> Operands) {
  return add({.K = Op::Kind::Compute,
              .Ty = Ty,
              .Operands = to_vector<3>(Operands),
              .Opcode = Opcode});
}

OpId Grouper::constant(Type *Ty, uint64_t Value) {
  return add({.Ty = Ty, .Constant = ConstantInt::get(Ty, Value)});
}

OpId Grouper::inAllParts(uint64_t Value) {
  return constant(Word,
                  APInt::getSplat(WordBits, APInt(Bits, Value)).getZExtValue());
}

/// { group -> its instance number Step }
isl::multi_aff Grouper::counters(unsigned Step) const {
  isl::multi_aff Same = Old.Domain.space().identity_multi_aff_on_domain();
  return Same.set_at(
      Loop.Counter,
      Same.at(Loop.Counter).scale(steps()).add(Loop.First).add_constant(Step));
}

Op Grouper::moved(OpId Id, unsigned Step) {
  Op O = Old.Ops[Id];
  for (OpId &Operand : O.Operands)
    Operand = copy(Operand, Step);
  if (!O.Affine.is_null())
    O.Affine = O.Affine.pullback(counters(Step));
  for (Subscript &Sub : O.Subscripts)
    Sub.Affine = Sub.Affine.pullback(counters(Step));
  return O;
}

/// All of a group's elements in one load, through a second view of the array.
/// No dependence could tell the two apart, so that must only be read.
std::optional<OpId> Grouper::wideLoad(OpId Id) {
  const Op &Narrow = Old.Ops[Id];
  if (Narrow.K != Op::Kind::Load || Along[Id].Path != Motion::Walk::Forward ||
      !Narrow.Ty->isIntegerTy() || Narrow.Ty->getIntegerBitWidth() > Bits ||
      !isVectorElement(Narrow.Ty) || isWritten(S, Narrow.Array))
    return std::nullopt;
  auto [It, IsNew] = WideLoads.try_emplace(Id);
  if (!IsNew)
    return It->second;
  Op Wide = moved(Id, 0);
  Wide.Ty = Word->getWithNewBitWidth(steps() * Narrow.Ty->getIntegerBitWidth());
  Array View = S.Arrays[Narrow.Array];
  View.ElementBytes = sizeInBytes(Wide.Ty);
  View.Name += "_by" + std::to_string(View.ElementBytes) + "_";
  Wide.Array =
      find_if(S.Arrays, [&](const Array &A) { return A.Name == View.Name; }) -
      S.Arrays.begin();
  if (Wide.Array == S.Arrays.size())
    S.Arrays.push_back(std::move(View));
  return It->second = add(std::move(Wide));
}

OpId Grouper::copy(OpId Id, unsigned Step) {
  if (!Along[Id].Varies)
    Step = 0;
  if (auto It = Copies.find({Id, Step}); It != Copies.end())
    return It->second;
  std::optional<OpId> Wide = wideLoad(Id);
  if (!Wide)
    return Copies[{Id, Step}] = add(moved(Id, Step));
  Type *Ty = Old.Ops[Id].Ty, *WideTy = Ops[*Wide].Ty;
  OpId Shift = constant(WideTy, Step * Ty->getIntegerBitWidth());
  return Copies[{Id, Step}] =
             compute(Instruction::Trunc, Ty,
                     compute(Instruction::LShr, WideTy, {*Wide, Shift}));
}

/// The low bits of \p Factor at each step, side by side.
OpId Grouper::word(OpId Factor) {
  if (std::optional<OpId> Load = loadBehind(Old, Factor, Bits))
    if (std::optional<OpId> Wide = wideLoad(*Load))
      return *Wide;
  OpId Whole = 0;
  for (unsigned Step : seq(steps())) {
    OpId Part = copy(Factor, Step);
    if (!fits(Ranges[Factor], Bits, /*IsSigned=*/false))
      Part = compute(Instruction::And, Word,
                     {Part, constant(Word, maxUIntN(Bits))});
    Whole =
        !Step ? Part
              : compute(Instruction::Or, Word,
                        {Whole, compute(Instruction::Shl, Word,
                                        {Part, constant(Word, Step * Bits)})});
  }
  return Whole;
}

OpId Grouper::dot(DotProduct Kind, ArrayRef<OpId> Operands) {
  // The cost model must see the addition if it is one more instruction.
  bool AddsApart = M.Dots == DotProducts::Halves && Operands.size() > 2;
  OpId Result =
      compute(Instruction::UserOp1, Word, Operands.drop_back(AddsApart));
  Ops[Result].Dot = Kind;
  return AddsApart ? compute(Instruction::Add, Word, {Operands.back(), Result})
                   : Result;
}

/// The first factor is the one to keep as it is, since the sum that undoes a
/// flip of the other is then a scalar.
OpId Grouper::addProducts(OpId Sum, Product Factors) {
  auto Fits = [&](unsigned Side, bool IsSigned) {
    return fits(Ranges[Factors[Side]], Bits, IsSigned);
  };
  DotProduct Kind{Bits, {true, true}};
  if (Bits == ByteBits) {
    bool AreAlike = M.Dots == DotProducts::LikeBytes;
    bool First = Fits(0, true) && (!Fits(0, false) || Fits(1, AreAlike));
    Kind = {Bits, {First, First == AreAlike}};
  }
  // The instruction sees each factor less its offset.
  Product Words;
  int64_t Offsets[2];
  for (unsigned Side : {0, 1}) {
    int64_t Top = int64_t(1) << (Bits - 1);
    Offsets[Side] = Fits(Side, Kind.IsSigned[Side]) ? 0
                    : Kind.IsSigned[Side]           ? Top
                                                    : -Top;
    Words[Side] = word(Factors[Side]);
    if (Offsets[Side])
      Words[Side] =
          compute(Instruction::Xor, Word, {Words[Side], inAllParts(Top)});
  }
  if (Kind.IsSigned[0] && !Kind.IsSigned[1]) {
    std::swap(Words[0], Words[1]);
    std::swap(Offsets[0], Offsets[1]);
    std::swap(Kind.IsSigned[0], Kind.IsSigned[1]);
  }

  Sum = dot(Kind, {Words[0], Words[1], Sum});
  for (unsigned Side : {0, 1}) {
    if (!Offsets[Side])
      continue;
    Product Ones = Words;
    Ones[Side] = inAllParts(1);
    OpId Others = dot(Kind, Ones);
    if (Side && Offsets[0])
      Others =
          compute(Instruction::Add, Word,
                  {Others, constant(Word, uint32_t(steps() * Offsets[0]))});
    Sum = compute(
        Instruction::Add, Word,
        {Sum, compute(Instruction::Mul, Word,
                      {Others, constant(Word, uint32_t(Offsets[Side]))})});
  }
  return Sum;
}

Statement Grouper::run(const Reduction &R, ArrayRef<Product> Terms) {
  OpId Sum = copy(R.Load, 0);
  for (const Product &Factors : Terms)
    Sum = addProducts(Sum, Factors);
  Op Store = Ops[copy(R.Load, 0)];
  Store.K = Op::Kind::Store;
  Store.Operands = {Sum};
  add(std::move(Store));
  isl::set Whole = Old.Domain.preimage(counters(0))
                       .intersect(Old.Domain.preimage(counters(steps() - 1)));
  return {Whole.remove_redundancies(), Old.Position, std::move(Ops),
          Old.Location};
}

/// Adds the terms of the sum \p Id, if all but \p Old are products.
static bool findTerms(const Statement &Stmt, OpId Id, OpId Old,
                      SmallVectorImpl<Product> &Terms) {
  constexpr unsigned MaxTerms = 32;
  const Op &O = Stmt.Ops[Id];
  if (O.Opcode == Instruction::Mul)
    Terms.push_back({O.Operands[0], O.Operands[1]});
  else if (O.Opcode != Instruction::Add)
    return Id == Old;
  return Terms.size() <= MaxTerms &&
         (O.Opcode == Instruction::Mul || all_of(O.Operands, [&](OpId Operand) {
            return findTerms(Stmt, Operand, Old, Terms);
          }));
}

/// The width of the parts in the best instruction that takes all of \p Terms.
static std::optional<unsigned> partBits(const Statement &Stmt, const Machine &M,
                                        ArrayRef<Product> Terms) {
  std::vector<ConstantRange> Ranges = rangesOf(Stmt);
  auto AllFit = [&](unsigned Bits) {
    return all_of(Terms, [&](const Product &Factors) {
      return all_of(Factors, [&](OpId Id) {
        return fits(Ranges[Id], Bits, true) || fits(Ranges[Id], Bits, false);
      });
    });
  };
  if (M.Dots != DotProducts::Halves && AllFit(ByteBits))
    return ByteBits;
  if (M.Dots != DotProducts::LikeBytes && AllFit(HalfBits))
    return HalfBits;
  return std::nullopt;
}

/// Whether \p Stmt is the only statement in its loop over \p Counter.
static bool isAlone(const Scop &S, const Statement &Stmt, unsigned Counter) {
  return count_if(S.Statements, [&](const Statement &Other) {
           return ArrayRef(Other.Position).take_front(Counter + 1) ==
                  ArrayRef(Stmt.Position).take_front(Counter + 1);
         }) == 1;
}

/// The loop over \p Counter, if it holds only statement \p Id and the loops
/// inside it do not depend on it.
static std::optional<SumLoop> loopAt(const Scop &S, StatementId Id,
                                     unsigned Counter) {
  const Statement &Stmt = S.Statements[Id];
  SmallVector<isl::basic_set, 2> Convex = disjuncts(Stmt.Domain);
  if (Convex.size() != 1 || !isAlone(S, Stmt, Counter))
    return std::nullopt;
  SumLoop Loop{Counter};
  isl::aff Own = dimensionOf(Stmt.Domain.space(), Counter);
  for (const isl::aff &Bound : inequalities(Convex.front())) {
    auto Slopes = coefficients(Bound);
    if (!Slopes)
      return std::nullopt;
    int64_t Slope = (*Slopes)[Counter];
    if (!Slope)
      continue;
    isl::aff &End = Slope > 0 ? Loop.First : Loop.Last;
    if (std::abs(Slope) > 1 || !End.is_null() ||
        any_of(drop_begin(*Slopes, Counter + 1), identity()))
      return std::nullopt;
    End = Slope > 0 ? Own.sub(Bound) : Own.add(Bound);
  }
  if (Loop.First.is_null() || Loop.Last.is_null())
    return std::nullopt;
  return Loop;
}

namespace {

/// Decides whether and how one statement's steps are grouped.
class GroupFinder {
public:
  GroupFinder(const Scop &S, StatementId Id, const Reduction &R, unsigned Bits)
      : S(S), Id(Id), Stmt(S.Statements[Id]), R(R), Bits(Bits) {
    for (unsigned Counter : seq(Stmt.depth()))
      Moves.push_back(motionAlong(S, Stmt, Counter));
  }

  std::optional<SumLoop> bestLoop(ArrayRef<Product> Terms) const;
  /// Whether \p Factor changes from one result to its neighbour in memory.
  bool runsAlongResults(OpId Factor) const;

private:
  bool isSummed(unsigned Counter) const {
    return Moves[Counter][R.Store].Path == Motion::Walk::Still;
  }
  bool pays(const Product &Factors, unsigned Counter) const;
  bool slidesWindow(unsigned Counter) const;

  const Scop &S;
  StatementId Id;
  const Statement &Stmt;
  const Reduction &R;
  unsigned Bits;
  std::vector<std::vector<Motion>> Moves;
};

} // namespace

bool GroupFinder::runsAlongResults(OpId Factor) const {
  return any_of(Moves, [&](const std::vector<Motion> &Along) {
    return Along[R.Store].isContiguous() && Along[Factor].Varies;
  });
}

/// A word must be there in memory, or else serve many results.
bool GroupFinder::pays(const Product &Factors, unsigned Counter) const {
  auto IsReused = [&](OpId Factor) {
    return any_of(seq(Stmt.depth()), [&](unsigned Other) {
      return !isSummed(Other) && !Moves[Other][Factor].Varies;
    });
  };
  auto IsInMemory = [&](OpId Factor) {
    std::optional<OpId> Load = loadBehind(Stmt, Factor, Bits);
    return Load && Moves[Counter][*Load].Path == Motion::Walk::Forward &&
           !isWritten(S, Stmt.Ops[*Load].Array);
  };
  return all_of(Factors,
                [&](OpId Factor) { return Moves[Counter][Factor].Varies; }) &&
         (all_of(Factors, IsReused) || all_of(Factors, IsInMemory));
}

/// Such loops are short, and their groups would be no vectors of neighbours.
bool GroupFinder::slidesWindow(unsigned Counter) const {
  return any_of(seq<OpId>(Stmt.Ops.size()), [&](OpId Access) {
    return any_of(enumerate(Moves[Counter][Access].Slopes), [&](auto Slope) {
      return Slope.value() && any_of(seq(Stmt.depth()), [&](unsigned Other) {
               return !isSummed(Other) &&
                      Moves[Other][Access].Slopes[Slope.index()];
             });
    });
  });
}

std::optional<SumLoop> GroupFinder::bestLoop(ArrayRef<Product> Terms) const {
  for (unsigned Counter : reverse(seq(Stmt.depth()))) {
    if (!isSummed(Counter) || slidesWindow(Counter) ||
        !all_of(Terms, [&](const Product &P) { return pays(P, Counter); }))
      continue;
    std::optional<SumLoop> Loop = loopAt(S, Id, Counter);
    if (Loop &&
        constantValue(Loop->Last.sub(Loop->First)).value_or(WordBits) + 1 >=
            WordBits / Bits)
      return Loop;
  }
  return std::nullopt;
}

/// Puts \p Rest in a nest of its own, after the loops that hold only statement
/// \p Id.
static void addRest(Scop &S, StatementId Id, Statement Rest) {
  unsigned Counter = 0;
  while (!isAlone(S, Rest, Counter))
    ++Counter;
  insertAfter(S, Id, std::move(Rest), Counter, "rest");
}

/// The one reduction of \p Stmt, if that is all it does and is of words.
static std::optional<Reduction> plainSum(const Statement &Stmt) {
  const Op &Store = Stmt.Ops.back();
  if (!Store.Ty->isIntegerTy(WordBits) ||
      any_of(Stmt.Ops,
             [&](const Op &O) {
               return O.SetsErrno || (O.K == Op::Kind::Store && &O != &Store) ||
                      O.uses().size() != O.Operands.size();
             }) ||
      count_if(Stmt.Ops, [&](const Op &O) {
        return O.isAccess() && O.Array == Store.Array;
      }) != 2)
    return std::nullopt;
  SmallVector<Reduction, 1> Found = findReductions(Stmt);
  return Found.empty() ? std::nullopt : std::optional(Found.front());
}

static void groupSteps(Scop &S, StatementId Id, const Machine &M) {
  Statement Old = S.Statements[Id];
  std::optional<Reduction> R = plainSum(Old);
  SmallVector<Product> Terms;
  if (!R || R->Kind != RecurKind::Add ||
      !findTerms(Old, Old.Ops.back().Operands[0], R->Load, Terms))
    return;
  std::optional<unsigned> Bits = partBits(Old, M, Terms);
  if (!Bits)
    return;
  GroupFinder Finder(S, Id, *R, *Bits);
  std::optional<SumLoop> Loop = Finder.bestLoop(Terms);
  if (!Loop)
    return;
  for (Product &Factors : Terms)
    if (Finder.runsAlongResults(Factors[0]))
      std::swap(Factors[0], Factors[1]);

  Grouper Groups(S, M, Old, *Loop, *Bits);
  S.Statements[Id] = Groups.run(*R, Terms);
  isl::aff Count = Loop->Last.sub(Loop->First).add_constant(1);
  isl::aff Done =
      Count.scale_down(Groups.steps()).floor().scale(Groups.steps());
  Old.Domain = Old.Domain.intersect(
      whereNonNegative(dimensionOf(Old.Domain.space(), Loop->Counter)
                           .sub(Loop->First)
                           .sub(Done)));
  if (!holds(Old.Domain.intersect_params(S.Context).is_empty()))
    addRest(S, Id, std::move(Old));
}

void poly::formDotProducts(Scop &S, const Machine &M) {
  if (M.Dots == DotProducts::None)
    return;
  for (StatementId Id : reverse(seq<StatementId>(S.Statements.size())))
    groupSteps(S, Id, M);
}
