//===- Options.cpp - The table of options, and how they are parsed --------===//

#include "poly/Support/Options.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace poly;

// Each list is in the order of its enum.
static constexpr StringRef TargetNames[] = {"cpu", "openmp", "gpu",
                                            "gpu-emulated", "mpi"};
static constexpr StringRef TilingNames[] = {"auto",      "none",      "rect",
                                            "wavefront", "diamond",   "split",
                                            "hexagonal", "overlapped"};
static constexpr StringRef SchedulerNames[] = {"auto", "original", "pluto",
                                               "feautrier"};

StringRef poly::name(poly::Target Value) {
  return TargetNames[to_underlying(Value)];
}
StringRef poly::name(Tiling Value) { return TilingNames[to_underlying(Value)]; }
StringRef poly::name(Scheduler Value) {
  return SchedulerNames[to_underlying(Value)];
}

template <typename Enum>
static Error setChoice(Enum &Field, StringRef Value,
                       ArrayRef<StringRef> Names) {
  const StringRef *Found = find(Names, Value);
  if (Found == Names.end())
    return createStringError("use one of: " + join(Names, ", "));
  Field = static_cast<Enum>(Found - Names.begin());
  return Error::success();
}

Error poly::parseName(Tiling &Value, StringRef Name) {
  return setChoice(Value, Name, TilingNames);
}
Error poly::parseName(Scheduler &Value, StringRef Name) {
  return setChoice(Value, Name, SchedulerNames);
}

template <bool Options::*Field>
static Error setSwitch(Options &Opts, StringRef Value) {
  bool On = is_contained({"", "true", "1"}, Value);
  if (!On && !is_contained({"false", "0"}, Value))
    return createStringError("give no value, or true or false");
  Opts.*Field = On;
  return Error::success();
}

template <uint64_t Options::*Field>
static Error setCacheSize(Options &Opts, StringRef Value) {
  // The bounds catch a size meant in kilobytes, and keep tile sizes sane.
  constexpr uint64_t Least = 1024, Most = uint64_t(1) << 30;
  uint64_t Bytes = 0;
  if (Value.getAsInteger(10, Bytes) || Bytes < Least || Bytes > Most)
    return createStringError("give a number of bytes from " + Twine(Least) +
                             " to " + Twine(Most));
  Opts.*Field = Bytes;
  return Error::success();
}

static Error setBudget(Options &Opts, StringRef Value) {
  uint64_t Operations = 0;
  // To isl, zero means no limit at all.
  if (Value.getAsInteger(10, Operations) || Operations == 0)
    return createStringError("give a whole number above zero");
  Opts.Budget = Operations;
  return Error::success();
}

template <std::vector<std::string> Options::*Field>
static Error addPatterns(Options &Opts, StringRef Value) {
  for (StringRef Pattern : split(Value, ',')) {
    if (Pattern.trim().empty() ||
        !expectedToOptional(GlobPattern::create(Pattern)))
      return createStringError(
          "list names of functions, in which * stands for any text");
    (Opts.*Field).push_back(Pattern.trim().str());
  }
  return Error::success();
}

static Error setBisect(Options &Opts, StringRef Value) {
  if (Value.getAsInteger(10, Opts.Bisect.emplace()))
    return createStringError("give a whole number, or zero");
  return Error::success();
}

template <std::string Options::*Field>
static Error setPath(Options &Opts, StringRef Value) {
  Opts.*Field = Value.str();
  return Error::success();
}

static Error setPrinters(Options &Opts, StringRef Value) {
  for (StringRef Stage : split(Value, ',')) {
    if (Stage == "regions")
      Opts.PrintRegions = true;
    else if (Stage == "dependences")
      Opts.PrintDependences = true;
    else if (Stage == "schedule")
      Opts.PrintSchedule = true;
    else if (Stage == "loops")
      Opts.PrintLoops = true;
    else if (Stage == "ptx")
      Opts.PrintPtx = true;
    else
      return createStringError(
          "list some of: regions,dependences,schedule,loops,ptx");
  }
  return Error::success();
}

