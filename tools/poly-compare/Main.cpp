//===- Main.cpp - Checks that Poly keeps a C program's output -------------===//
//
// poly-compare FILE.c [FLAG...] builds the file without Poly, and with Poly by
// default, forced, and forced with OpenMP. All four must print the same, and in
// the forced builds generated code must run in every function marked KERNEL.
// If a flag names a target, it must run there, and OpenMP is left out.
// The traces go to standard output, each line after the name of its build.
//
//===----------------------------------------------------------------------===//

#include "Comparison.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace poly;

/// The functions that \p Text defines with KERNEL at the start of a line.
static std::vector<std::string> kernelsOf(StringRef Text) {
  Regex Definition("^KERNEL[^(]*[^A-Za-z0-9_(]([A-Za-z0-9_]+)\\(");
  std::vector<std::string> Kernels;
  SmallVector<StringRef> Groups;
  for (; !Text.empty(); Text = Text.split('\n').second)
    if (Text.starts_with("KERNEL") && Definition.match(Text, &Groups))
      Kernels.push_back(Groups[1].str());
  return Kernels;
}

static StringRef namedTarget(const Flags &All) {
  for (StringRef Flag : reverse(All))
    if (Flag.consume_front("--poly-target="))
      return Flag;
  return "";
}

static Error checkBuild(StringRef Name, StringRef Source, const Flags &All,
                        const Outcome &Plain, ArrayRef<std::string> MustRun) {
  auto Fail = [&](const Twine &Why) {
    return createStringError("the " + Name + " build: " + Why +
                             "\nto repeat: " + commandWithPoly(Source, All));
  };
  Expected<Outcome> Result = runWithPoly(Source, All, Plain);
  if (!Result)
    return Fail(toString(Result.takeError()));
  for (StringRef Line : split(Result->Trace, '\n'))
    if (!Line.empty())
      outs() << Name << ": " << Line << "\n";
  StringSet<> Ran = Result->functionsThatRan(namedTarget(All));
  for (const std::string &Kernel : MustRun)
    if (!Ran.contains(Kernel))
      return Fail("no generated code ran in '" + Kernel +
                  "'; -Rpass-missed=poly or the trace says why\n" +
                  Result->Trace);
  return Error::success();
}

static Error compare(StringRef Source, Flags All) {
  Expected<std::string> Text = readFile(Source);
  if (!Text)
    return Text.takeError();
  std::vector<std::string> Kernels = kernelsOf(*Text);
  Expected<Outcome> Plain = runPlain(Source, All);
  if (!Plain)
    return createStringError("the plain build: " + toString(Plain.takeError()));

  if (Error Failure = checkBuild("default", Source, All, *Plain, {}))
    return Failure;
  All.emplace_back("--poly-force");
  if (Error Failure = checkBuild("forced", Source, All, *Plain, Kernels))
    return Failure;
  if (!namedTarget(All).empty())
    return Error::success();
  All.emplace_back("--poly-target=openmp");
  return checkBuild("openmp", Source, All, *Plain, Kernels);
}

int main(int Argc, char **Argv) {
  if (Argc < 2 || Argv[1][0] == '-') {
    errs() << "usage: poly-compare FILE.c [FLAG...]\n";
    return 2;
  }
  if (Error Failure = compare(Argv[1], Flags(Argv + 2, Argv + Argc))) {
    WithColor::error(errs(), "poly-compare")
        << toString(std::move(Failure)) << "\n";
    return 1;
  }
  return 0;
}
