//===- Liaison.cpp - Between one function's regions and the user ----------===//

#include "poly/Plugin/Liaison.h"
#include "poly/CodeGen/PointLoops.h"
#include "poly/CodeGen/Trace.h"
#include "poly/Explain/CText.h"
#include "poly/Explain/Pictures.h"
#include "poly/Explain/Reasons.h"
#include "poly/Explain/Source.h"
#include "poly/Explain/SymbolNames.h"
#include "poly/Plugin/Complain.h"
#include "poly/Support/Decline.h"
#include "poly/Support/Remarks.h"
#include "poly/Transform/Schedule/Resolve.h"

#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poly;

void Liaison::numberLoops(RegionFinder &Finder) {
  if (!Task.Steering && !isReporting())
    return;
  for (llvm::Loop *L : Finder.Loops.getLoopsInPreorder()) {
    HasMetRegion |= isKeptOriginal(*L);
    if ((L->isOutermost() ||
         LoopNumbers.contains(L->getParentLoop()->getHeader())) &&
        !Finder.isColdCopy(*L))
      LoopNumbers.try_emplace(L->getHeader(), LoopNumbers.size() + 1);
  }
}

bool Liaison::admits(const Region &R) {
  if (!Task.Opts.Bisect)
    return true;
  bool IsAdmitted = ++Task.RegionsMet <= *Task.Opts.Bisect;
  errs() << "poly: bisect: " << (IsAdmitted ? "" : "NOT ") << "trying region "
         << Task.RegionsMet << " of " << F.getParent()->getSourceFileName()
         << ", " << placeInTrace(F, R.location()) << '\n';
  return IsAdmitted;
}

void Liaison::begin(const Region &R, const Scop &S, bool IsShown) {
  User.reset();
  Current.reset();
  Planned.reset();
  if (!IsShown || (!Task.Steering && !isReporting()))
    return;
  Named = entryNaming(F, LoopNumbers.lookup(R.Loops.front()->getHeader()), S);
  bool IsFirst = !std::exchange(HasMetRegion, true);
  const RegionSchedule *Asked =
      Task.Steering ? Task.Steering->find(F, Named, IsFirst) : nullptr;
  if (isReporting()) {
    Current = locate(R.Loops);
    Counters = counterNames(R, S);
  }
  if (Asked || isReporting())
    User = {Asked, Counters};
}

Error Liaison::planFailed(Error Reason) {
  if (!User || !User->Asked)
    return Reason;
  return handleErrors(
      std::move(Reason),
      [&](const BadSchedule &Fault) {
        Task.Steering->diagnose(Fault.message(), DS_Error);
        return decline("its schedule has a fault; correct or remove the entry");
      },
      [&](std::unique_ptr<Decline> Why) {
        Task.Steering->diagnose(Twine(User->Asked->Line) +
                                    ": this entry is ignored: " + Why->Reason,
                                DS_Warning);
        return Error(std::move(Why));
      });
}

void Liaison::planned(const Plan &P) {
  if (User)
    for (const std::string &Warning : User->Warnings)
      Task.Steering->diagnose(Warning, DS_Warning);
  if (User && User->Asked && User->Chosen.empty())
    Task.Steering->diagnose(Twine(User->Asked->Line) +
                                ": this entry is ignored: a schedule cannot "
                                "steer loops whose bounds depend on data",
                            DS_Warning);
  if (Current)
    Planned = P;
}

void Liaison::optimized(const Region &R, StringRef Summary,
                        ArrayRef<std::string> Notes) {
  remarkOptimized(*R.Path.front(), R.location(), Summary);
  if (Current)
    Current->Summary +=
        (Current->Summary.empty() ? "" : "; and a version with ") +
        Summary.str();
  for (const std::string &Note : Notes)
    unmet(R, Note);
}

void Liaison::unmet(const Region &R, const std::string &Note) {
  remarkUnmet(*R.Path.front(), R.location(), Note);
  if (Current)
    Current->Notes.push_back(Note);
}

