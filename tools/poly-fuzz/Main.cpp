//===- Main.cpp - Compares Poly with plain builds on random nests ---------===//

#include "Comparison.h"
#include "Constructs.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <map>

using namespace llvm;
using namespace poly;
using namespace poly::fuzz;

static cl::OptionCategory Category("poly-fuzz options");
static cl::opt<uint64_t> FirstSeed("seed", cl::init(1), cl::cat(Category),
                                   cl::desc("The seed of the first nest"));
static cl::opt<unsigned> Count("count", cl::init(100), cl::cat(Category),
                               cl::desc("How many nests to try"));
static cl::opt<unsigned> BatchSize("batch", cl::init(4), cl::cat(Category),
                                   cl::desc("How many nests share a program"));
static cl::opt<std::string> KeepFolder("keep", cl::init("poly-failures"),
                                       cl::cat(Category),
                                       cl::desc("The folder for failures"));
static cl::opt<unsigned>
    LeastReach("min-reach", cl::init(0), cl::cat(Category),
               cl::desc("Fail unless generated code runs in this percentage"));
static cl::opt<std::string>
    OnlyShape("shape", cl::cat(Category),
              cl::desc("Write only nests of this shape"));
static cl::opt<bool> Print("print", cl::cat(Category),
                           cl::desc("Only print the nests, as one program"));
static cl::list<std::string> ExtraFlags(cl::Positional, cl::cat(Category),
                                        cl::desc("[-- compiler flags]"));

static constexpr const char *TimeTiles[] = {"wavefront", "split", "diamond",
                                            "hexagonal", "overlapped"};

static ExitOnError ExitOnFailure("poly-fuzz: ");

namespace {

struct Tally {
  unsigned Nests = 0, Ran = 0, RanThreads = 0;
};

/// Tries batches of nests, and counts what happened.
class Campaign {
public:
  void tryBatch(ArrayRef<uint64_t> Seeds);
  /// Prints the counts. Returns whether all went well.
  bool report(ArrayRef<uint64_t> Seeds) const;

private:
  void tryBuilds(ArrayRef<uint64_t> Seeds, ArrayRef<Flags> Builds);
  void keep(ArrayRef<uint64_t> Seeds, const Flags &Build, StringRef Why);

  ScratchFolder Folder = ExitOnFailure(ScratchFolder::create());
  StringSet<> Ran, RanThreads;
  /// The nests that ran in each shape of time tiles.
  std::map<StringRef, StringSet<>> Tiled;
  unsigned Failures = 0;
};

} // namespace

static std::string programFor(ArrayRef<uint64_t> Seeds) {
  std::vector<std::string> Kernels;
  for (uint64_t Seed : Seeds) {
    Kernel K(Seed);
    StringRef Shape = writeBody(K, OnlyShape);
    Kernels.push_back("// Shape: " + Shape.str() + "\n" + K.print());
  }
  return printProgram(Seeds, Kernels);
}

static void writeFile(StringRef Path, StringRef Text) {
  ExitOnFailure(writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Text;
    return Error::success();
  }));
}

/// A flag for each instruction set that this processor runs.
static Flags runnableProcessors() {
  if (!Triple(sys::getProcessTriple()).isX86_64())
    return {"-mcpu=native"};
  StringMap<bool> Features = sys::getHostCPUFeatures();
  Flags Processors = {"-march=native", "-march=x86-64"};
  if (Features.lookup("avx2") && Features.lookup("fma"))
    Processors.emplace_back("-march=x86-64-v3");
  if (Features.lookup("avx512vl"))
    Processors.emplace_back("-march=x86-64-v4");
  return Processors;
}

/// One forced build for each target. They differ in Poly's options alone, so
/// one plain build serves for all.
static std::vector<Flags> randomBuilds(uint64_t Seed) {
  Random Rng(~Seed);
  std::string Processor = Rng.from(runnableProcessors());
  std::string Level = Rng.oneOf({"-O3", "-O3", "-O2"});
  std::vector<Flags> Builds;
  for (std::string Target : {"cpu", "openmp"}) {
    Flags Build = {Processor,
                   Level,
                   "-w",
                   "--poly-force",
                   "--poly-target=" + Target,
                   std::string("--poly-scheduler=") +
                       Rng.oneOf({"auto", "auto", "auto", "original", "pluto",
                                  "feautrier"})};
    if (Rng.percent(50))
      Build.push_back(
          std::string("--poly-tiling=") +
          (Rng.percent(20)
               ? Rng.oneOf({"none", "rect"})
               : TimeTiles[Rng.between(0, std::size(TimeTiles) - 1)]));
    // Tiny caches make small inputs span many tiles.
    if (Rng.percent(70))
      append_values(Build, "--poly-l1-cache=2048", "--poly-l2-cache=16384");
    append_range(Build, ExtraFlags);
    Builds.push_back(std::move(Build));
  }
  // A target among the extra flags would make both builds the same.
  if (any_of(ExtraFlags,
             [](StringRef Flag) { return Flag.starts_with("--poly-target="); }))
    Builds.pop_back();
  return Builds;
}

