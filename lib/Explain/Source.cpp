//===- Source.cpp - A region's lines and names in the source --------------===//

#include "poly/Explain/Source.h"
#include "poly/Support/FunctionNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poly;

static std::string pathOf(const DILocation &Where) {
  SmallString<128> Path = Where.getFilename();
  if (!Where.getDirectory().empty())
    sys::path::make_absolute(Where.getDirectory(), Path);
  sys::path::remove_dots(Path);
  return Path.str().str();
}

/// The line of \p Where in the function that holds \p Start, or zero.
static unsigned lineBeside(const DILocation &Start, const DILocation *Where) {
  while (Where && Where->getScope()->getSubprogram() !=
                      Start.getScope()->getSubprogram())
    Where = Where->getInlinedAt();
  return Where && Where->getFile() == Start.getFile() ? Where->getLine() : 0;
}

/// Where a front end gives loops no place, LLVM's guess is often in the body.
/// The step to the next iteration is on the loop's first line.
static DebugLoc startOf(llvm::Loop *L) {
  DebugLoc Start = Region{.Loops = {L}}.location();
  const BasicBlock *Latch = L->getLoopLatch();
  if (!Start || !Latch || L->getLocRange().getEnd() != L->getStartLoc())
    return Start;
  for (const BasicBlock *Block :
       {Latch, static_cast<const BasicBlock *>(L->getHeader())})
    for (const Instruction &I : *Block)
      if (unsigned Line = lineBeside(*Start, I.getDebugLoc());
          Line && Line < Start.getLine() && !isa<PHINode>(I) &&
          (I.isTerminator() ||
           I.getDebugLoc().getInlinedAt() != Start.getInlinedAt()))
        Start = DILocation::get(I.getContext(), Line, 0, Start->getScope(),
                                Start->getInlinedAt());
  return Start;
}

NestReport poly::locate(ArrayRef<llvm::Loop *> Loops) {
  const Function &F = *Loops.front()->getHeader()->getParent();
  NestReport Nest{qualifiedName(F.getName()),
                  F.getParent()->getSourceFileName()};
  DebugLoc Start = startOf(Loops.front());
  if (!Start)
    return Nest;
  Nest.File = pathOf(*Start);
  Nest.FirstLine = Nest.LastLine = Start.getLine();
  auto Reach = [&](const DebugLoc &Where) {
    Nest.LastLine = std::max<int64_t>(Nest.LastLine, lineBeside(*Start, Where));
  };
  for (const llvm::Loop *L : Loops) {
    Reach(L->getLocRange().getEnd());
    for (const BasicBlock *Block : L->blocks())
      for (const Instruction &I : *Block)
        Reach(I.getDebugLoc());
  }
  return Nest;
}

unsigned poly::lineIn(const NestReport &Nest, const DebugLoc &Where) {
  for (const DILocation *At = Where; At; At = At->getInlinedAt())
    if (pathOf(*At) == Nest.File)
      return At->getLine();
  return 0;
}

bool poly::isUsersVariable(const DIVariable &Variable, StringRef File) {
  // rustc gives the iterator of each for loop this name.
  StringRef Name = Variable.getName();
  return !Name.empty() && isAlpha(Name[0]) && Name != "iter" &&
         sys::path::filename(Variable.getFilename()) ==
             sys::path::filename(File);
}

static bool isCounterOf(const llvm::Loop &L, const Value *V) {
  while (const auto *Cast = dyn_cast_or_null<CastInst>(V))
    V = Cast->getOperand(0);
  const auto *Phi = dyn_cast_or_null<PHINode>(V);
  return Phi && Phi->getParent() == L.getHeader() &&
         Phi->getType()->isIntegerTy() &&
         any_of(Phi->incoming_values(), [&](const Value *Next) {
           const auto *Step = dyn_cast<BinaryOperator>(Next);
           return Step && Step->getOperand(0) == Phi &&
                  isa<Constant>(Step->getOperand(1));
         });
}

