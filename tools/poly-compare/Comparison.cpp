//===- Comparison.cpp - Building a program with and without Poly ----------===//

#include "Comparison.h"
#include "Paths.h"
#include "Shell.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace llvm;
using namespace poly;

/// Long enough for a loaded machine; past it a command counts as hung.
static constexpr unsigned SecondsAllowed = 120;
/// An odd number, so that work rarely divides evenly.
static constexpr char Threads[] = "3";

StringSet<> Outcome::functionsThatRan(StringRef Target) const {
  StringSet<> Functions;
  for (StringRef Line : split(Trace, '\n')) {
    auto [Place, How] = Line.split(": ran ");
    if (Place.consume_front("poly: ") && !How.empty() && How.contains(Target))
      Functions.insert(Place.rsplit(':').first);
  }
  return Functions;
}

Expected<ScratchFolder> ScratchFolder::create() {
  SmallString<128> Path;
  if (std::error_code Failure = sys::fs::createUniqueDirectory("poly", Path))
    return createStringError("cannot make a temporary folder (" +
                             Failure.message() + "); check TMPDIR");
  return ScratchFolder(Path.str().str());
}

ScratchFolder::~ScratchFolder() {
  if (!Path.empty())
    std::ignore = sys::fs::remove_directories(Path);
}

Expected<std::string> poly::readFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return createFileError(Path, Buffer.getError());
  return (*Buffer)->getBuffer().str();
}

/// Runs \p Command, which must succeed.
static Expected<Outcome> execute(const Flags &Command,
                                 const ScratchFolder &Folder) {
  StringRef Name = sys::path::filename(Command[0]);
  std::string Out = Folder.file(Name) + ".out";
  std::string Err = Folder.file(Name) + ".err";
  std::string Why;
  int Status = sys::ExecuteAndWait(
      Command[0], SmallVector<StringRef>(Command.begin(), Command.end()),
      std::nullopt, {StringRef(), Out, Err}, SecondsAllowed, 0, &Why);

  Outcome Result;
  Error Unread = joinErrors(readFile(Out).moveInto(Result.Output),
                            readFile(Err).moveInto(Result.Trace));
  if (Status == 0)
    return Unread ? Expected<Outcome>(std::move(Unread)) : Result;
  consumeError(std::move(Unread));
  if (Why.empty())
    Why = "exit status " + std::to_string(Status);
  StringRef Last = StringRef(Result.Output).rtrim();
  Last = Last.substr(Last.rfind('\n') + 1);
  return createStringError(Name + " failed: " + Why +
                           (Last.empty() ? "" : "\nits last output: ") + Last +
                           "\n" + Result.Trace);
}

static Flags compileCommand(bool WithPoly, StringRef Source,
                            const Flags &CompilerFlags, StringRef Program) {
  Flags Command;
  if (WithPoly)
    Command = {std::string(DriverDir) + "/poly-clang", "--poly-trace"};
  else
    Command = {std::string(LLVMToolsDir) + "/clang"};
  append_values(Command, "-O3", "-gline-tables-only", "-fno-crash-diagnostics",
                std::string("-I") + HarnessDir, Source.str());
  for (const std::string &Flag : CompilerFlags)
    if (WithPoly || !StringRef(Flag).starts_with("--poly-"))
      Command.push_back(Flag);
  append_values(Command, "-lm", "-o", Program.str());
  return Command;
}

static bool isDistributed(const Flags &CompilerFlags) {
  return is_contained(CompilerFlags, "--poly-target=mpi");
}

/// Runs \p Program on each number of ranks that RANKS lists.
static Expected<Outcome> launch(const std::string &Program,
                                const ScratchFolder &Folder) {
  ErrorOr<std::string> Launcher = sys::findProgramByName("mpirun");
  if (!Launcher)
    return createStringError("cannot find mpirun; install openmpi-bin");
  std::string Counts = sys::Process::GetEnv("RANKS").value_or(Threads);
  Outcome All;
  for (StringRef Ranks : split(Counts, ',')) {
    Expected<Outcome> Own =
        execute({*Launcher, "-n", Ranks.str(), Program}, Folder);
    if (!Own)
      return Own.takeError();
    if (!All.Output.empty() && Own->Output != All.Output)
      return createStringError("the result changes on " + Ranks + " ranks");
    All = {Own->Output, All.Trace + Own->Trace};
  }
  return All;
}

static Expected<Outcome> buildAndRun(bool WithPoly, StringRef Source,
                                     const Flags &CompilerFlags) {
  Expected<ScratchFolder> Folder = ScratchFolder::create();
  if (!Folder)
    return Folder.takeError();
  std::string Program = Folder->file("program");
  Expected<Outcome> Built = execute(
      compileCommand(WithPoly, Source, CompilerFlags, Program), *Folder);
  if (!Built)
    return Built.takeError();
  setenv("OMP_NUM_THREADS", Threads, /*overwrite=*/1);
  return WithPoly && isDistributed(CompilerFlags) ? launch(Program, *Folder)
                                                  : execute({Program}, *Folder);
}

Expected<Outcome> poly::runPlain(StringRef Source, const Flags &CompilerFlags) {
  Expected<Outcome> Plain =
      buildAndRun(/*WithPoly=*/false, Source, CompilerFlags);
  if (Plain && Plain->Output.empty())
    return createStringError("the program prints nothing to compare");
  return Plain;
}

Expected<Outcome> poly::runWithPoly(StringRef Source,
                                    const Flags &CompilerFlags,
                                    const Outcome &Plain) {
  Expected<Outcome> Result =
      buildAndRun(/*WithPoly=*/true, Source, CompilerFlags);
  if (!Result || Result->Output == Plain.Output)
    return Result;
  StringRef Wanted = Plain.Output, Got = Result->Output;
  while (!Wanted.empty() && Wanted.split('\n').first == Got.split('\n').first) {
    Wanted = Wanted.split('\n').second;
    Got = Got.split('\n').second;
  }
  return createStringError(
      "wrong result\nwithout Poly: " + Wanted.split('\n').first +
      "\nwith Poly:    " + Got.split('\n').first + "\n" + Result->Trace);
}

std::string poly::commandWithPoly(StringRef Source,
                                  const Flags &CompilerFlags) {
  Flags Command =
      compileCommand(/*WithPoly=*/true, Source, CompilerFlags, "a.out");
  return join(map_range(Command, shellWord), " ") +
         " && OMP_NUM_THREADS=" + Threads +
         (isDistributed(CompilerFlags) ? " mpirun -n 3" : "") + " ./a.out";
}