static constexpr OptionInfo Table[] = {
    {"enable-poly", "",
     "Run Poly in the host's -O1 to -O3 pipelines, as a driver does",
     setSwitch<&Options::Enabled>},
    {"poly-target", "cpu|openmp|gpu|gpu-emulated|mpi",
     "Run on one thread, OpenMP's threads, an NVIDIA GPU or MPI's ranks "
     "(default: cpu, or openmp under -fopenmp)",
     [](Options &Opts, StringRef Value) {
       return setChoice(Opts.Target, Value, TargetNames);
     }},
    {"poly-tiling",
     "auto|none|rect|wavefront|diamond|split|hexagonal|overlapped",
     "The shape of tiles; one that does not apply gives auto and a remark "
     "(default: auto)",
     [](Options &Opts, StringRef Value) {
       return parseName(Opts.Tiling, Value);
     }},
    {"poly-scheduler", "auto|original|pluto|feautrier",
     "Where the order of loops comes from (default: auto, the cost model's "
     "choice)",
     [](Options &Opts, StringRef Value) {
       return parseName(Opts.Scheduler, Value);
     }},
    {"poly-schedule", "FILE", "Steer regions as this schedule file says",
     setPath<&Options::ScheduleFile>},
    {"poly-only", "NAME,...", "Optimize only the functions of these names",
     addPatterns<&Options::Only>},
    {"poly-skip", "NAME,...", "Leave the functions of these names alone",
     addPatterns<&Options::Skip>},
    {"poly-bisect", "COUNT",
     "List each file's regions, and optimize only so many of them", setBisect},
    {"poly-force", "",
     "For tests: ignore profitability and size thresholds, never legality or "
     "budgets",
     setSwitch<&Options::Force>},
    {"poly-trace", "", "Make the program say which version of each region ran",
     setSwitch<&Options::Trace>},
    {"poly-collapse", "",
     "Spread all parallel loops over a GPU's threads, and not just the outer "
     "two (default: on)",
     setSwitch<&Options::Collapse>},
    {"poly-l1-cache", "BYTES",
     "The first-level data cache that tiles are sized for (default: the "
     "processor's)",
     setCacheSize<&Options::L1Bytes>},
    {"poly-l2-cache", "BYTES", "The same for the second level",
     setCacheSize<&Options::L2Bytes>},
    {"poly-budget", "COUNT",
     "The isl operations that one stage may spend on one region, which past "
     "them stays as it was (default: 2000000)",
     setBudget},
    {"poly-print", "regions,dependences,schedule,loops,ptx",
     "Print these stages' results on standard error", setPrinters},
    {"poly-report", "FOLDER",
     "Write there, as JSON, what 'poly explain' shows of each file",
     setPath<&Options::ReportFolder>},
    {"poly-stamp", "TEXT",
     "Do nothing but change the command, for a compiler cache to see",
     [](Options &, StringRef) -> Error { return Error::success(); }},
};

ArrayRef<OptionInfo> poly::optionTable() { return Table; }

static StringRef withoutDashes(StringRef Argument) {
  Argument.consume_front("-");
  Argument.consume_front("-");
  return Argument;
}

bool poly::isPolyOption(StringRef Argument) {
  StringRef Name = withoutDashes(Argument).split('=').first;
  return Argument.starts_with("-") &&
         (Name.starts_with("poly-") || Name == "enable-poly");
}

static Error unknownOption(StringRef Argument, StringRef Name) {
  auto Distance = [&](const OptionInfo &Info) {
    return Info.Name.edit_distance(Name);
  };
  const OptionInfo *Nearest =
      min_element(Table, [&](const OptionInfo &A, const OptionInfo &B) {
        return Distance(A) < Distance(B);
      });
  if (Distance(*Nearest) <= 2)
    return createStringError("unknown option '" + Argument +
                             "'; did you mean '--" + Nearest->Name + "'?");
  return createStringError("unknown option '" + Argument +
                           "'; 'poly --help' lists the options");
}

Error poly::applyOption(Options &Opts, StringRef Argument) {
  auto [Name, Value] = withoutDashes(Argument).split('=');
  for (const OptionInfo &Info : Table) {
    if (Info.Name != Name || !Argument.starts_with("-"))
      continue;
    if (Value.empty() && !Info.ValueName.empty())
      return createStringError("'" + Argument + "' needs a value; write --" +
                               Name + "=" + Info.ValueName);
    if (Error Advice = Info.Set(Opts, Value))
      return createStringError("bad value in '" + Argument +
                               "': " + toString(std::move(Advice)));
    Opts.Arguments.push_back(Argument.str());
    return Error::success();
  }
  return unknownOption(Argument, Name);
}

Error poly::applyOptions(Options &Opts, StringRef Line) {
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Arguments;
  cl::TokenizeGNUCommandLine(Line, Saver, Arguments);
  for (StringRef Argument : Arguments)
    if (Error Failure = applyOption(Opts, Argument))
      return Failure;
  return Error::success();
}

std::string poly::joinOptions(ArrayRef<std::string> Arguments) {
  std::string Line;
  for (const std::string &Argument : Arguments) {
    if (!Line.empty())
      Line += ' ';
    for (char C : Argument) {
      if (isSpace(C) || StringRef("'\"\\").contains(C))
        Line += '\\';
      Line += C;
    }
  }
  return Line;
}

Error poly::applyEnvironment(Options &Opts) {
  if (Error Failure =
          applyOptions(Opts, sys::Process::GetEnv("POLY_OPTIONS").value_or("")))
    return createStringError("POLY_OPTIONS: " + toString(std::move(Failure)));
  return Error::success();
}