void Campaign::keep(ArrayRef<uint64_t> Seeds, const Flags &Build,
                    StringRef Why) {
  ++Failures;
  ExitOnFailure(errorCodeToError(sys::fs::create_directories(KeepFolder)));
  std::string Stem =
      formatv("{0}/seed-{1}", KeepFolder.getValue(), Seeds.front());
  writeFile(Stem + ".c", programFor(Seeds));
  writeFile(Stem + ".txt",
            commandWithPoly(Stem + ".c", Build) + "\n\n" + Why.str());
  outs() << "FAIL " << Stem << ".c: " << Why.split('\n').first << "\n";
  outs().flush();
}

void Campaign::tryBuilds(ArrayRef<uint64_t> Seeds, ArrayRef<Flags> Builds) {
  auto Fail = [&](const Flags &Build, const std::string &Why) {
    // Blame single nests where they fail alone too.
    unsigned Before = Failures;
    if (Seeds.size() > 1)
      for (uint64_t Seed : Seeds)
        tryBuilds(Seed, Builds);
    if (Failures == Before)
      keep(Seeds, Build, Why);
  };

  std::string Source = Folder.file("nests.c");
  writeFile(Source, programFor(Seeds));
  Expected<Outcome> Plain = runPlain(Source, Builds.front());
  if (!Plain)
    return Fail(Builds.front(),
                "even without Poly, " + toString(Plain.takeError()));
  for (const Flags &Build : Builds) {
    Expected<Outcome> Result = runWithPoly(Source, Build, *Plain);
    if (!Result)
      return Fail(Build, toString(Result.takeError()));
    Ran.insert_range(Result->functionsThatRan().keys());
    RanThreads.insert_range(Result->functionsThatRan("openmp").keys());
    for (StringRef Shape : TimeTiles)
      Tiled[Shape].insert_range(Result->functionsThatRan(Shape).keys());
  }
}

void Campaign::tryBatch(ArrayRef<uint64_t> Seeds) {
  tryBuilds(Seeds, randomBuilds(Seeds.front()));
}

bool Campaign::report(ArrayRef<uint64_t> Seeds) const {
  std::map<StringRef, Tally> ByShape;
  Tally All;
  for (uint64_t Seed : Seeds) {
    Kernel K(Seed);
    std::string Name = "kernel_" + std::to_string(Seed);
    for (Tally *T : {&All, &ByShape[writeBody(K, OnlyShape)]}) {
      ++T->Nests;
      T->Ran += Ran.contains(Name);
      T->RanThreads += RanThreads.contains(Name);
    }
  }
  constexpr char Row[] = "{0,-18} {1,6} {2,6} {3,8}\n";
  outs() << formatv(Row, "shape", "nests", "ran", "threads");
  for (const auto &[Shape, T] : ByShape)
    outs() << formatv(Row, Shape, T.Nests, T.Ran, T.RanThreads);
  for (const auto &[Shape, Nests] : Tiled)
    outs() << formatv("{0} tiles ran in {1}\n", Shape, Nests.size());
  outs() << formatv("{0} nests; generated code ran in {1}, on threads in {2}; "
                    "{3} failed\n",
                    All.Nests, All.Ran, All.RanThreads, Failures);

  bool Reached = 100 * uint64_t(All.Ran) >= uint64_t(LeastReach) * All.Nests;
  if (!Reached)
    outs() << "FAIL: generated code ran in under " << LeastReach << "%\n";
  return Reached && Failures == 0;
}

int main(int Argc, char **Argv) {
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(
      Argc, Argv, "Compares Poly with plain builds on random loop nests\n");
  if (Count == 0 || BatchSize == 0 || FirstSeed > INT64_MAX)
    ExitOnFailure(createStringError(
        "--count and --batch must be above zero, and --seed below 2^63"));

  if (Kernel K(0); !OnlyShape.empty() && writeBody(K, OnlyShape) != OnlyShape)
    ExitOnFailure(createStringError("there is no shape '" + OnlyShape +
                                    "'; a run without --shape lists them"));

  auto Seeds = to_vector(seq<uint64_t>(FirstSeed, FirstSeed + Count));
  if (Print) {
    outs() << programFor(Seeds);
    return 0;
  }
  Campaign C;
  for (size_t Done = 0; Done < Seeds.size(); Done += BatchSize)
    C.tryBatch(ArrayRef(Seeds).drop_front(Done).take_front(BatchSize));
  return C.report(Seeds) ? 0 : 1;
}