/// The statement's last line, to know it by.
static std::string glimpse(const Scop &S, const Statement &Stmt,
                           const Names &Counters, Renaming Own) {
  constexpr size_t Length = 70;
  for (auto [Counter, Name] : enumerate(Counters))
    Own[loopir::counterName(Counter)] = Name;
  Names Lines = statementToC(
      S, loopir::lowerBody(std::make_shared<Statement>(Stmt)), Own);
  std::string Text = Lines.empty() ? "" : Lines.back();
  return Text.size() > Length ? Text.substr(0, Length) + " ..." : Text;
}

void Liaison::describePlan(NestReport &Nest, SymbolNames &Source) {
  Scop &S = Planned->Source;
  Renaming Inputs = Source.rename(S);
  Budget Spent(S.ctx(), 2 * Task.Opts.Budget);
  if (!User->Chosen.empty()) {
    Named.Comment =
        (sys::path::filename(Nest.File) + ":" + Twine(Nest.FirstLine)).str();
    Named.Nests = User->Chosen;
    for (const Statement &Stmt : S.Statements)
      if (auto Own = User->Loops.find(Stmt.name()); Own != User->Loops.end())
        Named.Loops.push_back(
            {Own->first, Own->second, glimpse(S, Stmt, Own->second, Inputs)});
    Nest.Chosen = toText(Named);
    Nest.Schedule = toText(User->Asked ? *User->Asked : Named);
  }
  nameOtherLoops(Counters, S);
  Nest.Loops = loopsToC(*Planned, Counters, Inputs);
  Nest.Pictures = picturesOf(*Planned, User->Deps, Counters);
  if (Spent.failed())
    Nest.Pictures.clear();
  if (Planned->Allocates)
    Nest.Fallbacks.emplace_back("malloc gives no scratch memory");
}

void Liaison::end(const Bindings &Ties, const SizeTest &Size) {
  if (!Current)
    return;
  Current->IsOptimized = true;
  SymbolNames Source(Ties, F);
  Current->Fallbacks = fallbacksOf(Ties, Size, Source);
  if (Planned)
    describePlan(*Current, Source);
  Reports.push_back(std::move(*Current));
  Current.reset();
}

void Liaison::missed(llvm::Loop &L, Error Reason) {
  Reason = handleErrors(std::move(Reason), [&](std::unique_ptr<Decline> Why) {
    if (isReporting()) {
      NestReport Nest = locate(&L);
      std::tie(Nest.Summary, Nest.Advice) = causeAndAdvice(Why->Reason);
      Nest.CulpritLine = lineIn(Nest, Why->Where);
      // A nest often fails for the reason that the one around it did.
      if (Reports.empty() || Reports.back().Summary != Nest.Summary ||
          Reports.back().CulpritLine != Nest.CulpritLine ||
          Nest.FirstLine < Reports.back().FirstLine ||
          Nest.LastLine > Reports.back().LastLine)
        Reports.push_back(std::move(Nest));
    }
    return Error(std::move(Why));
  });
  remarkMissed(*L.getHeader(), locationOf(L), std::move(Reason));
}

void Liaison::finish(const LoopInfo &Loops) {
  if (!isReporting())
    return;
  // Those of inline functions and templates are mostly a library's.
  for (llvm::Loop *L : Loops)
    if (L->isInnermost() && !F.hasLinkOnceLinkage() &&
        LoopNumbers.contains(L->getHeader()) && !isKeptOriginal(*L)) {
      NestReport &Single = Reports.emplace_back(locate(L));
      Single.IsSingle = true;
      Single.Summary = "a single loop, which is left to LLVM's vectorizer";
    }
  if (Reports.empty())
    return;
  if (Error Failure = writeReports(Task.Opts.ReportFolder, Reports))
    complain(*F.getParent(),
             "cannot write the report: " + toString(std::move(Failure)));
}
