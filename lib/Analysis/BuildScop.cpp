//===- BuildScop.cpp - From LLVM IR to a Scop -----------------------------===//

#include "Fields.h"
#include "Steps.h"
#include "poly/Support/Decline.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

namespace {

/// Gives the statements their names, and numbers the inputs and arrays that
/// they use.
class Assembler {
public:
  Assembler(Nest &N, ModelledRegion &Result)
      : N(N), S(Result.Program), Ties(Result.Ties) {}
  void run(std::vector<Statement> Statements);

private:
  InputId addInput(StringRef Stem, Type *Ty, std::optional<Polynomial> Value);
  InputId inputFor(StringRef Stem, Type *Ty, const Polynomial &Value);
  void addParameters(ArrayRef<std::string> Names);
  ArrayId arrayFor(ArrayId Old);
  void finish(Statement &Stmt, unsigned Number);
  void alignParameters();

  Nest &N;
  Scop &S;
  Bindings &Ties;
  DenseMap<ArrayId, ArrayId> Arrays;
  StringSet<> Parameters;
};

} // namespace

InputId Assembler::addInput(StringRef Stem, Type *Ty,
                            std::optional<Polynomial> Value) {
  // A symbol's name is kept for the symbol as a parameter.
  bool IsParameter = Ty->isIntegerTy(64) && Value && Value->asSymbol() &&
                     N.Symbols[*Value->asSymbol()].Name == Stem &&
                     N.Symbols[*Value->asSymbol()].IsBounded;
  auto IsTaken = [&](StringRef Name) {
    const Symbol &Owner = N.Symbols[N.Symbols.named(Name)];
    return (Owner.Name == Name && Owner.IsBounded) ||
           any_of(S.Inputs, [&](const Input &In) { return In.Name == Name; });
  };
  std::string Name = Stem.str();
  for (unsigned Suffix = 1; !IsParameter && IsTaken(Name);)
    Name = (Stem + "_v" + Twine(Suffix++)).str();
  S.Inputs.push_back({Name, Ty});
  Ties.Inputs.push_back(std::move(Value));
  return S.Inputs.size() - 1;
}

InputId Assembler::inputFor(StringRef Stem, Type *Ty, const Polynomial &Value) {
  for (auto [Id, In, Old] : enumerate(S.Inputs, Ties.Inputs))
    if (In.Ty == Ty && Old == Value)
      return Id;
  std::optional<SymbolId> Only = Value.asSymbol();
  return addInput(Only ? N.Symbols[*Only].Name : Stem, Ty, Value);
}

void Assembler::addParameters(ArrayRef<std::string> Names) {
  for (const std::string &Name : Names)
    if (Parameters.insert(Name).second)
      inputFor(Name, Type::getInt64Ty(N.R.Exit->getContext()),
               Polynomial::of(N.Symbols.named(Name)));
}

ArrayId Assembler::arrayFor(ArrayId Old) {
  auto [It, IsNew] = Arrays.try_emplace(Old, S.Arrays.size());
  if (!IsNew)
    return It->second;
  LLVMContext &Context = N.R.Exit->getContext();
  const Shape &From = N.Shapes[Old];
  Array New{From.Name, From.Kind, From.Rank, From.ElementBytes};
  New.Dies = From.Dies;
  New.OnEntry = From.OnEntry;
  New.LacksMemory = From.LacksMemory;
  if (From.Slot)
    New.Base = Ties.LiveOuts[*From.Slot].Slot =
        addInput(From.Name, PointerType::getUnqual(Context), std::nullopt);
  else if (From.Kind != Array::Storage::Local)
    New.Base = inputFor(From.Name, PointerType::getUnqual(Context), From.Base);
  for (const Polynomial &Bytes : From.Strides) {
    bool IsTable = From.Kind == Array::Storage::Rows && New.Strides.empty();
    Stride &Step = New.Strides.emplace_back(IsTable ? 1 : Bytes.content());
    if (IsTable || !Bytes.isConstant())
      Step.Input = inputFor(From.Name + "_stride", Type::getInt64Ty(Context),
                            Bytes.dividedBy(Step.Factor).value_or(Bytes));
  }
  S.Arrays.push_back(std::move(New));
  return It->second;
}

void Assembler::finish(Statement &Stmt, unsigned Number) {
  isl::id Name = namedId(N.Ctx, "S" + Twine(Number));
  isl::set Known = Stmt.Domain.intersect_params(N.Context).coalesce();
  Stmt.Domain = trimmed(Known.gist_params(N.Context)).set_tuple_id(Name);
  addParameters(parametersUsed(Stmt.Domain));
  auto Finish = [&](isl::pw_aff &F) {
    if (F.is_null())
      return;
    F = withDomainName(trimmed(simplifiedOn(F, Known)), Name);
    addParameters(parametersUsed(F));
  };
  for (Op &O : Stmt.Ops) {
    Finish(O.Affine);
    for (Subscript &Sub : O.Subscripts)
      Finish(Sub.Affine);
    if (O.K == Op::Kind::Input)
      O.Input = inputFor("", O.Ty, Polynomial::of(O.Input));
    if (O.isAccess())
      O.Array = arrayFor(O.Array);
  }
}

