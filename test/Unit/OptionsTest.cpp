//===- OptionsTest.cpp - Parsing options ----------------------------------===//

#include "poly/Support/Options.h"

#include "gtest/gtest.h"

#include <cstdlib>

using namespace llvm;
using namespace poly;

static Options parse(ArrayRef<StringRef> Arguments) {
  Options Opts;
  for (StringRef Argument : Arguments)
    EXPECT_EQ(toString(applyOption(Opts, Argument)), "");
  return Opts;
}

static std::string complaint(StringRef Argument) {
  Options Opts;
  return toString(applyOption(Opts, Argument));
}

TEST(Options, EachSetsItsField) {
  Options Opts =
      parse({"-enable-poly", "--poly-target=openmp", "-poly-tiling=overlapped",
             "--poly-scheduler=feautrier", "--poly-force", "--poly-trace",
             "--poly-l1-cache=2048", "--poly-l2-cache=16384", "--poly-budget=7",
             "--poly-print=regions,loops"});
  EXPECT_TRUE(Opts.Enabled && Opts.Force && Opts.Trace);
  EXPECT_EQ(Opts.Target, poly::Target::OpenMP);
  EXPECT_EQ(Opts.Tiling, Tiling::Overlapped);
  EXPECT_EQ(Opts.Scheduler, Scheduler::Feautrier);
  EXPECT_EQ(Opts.L1Bytes, 2048U);
  EXPECT_EQ(Opts.L2Bytes, 16384U);
  EXPECT_EQ(Opts.Budget, 7U);
  EXPECT_TRUE(Opts.PrintRegions && Opts.PrintLoops);
  EXPECT_FALSE(Opts.PrintDependences || Opts.PrintSchedule);
}

TEST(Options, TheLastOneWins) {
  EXPECT_FALSE(parse({"--poly-force", "--poly-force=false"}).Force);
  EXPECT_EQ(parse({"--poly-tiling=rect", "--poly-tiling=none"}).Tiling,
            Tiling::None);
}

TEST(Options, NamesMatchTheEnums) {
  EXPECT_EQ(name(poly::Target::OpenMP), "openmp");
  EXPECT_EQ(name(Tiling::Wavefront), "wavefront");
  EXPECT_EQ(name(Tiling::Hexagonal), "hexagonal");
  EXPECT_EQ(name(Scheduler::Pluto), "pluto");
}

TEST(Options, ComplaintsSayWhatToDo) {
  EXPECT_EQ(complaint("--poly-froce"),
            "unknown option '--poly-froce'; did you mean '--poly-force'?");
  EXPECT_EQ(complaint("fast"),
            "unknown option 'fast'; 'poly --help' lists the options");
  EXPECT_EQ(complaint("--poly-target"),
            "'--poly-target' needs a value; write "
            "--poly-target=cpu|openmp|gpu|gpu-emulated|mpi");
  EXPECT_EQ(complaint("--poly-target=tpu"),
            "bad value in '--poly-target=tpu': use one of: cpu, openmp, gpu, "
            "gpu-emulated, mpi");
  EXPECT_EQ(complaint("--poly-l1-cache=32"),
            "bad value in '--poly-l1-cache=32': give a number of bytes from "
            "1024 to 1073741824");
}

TEST(Options, RejectsBadValues) {
  for (StringRef Bad :
       {"--poly-budget=0", "--poly-budget=-1", "--poly-budget=1e6",
        "--poly-budget=99999999999999999999", "--poly-l2-cache=1M",
        "--poly-force=maybe", "--poly-print=loops,", "--poly-tiling=Rect",
        "poly-force", ""})
    EXPECT_NE(complaint(Bad), "") << Bad.str();
}

TEST(Options, ANamedTargetBeatsTheDefault) {
  Options Threaded;
  Threaded.Target = poly::Target::OpenMP;
  setenv("POLY_OPTIONS", "--poly-force", /*overwrite=*/1);
  EXPECT_EQ(cantFail(readOptions(Threaded)).Target, poly::Target::OpenMP);
  setenv("POLY_OPTIONS", " --poly-force\t'--poly-target=cpu' ", 1);
  EXPECT_EQ(cantFail(readOptions(Threaded)).Target, poly::Target::Cpu);
  unsetenv("POLY_OPTIONS");
}

TEST(Options, ABadEnvironmentIsNotIgnored) {
  unsetenv("POLY_OPTIONS");
  EXPECT_FALSE(cantFail(readOptions()).Enabled);
  setenv("POLY_OPTIONS", "--poly-budget=none", /*overwrite=*/1);
  EXPECT_EQ(toString(readOptions().takeError()),
            "POLY_OPTIONS: bad value in '--poly-budget=none': give a whole "
            "number above zero");
  unsetenv("POLY_OPTIONS");
}
