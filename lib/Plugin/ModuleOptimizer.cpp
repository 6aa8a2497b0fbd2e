//===- ModuleOptimizer.cpp - Poly on one module ---------------------------===//

#include "poly/Plugin/ModuleOptimizer.h"
#include "poly/Plugin/Complain.h"
#include "poly/Plugin/Liaison.h"
#include "poly/Plugin/LinkTime.h"
#include "poly/Plugin/OwnMpi.h"
#include "poly/Plugin/Pipeline.h"
#include "poly/Plugin/Selection.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;

static Error prepare(Assignment &Task, Module &M, StringRef Recorded) {
  Options Defaults;
  if (M.getModuleFlag("openmp"))
    Defaults.Target = poly::Target::OpenMP;
  if (Error Failure = applyOptions(Defaults, Recorded))
    return Failure;
  if (Error Failure = readOptions(Defaults).moveInto(Task.Opts))
    return Failure;
  if (Task.Opts.Target == poly::Target::Mpi)
    if (Error Failure = checkLeavesMpiToPoly(M))
      return Failure;
  if (Task.Opts.ScheduleFile.empty())
    return Error::success();
  Expected<ScheduleFile> Entries = readSchedule(Task.Opts.ScheduleFile);
  if (!Entries)
    return Entries.takeError();
  Task.Steering.emplace(M, Task.Opts.ScheduleFile, std::move(*Entries));
  return Error::success();
}

Assignment *ModuleOptimizer::assignment(StringRef Recorded) {
  auto [Known, IsNew] = Assignments.try_emplace(Recorded.str());
  if (!IsNew)
    return Known->second.get();
  auto Task = std::make_unique<Assignment>();
  if (Error Failure = prepare(*Task, M, Recorded)) {
    complain(M, toString(std::move(Failure)));
    return nullptr;
  }
  Task->Opts.Enabled |= When.IsNamed;
  return (Known->second = std::move(Task)).get();
}

ModuleOptimizer::ModuleOptimizer(Module &M, Occasion When) : M(M), When(When) {
  Assignment *Task = assignment("");
  if (!Task)
    return;
  markChoices(M, Task->Opts);
  IsOn =
      Task->Opts.Enabled || hasChosenFunction(M) ||
      any_of(M, [](const Function &F) { return !recordedOptions(F).empty(); });
}

ModuleOptimizer::~ModuleOptimizer() = default;

static bool wantsMisses(LLVMContext &Context, const Options &Opts) {
  return !Opts.ReportFolder.empty() || Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isMissedOptRemarkEnabled("poly");
}

bool ModuleOptimizer::optimize(Function &F, const TargetLibraryInfo &Library) {
  Assignment *Task = isUsersCode(F) ? assignment(recordedOptions(F)) : nullptr;
  if (!Task)
    return false;
  StringRef Reason = When.IsForSpeed
                         ? whyExcluded(F, Library)
                         : "the file is not optimized for speed; compile with "
                           "-O2 or -O3";
  if (Reason.empty())
    return optimizeFunction(F, Library, *Task);
  if (wantsMisses(M.getContext(), Task->Opts))
    declineFunction(F, Library, *Task, Reason);
  return false;
}

void ModuleOptimizer::finish() {
  const Assignment &Task = *assignment("");
  // A debug build uses no entry, and a link finds most regions already done.
  if (Task.Steering && When.IsForSpeed && !When.IsInLink)
    Task.Steering->warnOfStale();
  if (When.IsBeforeLink)
    recordOptions(M, Task.Opts);
}
