//===- Tiles.cpp - What the MPI library asks about a tile -----------------===//

#include "poly/CodeGen/Mpi/Tiles.h"
#include "poly/Support/IslLoops.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::mpi;

Value *mpi::storeRanges(Frame &F, ArrayRef<Interval> Ranges) {
  Type *Word = F.B.getInt64Ty();
  Value *Words = F.variable(ArrayType::get(Word, 2 * Ranges.size()));
  for (auto [Place, Ends] : enumerate(Ranges)) {
    F.B.CreateStore(Ends.First, F.B.CreateConstGEP1_64(Word, Words, 2 * Place));
    F.B.CreateStore(Ends.Last,
                    F.B.CreateConstGEP1_64(Word, Words, 2 * Place + 1));
  }
  return Words;
}

void mpi::callOrReturn(Frame &F, StringRef Name, ArrayRef<Value *> Arguments) {
  BasicBlock *Stop = BasicBlock::Create(F.B.getContext(), "stop", F.Fn);
  BasicBlock *Next = BasicBlock::Create(F.B.getContext(), "next", F.Fn);
  F.B.CreateCondBr(F.B.CreateIsNull(F.call(Name, F.B.getInt64Ty(), Arguments)),
                   Stop, Next);
  F.B.SetInsertPoint(Stop);
  F.B.CreateRetVoid();
  F.B.SetInsertPoint(Next);
}

static Interval hullOf(Frame &F, const isl::set &Set, unsigned Dimension) {
  return F.range(loopir::lowerRange(F.U.S, valuesOf(Set, Dimension)));
}

static std::string subscriptName(unsigned Dimension) {
  return "_x" + std::to_string(Dimension);
}

/// Turns the first \p Count dimensions into parameters.
static isl::set bindOuter(isl::set Set, unsigned Count) {
  for (unsigned Dimension : seq(Count))
    Set = Set.set_dim_id(isl::dim::set, Dimension,
                         namedId(Set.ctx(), subscriptName(Dimension)));
  return isl::manage(isl_set_move_dims(Set.copy(), isl_dim_param,
                                       count(Set.dim(isl::dim::param)),
                                       isl_dim_set, 0, Count));
}

/// The fewest leading dimensions that must be held still to leave a box.
static unsigned loopsNeeded(const isl::basic_set &Convex, unsigned Rank) {
  unsigned Loops = 0;
  for (const isl::aff &Constraint : inequalities(Convex)) {
    auto Inward = reverse(seq(Rank));
    auto Last = find_if(Inward, [&](unsigned Dimension) {
      return involvesDimension(Constraint, Dimension);
    });
    if (Last != Inward.end())
      Loops = std::max(Loops, depthUsed(isl::manage(isl_aff_set_coefficient_si(
                                  Constraint.copy(), isl_dim_in, *Last, 0))));
  }
  return Loops;
}

namespace {

/// Lists the elements of one array.
struct Lister {
  Frame &F;
  Value *Collector;
  /// The array's number, and the subscripts that are settled.
  SmallVector<Interval> Ranges;

  void add(ArrayRef<Interval> Inner);
  void addExactly(const isl::basic_set &Convex, unsigned Loops);
  void addSlice(const isl::set &Slice);
};

} // namespace

void Lister::add(ArrayRef<Interval> Inner) {
  SmallVector<Interval> All = Ranges;
  append_range(All, Inner);
  callOrReturn(F, "polyMpiAddBox",
               {Collector, storeRanges(F, All), F.constant(All.size())});
}

/// No constraint of \p Slice involves more than one dimension.
void Lister::addSlice(const isl::set &Slice) {
  unsigned Dimensions = count(Slice.tuple_dim());
  for (const isl::basic_set &Box :
       disjuncts(Slice.add_dims(isl::dim::set, 1))) {
    // The added dimension takes the conditions on the parameters.
    std::vector<SmallVector<isl::aff>> Bounds(Dimensions + 1);
    for (const isl::aff &Constraint : inequalities(Box)) {
      unsigned Depth = depthUsed(Constraint);
      Bounds[Depth ? Depth - 1 : Dimensions].push_back(Constraint);
    }
    SmallVector<Interval> Inner;
    for (auto [Dimension, Own] : enumerate(Bounds))
      Inner.push_back(F.range({{loopir::lowerSpan(Own, Dimension)}}));
    F.ifThen(F.holdsAny(Inner.pop_back_val()), [&] { add(Inner); });
  }
}

