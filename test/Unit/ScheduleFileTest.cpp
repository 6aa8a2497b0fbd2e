//===- ScheduleFileTest.cpp - Reading and writing schedule files ----------===//

#include "poly/Support/ScheduleFile.h"
#include "poly/Support/FunctionNames.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace poly;

static constexpr StringLiteral Everything = R"yaml(version: 1
regions:
  - function: "ns::f(int, char const*)"
    file: a.cpp
    first-loop: 2
    fingerprint: 00c0ffee
    loops:
      S0: [i]
      S1: [i, j]
    distribute:
      - fuse: [S0]
        isl: "{ S0[i] -> [-i] }"
        vectorize: none
      - fuse: [S1]
        lead: S1
        scheduler: pluto
        shift: {S1: {i: -1}}
        skew: {j: {i: 2}}
        reverse: [j]
        interchange: [j, i, j]
        shape: rect
        tile: {j: 64}
        unroll-and-jam: {i: 4}
        vectorize: j
        parallelize: [i, j]
        pack: true
)yaml";

static std::string rewritten(StringRef Text) {
  Expected<ScheduleFile> File = parseSchedule(Text);
  return File ? toText(*File) : toString(File.takeError());
}

static std::string faultIn(const std::string &Key) {
  return rewritten("version: 1\nregions:\n  - function: f\n    " + Key);
}

TEST(ScheduleFile, IsWrittenAsItIsRead) {
  EXPECT_EQ(rewritten(Everything), Everything);
}

TEST(ScheduleFile, MayBeUtf16) {
  std::string Wide = "\xFF\xFE";
  for (char C : Everything)
    Wide += {C, '\0'};
  EXPECT_EQ(rewritten(Wide), Everything);
}

TEST(ScheduleFile, NeedsItsVersion) {
  EXPECT_EQ(rewritten(""), "1: a schedule file begins with 'version: 1'");
  EXPECT_EQ(rewritten("new: key\nversion: 2"),
            "2: this Poly reads version 1, and not '2'");
}

TEST(ScheduleFile, FaultsHaveTheirLine) {
  EXPECT_EQ(faultIn("vectorise: j"),
            "4: unknown key 'vectorise'; did you mean 'vectorize'?");
  EXPECT_EQ(faultIn("tile: {i: 3.5}"),
            "4: 'i' must be a whole number from 2 to 16384, not '3.5'");
  EXPECT_EQ(faultIn("tile: {i:32}"), "4: 'i:32' lacks a space after the colon");
  EXPECT_EQ(faultIn("pack: true\n    PACK: no"), "5: 'PACK' is given twice");
  EXPECT_EQ(faultIn("pack: true\n\tshape: rect"),
            "5: YAML is indented with spaces, and not with tabs");
  EXPECT_EQ(faultIn("pack:\u00A0true"),
            "4: this line has a no-break space; use a plain one");
  EXPECT_EQ(faultIn("loops: [i, I]"), "4: two loops are named 'i'");
  EXPECT_EQ(faultIn("distribute: [S0]\n    pack: true"),
            "5: 'pack' must be indented under a nest of 'distribute'");
  EXPECT_TRUE(
      StringRef(faultIn("loops: [i, j}")).starts_with("4: this is not YAML"));
}

TEST(FunctionNames, AreThoseOfTheSource) {
  for (auto [Name, Symbol] :
       {std::pair("gemm", "gemm.llvm.123"),
        {"gemm", "gemm.omp_outlined"},
        {"ge*", "gemm"},
        {"apply", "_ZN2ns4GridIdE5applyEi"},
        {"Grid::apply", "_ZN2ns4GridIdE5applyEi"},
        {"ns::Grid<double>::apply(int)", "_ZN2ns4GridIdE5applyEi"},
        {"DGEMM", "dgemm_"},
        {"Solve", "_QMheatPsolve"},
        {"heat::solve", "_QMheatPsolve"},
        {"step", "_QFPstep"},
        {"product", "_ZN4demo7product17h0123456789abcdefE"},
        {"demo::product", "_RNvCs1234_4demo7product"}})
    EXPECT_TRUE(namesFunction(Name, Symbol)) << Name;
  EXPECT_FALSE(namesFunction("gemm", "sgemm"));
  EXPECT_FALSE(namesFunction("GEMM", "gemm"));
  EXPECT_EQ(stableName("_ZN4demo7product17h0123456789abcdefE"),
            "demo::product");
}