/// Some of isl's functions want all their operands to list the same parameters.
void Assembler::alignParameters() {
  isl::space All = loopSpace(N.Ctx, 0).params();
  for (const Input &In : S.Inputs)
    if (Parameters.contains(In.Name))
      All = All.add_param(namedId(N.Ctx, In.Name));
  S.Context = S.Context.align_params(All);
  for (Statement &Stmt : S.Statements) {
    Stmt.Domain = Stmt.Domain.align_params(All);
    for (Op &O : Stmt.Ops) {
      O.Affine = aligned(O.Affine, All);
      for (Subscript &Sub : O.Subscripts)
        Sub.Affine = aligned(Sub.Affine, All);
    }
  }
}

void Assembler::run(std::vector<Statement> Statements) {
  Ties.LiveOuts = N.LiveOuts;
  Ties.WriteBacks = N.WriteBacks;
  S.Location = N.R.location();
  llvm::erase_if(Statements, [&](const Statement &Stmt) {
    return holds(Stmt.Domain.intersect_params(N.Context).is_empty());
  });
  mergeCopies(Statements, N.Context);
  rollFields(N, Statements);
  for (auto [Number, Stmt] : enumerate(Statements))
    finish(Stmt, Number);
  for (auto [Number, Part] : enumerate(S.Segments))
    finish(Part.Bounds, Statements.size() + Number);
  S.Statements = std::move(Statements);
  if (S.Statements.empty())
    N.fail("the nest has no effect");

  S.Context = N.Context;
  for (const std::string &Name : parametersUsed(N.Context))
    if (!Parameters.contains(Name))
      S.Context = forgetParameter(S.Context, Name);
  S.Context = trimmed(withoutDivisions(S.Context).remove_redundancies());
  alignParameters();

  for (const Block &B : drop_end(drop_begin(N.Blocks)))
    for (Instruction &I : *B.IR)
      if (I.isLifetimeStartOrEnd())
        Ties.ScopedObjects.push_back(I.getOperand(0));
}

/// One optimistic attempt. It stops at the first step that fails.
static void attempt(Nest &N, ModelledRegion &Result) {
  Indices Values(N);
  std::vector<Statement> Statements;
  const std::function<void()> Steps[] = {
      [&] { findDomains(N, Values); },
      [&] { settleContext(N); },
      [&] { findScratch(N, Values); },
      [&] { findAccesses(N, Values); },
      [&] { findFolds(N, Values); },
      [&] { findRanges(N, Values); },
      [&] { dropOverwrittenHoists(N); },
      [&] { findShapes(N); },
      [&] { findTemporaries(N); },
      [&] { findLiveOuts(N, Values); },
      [&] { placeScalars(N, Values); },
      [&] { Statements = formStatements(N, Values); },
      [&] { Result.Program.Segments = formSegments(N, Values); },
      [&] { Values.settleRecords(); },
      [&] { dropOverwrittenHoists(N); },
      [&] { settleContext(N); },
      [&] { Result.Ties.Assumed = gatherAssumptions(N); },
      [&] { checkOmissions(N); },
      [&] { Assembler(N, Result).run(std::move(Statements)); }};
  for (const std::function<void()> &Step : Steps)
    if (!N.hasFailed())
      Step();
}

Expected<ModelledRegion> poly::buildScop(const Region &R, RegionFinder &Finder,
                                         isl::ctx Ctx, const Options &Opts,
                                         bool MayGuess) {
  constexpr unsigned MaxAttempts = 8;
  Budget Limit(Ctx, Opts.Budget / 2 + 1);
  ModelledRegion Result{{}, {SymbolTable(Ctx, R.Exit->getContext())}};
  Corrections Learned;
  for (unsigned Attempt = 0; Attempt < MaxAttempts; ++Attempt) {
    Result.Ties.Symbols.forgetBounds();
    Nest N(R, Finder, Result.Ties.Symbols, Learned, Ctx);
    N.MayGuess = MayGuess;
    attempt(N, Result);
    Result.IsGuess = N.HasGuessed;
    Result.IsBold = N.IsBold;
    if (Error Exhausted = Limit.check("modelling the nest"))
      return Exhausted;
    if (N.shouldRetry())
      continue;
    if (N.hasFailed() && !Learned.Folds.empty()) {
      Learned = Corrections();
      Learned.MayFold = false;
      continue;
    }
    if (Error Reason = N.takeFailure())
      return Reason;
    return Result;
  }
  return decline("too many of the nest's variables change irregularly");
}