void Lister::addExactly(const isl::basic_set &Convex, unsigned Loops) {
  unsigned Dimension = Ranges.size() - 1;
  isl::set Slice = bindOuter(Convex, Dimension);
  if (Dimension == Loops || Slice.is_null())
    return addSlice(Slice);
  F.forEach(hullOf(F, Slice, 0), F.constant(1), [&](Value *At) {
    Frame::Scope Names(F);
    Names.bind(subscriptName(Dimension), At);
    Ranges.push_back({At, At});
    addExactly(Convex, Loops);
    Ranges.pop_back();
  });
}

/// The same set, in which each division is known, and has none if it can.
static isl::set simplified(const isl::set &Set) {
  if (!holds(Set.involves_locals()))
    return Set;
  isl::set Hull = withoutDivisions(Set).coalesce();
  return holds(Hull.is_subset(Set))
             ? Hull
             : isl::manage(isl_set_compute_divs(Set.copy()));
}

void mpi::listBoxes(Frame &F, const Phase &Tile, Usage Which,
                    Value *Collector) {
  for (const auto &[Id, Sets] : Tile.Footprints) {
    unsigned Rank = F.U.S.Arrays[Id].Rank;
    Lister Out{F, Collector, {{F.constant(Id), F.constant(Id)}}};
    if (Which != Touches) {
      for (const isl::basic_set &Convex : disjuncts(simplified(Sets[Which])))
        Out.addExactly(Convex, loopsNeeded(Convex, Rank));
      continue;
    }
    for (const isl::basic_set &Convex :
         disjuncts(withoutDivisions(Sets[Which]).coalesce()))
      Out.add(map_to_vector(seq(Rank), [&](unsigned Dimension) {
        return hullOf(F, Convex, Dimension);
      }));
  }
}

/// In vector instructions, of which a core runs two in a cycle.
static double weightOf(const Op &O, unsigned Lanes) {
  constexpr double Division = 16, LibraryCall = 30;
  Intrinsic::ID Which = O.Callee ? O.Callee->getIntrinsicID() : 0;
  if (O.Opcode == Instruction::FDiv || Instruction::isIntDivRem(O.Opcode) ||
      Which == Intrinsic::sqrt ||
      (O.Callee && O.Callee->getName().starts_with("sqrt")))
    return Division;
  return O.Callee && !Which && !O.RarePart ? LibraryCall * Lanes : 1;
}

/// Ops that some loop does not change are taken to be hoisted out of it.
static double secondsEach(const Statement &Stmt, const Machine &M) {
  constexpr double InstructionsPerSecond = 2 * 3e9;
  unsigned Lanes =
      std::max<uint64_t>(1, M.VectorBytes / sizeInBytes(Stmt.Ops.back().Ty));
  SmallVector<uint64_t> Counters;
  uint64_t All = 0;
  for (const Op &O : Stmt.Ops) {
    uint64_t Used = 0;
    for (OpId Use : O.uses())
      Used |= Counters[Use];
    for (unsigned Counter : seq(Stmt.depth()))
      if ((O.K == Op::Kind::Affine && involvesDimension(O.Affine, Counter)) ||
          any_of(O.Subscripts, [&](const Subscript &Sub) {
            return involvesDimension(Sub.Affine, Counter);
          }))
        Used |= uint64_t(1) << Counter;
    Counters.push_back(Used);
    All |= Used;
  }
  double Instructions = 0;
  for (auto [O, Used] : zip(Stmt.Ops, Counters))
    if (O.K == Op::Kind::Compute && Used == All)
      Instructions += weightOf(O, Lanes);
  return std::max(1.0, Instructions) / Lanes / InstructionsPerSecond;
}

Value *mpi::estimateSeconds(Frame &F, const Scop &S, const Phase &Tile) {
  Type *Real = F.B.getDoubleTy();
  Value *Total = ConstantFP::get(Real, 0);
  for (const auto &[Id, Instances] : Tile.Statements) {
    const Statement &Stmt = S.Statements[Id];
    Value *Seconds = ConstantFP::get(Real, secondsEach(Stmt, F.U.M));
    for (unsigned Counter : seq(Stmt.depth())) {
      Value *Extent = F.length(hullOf(F, Instances.Owned, Counter));
      Seconds = F.B.CreateFMul(
          Seconds, F.B.CreateSIToFP(F.max(Extent, F.constant(0)), Real));
    }
    Total = F.B.CreateFAdd(Total, Seconds);
  }
  return Total;
}
