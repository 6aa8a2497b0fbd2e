//===- Trials.cpp - Building and timing the user's program ----------------===//

#include "Trials.h"
#include "poly/Support/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poly;

Expected<Built> Trials::build(const ScheduleFile &Schedule) {
  // A new folder also keeps any compiler cache from answering.
  std::string Reports = Folder / ("reports" + Twine(++Builds));
  std::string File = Folder / "schedule.yaml", Log = Folder / "log";
  if (Error Failure = writeFile(File, toText(Schedule)))
    return Failure;
  Words All = Options;
  append_values(All, "--poly-schedule=" + File, "--poly-report=" + Reports);
  Expected<Ending> End = run({{"/bin/sh", "-c", BuildCommand}, All, "", Log});
  if (!End)
    return End.takeError();
  BuildSeconds = std::max(End->Seconds, (BuildSeconds + End->Seconds) / 2);
  std::string Printed = contentsOf(Log);
  if (!End->IsSuccess)
    return createStringError("the build command failed:\n" + Printed);
  if (!sys::fs::exists(Reports))
    return createStringError("Poly met no loop in the build; it must use "
                             "Poly's drivers, and compile "
                             "afresh each time, as 'make -B' does");

  Expected<std::vector<NestReport>> Nests = readReports(Reports);
  if (!Nests)
    return Nests.takeError();
  Built Result{.IsAsAsked =
                   !StringRef(Printed).contains("poly: " + File + ":")};
  for (const NestReport &Nest : *Nests) {
    if (Nest.Chosen.empty())
      continue;
    Expected<ScheduleFile> Own = parseSchedule(Nest.Chosen);
    if (!Own)
      return Own.takeError();
    append_range(Result.Chosen, *Own);
  }
  return Result;
}

Expected<std::pair<double, Words>> Trials::runOnce(double Limit) {
  std::string Output = Folder / "output", Log = Folder / "log";
  Expected<Ending> End =
      run({{"/bin/sh", "-c", RunCommand}, {}, Output, Log, Limit});
  if (!End)
    return End.takeError();
  if (!End->IsSuccess)
    return createStringError(Limit && End->Seconds >= Limit
                                 ? "it is much slower"
                                 : "the run command failed:\n" +
                                       contentsOf(Log));
  if (!Limit)
    RunSeconds = std::max(RunSeconds, End->Seconds);

  std::string Printed = contentsOf(Output);
  double Seconds = End->Seconds;
  if (Clock) {
    SmallVector<StringRef> Groups;
    if (!Clock->match(Printed, &Groups) || Groups[1].getAsDouble(Seconds) ||
        !(Seconds > 0))
      return createStringError("--time-from finds no time above zero in:\n" +
                               Printed);
    Printed.erase(Groups[1].data() - Printed.data(), Groups[1].size());
  }
  SmallVector<StringRef> Split;
  SplitString(Printed, Split);
  return std::pair(Seconds, Words(Split.begin(), Split.end()));
}

Expected<double> Trials::learn() {
  auto Outcome = runOnce(0);
  if (!Outcome)
    return Outcome.takeError();
  if (!Reference)
    Reference = Outcome->second;
  if (Reference->size() != Outcome->second.size())
    return createStringError("the output differs from run to run, so it cannot "
                             "show a wrong result; print a checksum");
  for (auto [Known, Word] : zip(*Reference, Outcome->second))
    if (Known != Word)
      Known.clear();
  return Outcome->first;
}

Expected<double> Trials::time() {
  auto Outcome = runOnce(4 * RunSeconds + 2);
  if (!Outcome)
    return Outcome.takeError();
  if (!std::ranges::equal(
          *Reference, Outcome->second,
          [](const std::string &Known, const std::string &Word) {
            return Known.empty() || Known == Word;
          }))
    return createStringError("its output differs");
  return Outcome->first;
}

std::pair<size_t, size_t> Trials::wordCounts() const {
  size_t Varying = llvm::count(*Reference, "");
  return {Reference->size() - Varying, Varying};
}
