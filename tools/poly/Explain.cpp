//===- Explain.cpp - poly explain -----------------------------------------===//

#include "Commands.h"
#include "CompileCommands.h"
#include "Show.h"
#include "poly/Support/FunctionNames.h"
#include "poly/Support/ScheduleFile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poly;

static constexpr StringLiteral Overview =
    R"help(what Poly does with each loop nest, and why

  poly explain [OPTION...] -- clang -O3 -march=native -c a.c
  poly explain [OPTION...] build/compile_commands.json [SOURCE...]

It also takes every --poly-NAME option.
)help";

static Expected<std::vector<CompileCommand>>
commandsIn(ArrayRef<std::string> Paths) {
  auto Commands = readDatabase(Paths.consume_front());
  if (!Commands || Paths.empty())
    return Commands;
  std::vector<CompileCommand> Chosen;
  for (const std::string &Source : Paths) {
    size_t Before = Chosen.size();
    copy_if(*Commands, std::back_inserter(Chosen),
            [&](const CompileCommand &C) {
              return sys::fs::equivalent(C.File, Source);
            });
    if (Chosen.size() == Before)
      return createStringError("no command compiles '" + Source + "'");
  }
  return Chosen;
}

/// Gives whether the compiler succeeded.
static Expected<bool> compile(StringRef Self, const CompileCommand &C,
                              const Words &Options, const Scratch &Folder) {
  SmallString<128> Here;
  std::error_code Failure = sys::fs::current_path(Here);
  if (!Failure && !C.Folder.empty())
    Failure = sys::fs::set_current_path(C.Folder);
  if (Failure)
    return createFileError(C.Folder, Failure);
  scope_exit GoBack(
      [&] { consumeError(errorCodeToError(sys::fs::set_current_path(Here))); });

  Expected<std::vector<Words>> Commands =
      forLooking(Self, C.Arguments, Folder / "output");
  if (!Commands)
    return Commands.takeError();
  bool IsSuccess = true;
  for (const Words &Arguments : *Commands) {
    Expected<Ending> End = run({Arguments, Options});
    if (!End)
      return End.takeError();
    IsSuccess &= End->IsSuccess;
  }
  return IsSuccess;
}

/// Joins the nests' files as text, which keeps their comments.
static std::string asSchedule(ArrayRef<NestReport> Nests) {
  std::string Head = toText(ScheduleFile()), Text = Head;
  for (const NestReport &Nest : Nests)
    if (!Nest.Schedule.empty())
      Text += Nest.Schedule.substr(Head.size());
  return Text;
}

Error poly::explain(StringRef Self, ArrayRef<const char *> Given) {
  cl::OptionCategory Own("Options");
  cl::opt<std::string> Html(
      "html", cl::ValueOptional, cl::value_desc("FILE"), cl::cat(Own),
      cl::desc("Write one page with pictures, to FILE or standard output"));
  cl::opt<std::string> Schedule(
      "schedule", cl::ValueOptional, cl::value_desc("FILE"), cl::cat(Own),
      cl::desc("Write Poly's choices as a schedule file, likewise"));
  cl::opt<std::string> Function(
      "function", cl::value_desc("NAME"), cl::cat(Own),
      cl::desc("Show only this function; * stands for any text"));
  cl::list<std::string> Paths(cl::Positional, cl::cat(Own));
  auto Before = Given.take_until([](StringRef Word) { return Word == "--"; });
  Expected<Words> Options =
      readCommandLine("poly explain", Overview, Own, Before);
  if (!Options)
    return Options.takeError();

  std::vector<CompileCommand> Commands;
  if ((Given.size() > Before.size() + 1) == !Paths.empty())
    return createStringError("give either -- and a compile command, or a "
                             "compile_commands.json; an output file is written "
                             "as --html=FILE or --schedule=FILE");
  if (Paths.empty())
    Commands.push_back({{Before.end() + 1, Given.end()}});
  else if (Error Failure = commandsIn(Paths).moveInto(Commands))
    return Failure;

  Expected<Scratch> Folder = Scratch::create();
  if (!Folder)
    return Folder.takeError();
  std::string Reports = *Folder / "reports";
  append_values(*Options, "--poly-report=" + Reports, "-enable-poly");
  catchInterrupts();
  Words Failed;
  for (const CompileCommand &C : Commands) {
    Expected<bool> IsSuccess = compile(Self, C, *Options, *Folder);
    if (!IsSuccess)
      return IsSuccess.takeError();
    if (wasInterrupted())
      return createStringError("interrupted");
    if (!*IsSuccess)
      Failed.push_back(C.File.empty() ? C.Arguments.front() : C.File);
  }
  auto Verdict = [&]() -> Error {
    if (Failed.empty())
      return Error::success();
    return createStringError("the command for '" + join(Failed, "', '") +
                             "' failed");
  };
  if (Failed.size() == Commands.size())
    return Verdict();

  std::vector<NestReport> Nests;
  if (!sys::fs::exists(Reports))
    errs() << "poly: no loop was met; a command other than a compiler must "
              "compile afresh, with Poly's drivers\n";
  else if (Error Failure = readReports(Reports).moveInto(Nests))
    return Failure;
  if (!Function.empty())
    erase_if(Nests, [&](const NestReport &Nest) {
      return !namesFunction(Function, Nest.Function);
    });

  bool IsShown = false;
  for (auto [File, Format] :
       {std::pair(&Html, &asHtml), {&Schedule, asSchedule}}) {
    if (!File->getNumOccurrences())
      continue;
    IsShown |= File->empty();
    if (Error Failure =
            writeFile(File->empty() ? "-" : File->c_str(), Format(Nests)))
      return Failure;
  }
  if (!IsShown)
    outs() << asText(Nests);
  return Verdict();
}