/// The variable that the loop's own line declares, or else one that holds its
/// counter. Those of inlined iterators are in other files.
static std::string counterName(llvm::Loop *L) {
  DebugLoc Start = startOf(L);
  std::pair<int, StringRef> Best;
  for (const BasicBlock *Block : L->blocks())
    for (const Instruction &I : *Block)
      for (const DbgVariableRecord &Record :
           filterDbgVars(I.getDbgRecordRange())) {
        const DILocalVariable *Variable = Record.getVariable();
        if (!Start || !isUsersVariable(*Variable, Start->getFilename()))
          continue;
        bool Counts = any_of(Record.location_ops(),
                             [&](Value *V) { return isCounterOf(*L, V); });
        bool IsDeclared =
            Variable->getLine() == Start.getLine() && !Variable->isParameter();
        if (int Score = 2 * Counts + IsDeclared; Score > Best.first)
          Best = {Score, Variable->getName()};
      }
  return Best.second.drop_until(isAlpha)
      .take_while([](char C) { return isAlnum(C) || C == '_'; })
      .lower();
}

/// The loops around the store that \p Stmt came from. A scalar has no store,
/// and takes the loops of any instruction at its place.
static SmallVector<llvm::Loop *> loopsAround(const Region &R,
                                             const Statement &Stmt) {
  SmallVector<llvm::Loop *> Best;
  for (llvm::Loop *Top : R.Loops)
    for (llvm::Loop *L : Top->getLoopsInPreorder()) {
      unsigned Depth = L->getLoopDepth() - Top->getLoopDepth() + 1;
      auto Holds = [&](const BasicBlock *Block) {
        return any_of(*Block, [&](const Instruction &I) {
          return I.getDebugLoc() == Stmt.Location;
        });
      };
      if (!Stmt.Location || Depth > Stmt.depth() || Depth <= Best.size() ||
          none_of(L->blocks(), Holds))
        continue;
      Best.clear();
      for (llvm::Loop *Around = L; Best.size() < Depth;
           Around = Around->getParentLoop())
        Best.insert(Best.begin(), Around);
    }
  // Where there is only one way further in, the statement took it.
  while (Best.size() < Stmt.depth()) {
    ArrayRef<llvm::Loop *> Inner =
        Best.empty() ? ArrayRef(R.Loops) : ArrayRef(Best.back()->getSubLoops());
    if (Inner.size() != 1)
      break;
    Best.push_back(Inner.front());
  }
  return Best;
}

LoopNames poly::counterNames(const Region &R, const Scop &S) {
  // A loop is known by the positions that lead to it.
  std::map<std::vector<unsigned>, std::string> Known;
  auto Place = [](const Statement &Stmt, unsigned Depth) {
    return ArrayRef(Stmt.Position).take_front(Depth + 1).vec();
  };
  for (const Statement &Stmt : S.Statements)
    for (auto [Depth, L] : enumerate(loopsAround(R, Stmt)))
      if (std::string &Name = Known[Place(Stmt, Depth)]; Name.empty())
        Name = counterName(L);

  LoopNames Result;
  for (const Statement &Stmt : S.Statements) {
    Names &Own = Result[Stmt.name()];
    for (unsigned Depth : seq(Stmt.depth()))
      Own.push_back(Known[Place(Stmt, Depth)]);
    auto IsInput = [&](const std::string &Name) {
      return any_of(S.Inputs, [&](const Input &In) { return In.Name == Name; });
    };
    for (std::string &Name : reverse(Own))
      if (llvm::count(Own, Name) > 1 || Name == "none" || IsInput(Name))
        Name.clear();
    for (std::string &Name : Own)
      for (unsigned Letter = 0; Name.empty(); ++Letter) {
        std::string Next = Letter < 4 ? std::string(1, char('i' + Letter))
                                      : "i" + std::to_string(Letter + 1);
        if (!is_contained(Own, Next) && !IsInput(Next))
          Name = Next;
      }
  }
  return Result;
}
