//===- Main.cpp - The poly command, the drivers and the shims -------------===//
//
// One program, which acts by the name of its file: "poly-clang" is a driver,
// "clang" is a shim, and any other name is the poly command.
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Driver.h"
#include "Paths.h"
#include "Shell.h"
#include "poly/Support/Options.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace poly;

static void printHelp() {
  outs() << R"help(Poly, a polyhedral loop optimizer for LLVM

Usage:
  poly explain -- COMMAND   show what Poly does with each loop nest, and why
  poly tune --build COMMAND --run COMMAND
                            search for a faster schedule
  poly doctor               check the compilers and libraries that Poly needs
  poly flags [--link]       print the flags for a plain clang or flang
  eval "$(poly env)"        put on PATH an opt, clang and flang that load Poly
  poly options              print the options below as a Markdown table
  poly --help               also after explain and tune
  poly --version

Drivers, which turn Poly on and pass all other arguments to their host:
)help";
  for (const Host &H : hosts())
    outs() << "  poly-" << H.Name << "\n";
  outs() << "\nOptions, as drivers and POLY_OPTIONS take them (hosts take "
            "-mllvm -NAME):\n";
  for (const OptionInfo &Info : optionTable())
    outs() << "  --" << Info.Name << (Info.ValueName.empty() ? "" : "=")
           << Info.ValueName << "\n      " << Info.Help << "\n";
}

static void printOptionTable() {
  outs() << "| Option | Meaning |\n|---|---|\n";
  for (const OptionInfo &Info : optionTable())
    outs() << "| `--" << Info.Name << (Info.ValueName.empty() ? "" : "=")
           << join(split(Info.ValueName, '|'), "\\|") << "` | " << Info.Help
           << ". |\n";
}

Expected<Words> poly::readCommandLine(const char *Name, StringRef Overview,
                                      cl::OptionCategory &Own,
                                      ArrayRef<const char *> Given) {
  SmallVector<const char *> Rest{Name};
  Options Checked;
  for (const char *Word : Given)
    if (!isPolyOption(Word))
      Rest.push_back(Word);
    else if (Error Failure = applyOption(Checked, Word))
      return Failure;
  cl::HideUnrelatedOptions(Own);
  cl::ParseCommandLineOptions(Rest.size(), Rest.data(), Overview);
  // A build may change its folder.
  if (SmallString<128> Path(Checked.ScheduleFile);
      !Path.empty() && !sys::fs::make_absolute(Path))
    Checked.Arguments.push_back(("--poly-schedule=" + Path).str());
  return Checked.Arguments;
}

static Error printEnvironment(StringRef Self) {
  std::string Shims = installedFile(Self, "shims");
  if (!sys::fs::is_directory(Shims))
    return createStringError("cannot find '" + Shims +
                             "'; run 'make' in Poly's folder");
  if (is_contained(Shims, ':'))
    return createStringError("PATH cannot hold '" + Shims +
                             "'; move Poly to a path without a colon");
  outs() << "export PATH=" << shellWord(Shims) << ":"
         << shellWord(sys::path::parent_path(Self)) << "${PATH:+\":$PATH\"}\n";
  return Error::success();
}

static Error run(StringRef Self, ArrayRef<const char *> Given) {
  StringRef Name = sys::path::filename(Self);
  Role R = Name.consume_front("poly-") ? Role::Driver : Role::Shim;
  for (const Host &H : hosts())
    if (H.Name == Name)
      return runHost(H, R, Self, Given);

  for (auto [Word, Action] : {std::pair(StringRef("explain"), &explain),
                              {"tune", tune},
                              {"doctor", doctor},
                              {"flags", printFlags}})
    if (!Given.empty() && Word == Given.front())
      return Action(Self, Given.drop_front());

  StringRef Command = Given.size() == 1 ? Given.front() : "";
  if (Command == "env")
    return printEnvironment(Self);
  if (Command == "--version")
    outs() << "Poly " << Version << " for LLVM " LLVM_VERSION_STRING "\n";
  else if (Command == "--help" || Command == "-h")
    printHelp();
  else if (Command == "options")
    printOptionTable();
  else
    return createStringError("give one of: explain, tune, doctor, flags, env, "
                             "options, --help, --version");
  return Error::success();
}

int main(int Argc, const char **Argv) {
  static char Anchor;
  std::string Self = sys::fs::getMainExecutable(Argv[0], &Anchor);
  if (Error Failure = run(Self, ArrayRef(Argv + 1, Argv + Argc))) {
    WithColor::error(errs(), "poly") << toString(std::move(Failure)) << "\n";
    return 1;
  }
  return 0;
}
