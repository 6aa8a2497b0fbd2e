//===- Tune.cpp - poly tune -----------------------------------------------===//
//
// A machine's speed drifts, and of many candidates one is always lucky. So a
// candidate that seems faster must beat the best when that is built and timed
// again, and the winner must beat Poly's own choice in fresh runs at the end.
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Search.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poly;

static constexpr StringLiteral Overview =
    R"help(search for a faster schedule

  poly tune --build 'make -B CC=poly-clang' --run './program input'

The build must compile afresh each time. The program should print its results,
or a checksum of them. It also takes every --poly-NAME option.
)help";

/// A smaller gain may come from where the code happens to lie in memory.
static constexpr double LeastGain = 1.02;
static constexpr unsigned FinalRounds = 2;

namespace {

class Tuner {
public:
  Tuner(Trials &Program, std::string Output, double Seconds)
      : Program(Program), Output(std::move(Output)), Seconds(Seconds) {}

  Error run();

private:
  Error timeDefault();
  Error tryExistingFile();
  Error challenge(ScheduleFile Asked);
  Error timeAgain(Contender &C);
  Error timeWhileHopeful(Contender &C);
  Error confirm();
  Error save();
  double elapsed() const { return secondsNow() - Start; }
  double duelSeconds() const {
    return Program.BuildSeconds + Runs * Program.RunSeconds;
  }
  void showProgress() const;
  void say(const Twine &Line) const;

  Trials &Program;
  std::string Output;
  double Seconds, Start = secondsNow();
  unsigned Runs = 3, Tried = 0;
  Contender Default, Best;
  Search Climber;
  /// What the output file held: its text, and the entries for other programs.
  std::optional<std::string> Original;
  ScheduleFile Foreign;
  /// The entries that the file holds now.
  std::optional<std::string> Saved;
};

} // namespace

void Tuner::showProgress() const {
  constexpr size_t Width = 30;
  if (!errs().is_displayed())
    return;
  auto Done = size_t(Width * std::min(1.0, elapsed() / Seconds));
  errs() << formatv(
      "\r[{0}{1}] {2:f0} of {3:f0} s, {4} tried, best {5:f2}x\33[K",
      std::string(Done, '#'), std::string(Width - Done, '-'), elapsed(),
      Seconds, Tried,
      Best.Times.empty() ? 1 : Default.seconds() / Best.seconds());
}

void Tuner::say(const Twine &Line) const {
  errs() << (errs().is_displayed() ? "\r\33[K" : "") << "poly: " << Line
         << '\n';
}

Error Tuner::timeDefault() {
  constexpr unsigned MostRuns = 7;
  Expected<Built> Own = Program.build({});
  if (!Own)
    return Own.takeError();
  if (Own->Chosen.empty())
    return createStringError(
        "Poly optimizes no nest of this build, so there is "
        "nothing to tune; 'poly explain' says why");
  Default.Chosen = Own->Chosen;
  Climber.isNew(Default.Chosen);
  while (Default.Times.size() < Runs) {
    if (Error Failure = Program.learn().moveInto(Default.Times.emplace_back()))
      return Failure;
    Runs = unsigned(
        std::clamp<double>(Seconds / 40 / Program.RunSeconds, 3, MostRuns));
  }
  auto [Compared, Varying] = Program.wordCounts();
  if (!Compared)
    say("the program prints no steady result, so only its exit status is "
        "checked");
  else if (Varying)
    say(formatv("{0} of {1} words of the output vary, and are not compared",
                Varying, Compared + Varying));
  say(formatv("Poly's own choice takes {0:f4} s", Default.seconds()));
  Best = Default;
  return Error::success();
}

Error Tuner::timeAgain(Contender &C) {
  if (Expected<Built> Again = Program.build(C.Asked); !Again)
    return Again.takeError();
  for ([[maybe_unused]] unsigned Run : seq(Runs)) {
    Expected<double> Time = Program.time();
    if (!Time)
      return Time.takeError();
    C.Times.push_back(*Time);
    showProgress();
  }
  return Error::success();
}

/// The more runs have been slow, the less slow they must be to give up.
Error Tuner::timeWhileHopeful(Contender &C) {
  constexpr double Slack[] = {1.25, 1.06, 1};
  for (unsigned Run : seq(Runs)) {
    if (Error Failure = Program.time().moveInto(C.Times.emplace_back()))
      return Failure;
    if (C.seconds() > Best.median() * Slack[std::min(Run, 2U)])
      break;
  }
  return Error::success();
}

Error Tuner::challenge(ScheduleFile Asked) {
  std::optional<Built> Outcome = expectedToOptional(Program.build(Asked));
  if (!Outcome || !Outcome->IsAsAsked || !Climber.isNew(Outcome->Chosen))
    return Error::success();
  ++Tried;
  Contender New{std::move(Asked), Outcome->Chosen};
  if (Error Failure = timeWhileHopeful(New)) {
    std::string Why = toString(std::move(Failure));
    if (!wasInterrupted())
      say("dropped a candidate: " + StringRef(Why).split(':').first);
    return Error::success();
  }
  Climber.tell(New.seconds() / Best.median());
  if (New.Times.size() < Runs || New.median() * LeastGain > Best.median())
    return Error::success();

  Contender Again{Best.Asked};
  if (Error Failure = timeAgain(Again))
    return Failure;
  if (New.seconds() * LeastGain > Again.seconds() ||
      New.median() * LeastGain > Again.median()) {
    Best.Times = Again.Times;
    return Error::success();
  }
  Best = std::move(New);
  say(formatv("{0:f4} s after {1} candidates", Best.seconds(), Tried));
  return save();
}

/// It is the start if it still does better than Poly's own choice.
Error Tuner::tryExistingFile() {
  if (!Original)
    return Error::success();
  Contender Old;
  for (const RegionSchedule &Entry : cantFail(parseSchedule(*Original)))
    (any_of(Default.Chosen, [&](auto &Own) { return sameRegion(Own, Entry); })
         ? Old.Asked
         : Foreign)
        .push_back(Entry);
  Saved = toText(Old.Asked);
  if (Old.Asked.empty())
    return Error::success();
  Expected<Built> Outcome = Program.build(Old.Asked);
  if (Error Failure = Outcome ? timeWhileHopeful(Old) : Outcome.takeError())
    return createStringError("with the schedule in '" + Output + "', " +
                             toString(std::move(Failure)));
  say(formatv("the schedule in '{0}' takes {1:f4} s", Output, Old.seconds()));
  Old.Chosen = Outcome->Chosen;
  if (Old.seconds() < Best.seconds())
    Best = std::move(Old);
  return Error::success();
}

Error Tuner::save() {
  if (Saved == toText(Best.Asked))
    return Error::success();
  if (Original)
    if (Error Failure = writeFile(Output + ".old", *Original))
      return Failure;
  Saved = toText(Best.Asked);
  ScheduleFile All = Foreign;
  append_range(All, Best.Asked);
  return writeFile(Output, toText(All));
}

/// It leaves the winner built.
Error Tuner::confirm() {
  Contender Own, Tuned{Best.Asked};
  if (!Best.Asked.empty()) {
    for ([[maybe_unused]] unsigned Round : seq(FinalRounds))
      for (Contender *C : {&Own, &Tuned})
        if (Error Failure = timeAgain(*C))
          return Failure;
    if (Tuned.seconds() * LeastGain < Own.seconds() &&
        Tuned.median() < Own.median()) {
      say(formatv(
          "{0:f2}x as fast as Poly's own choice, {1:f4} s against {2:f4} s",
          Own.seconds() / Tuned.seconds(), Tuned.seconds(), Own.seconds()));
      return Error::success();
    }
  }
  Best = Default;
  say("nothing beats Poly's own choice");
  return Program.build({}).takeError();
}

Error Tuner::run() {
  if (sys::fs::exists(Output)) {
    if (Error Failure = readSchedule(Output).takeError())
      return createStringError(
          "the output file is kept, as it is no schedule: " +
          toString(std::move(Failure)));
    Original = contentsOf(Output);
  } else if (auto Probe = sys::fs::TempFile::create(Output + ".%%%%")) {
    consumeError(Probe->discard());
  } else {
    return createFileError(Output, Probe.takeError());
  }

  catchInterrupts();
  Error Failure = timeDefault();
  if (!Failure)
    Failure = tryExistingFile();
  auto HasTime = [&] {
    unsigned Duels = 2 + (Best.Asked.empty() ? 1 : 2 * FinalRounds);
    return !Tried || elapsed() + Duels * duelSeconds() < Seconds;
  };
  while (!Failure && !wasInterrupted() && HasTime()) {
    showProgress();
    std::optional<ScheduleFile> Next = Climber.propose(Best);
    if (!Next)
      break;
    Failure = challenge(std::move(*Next));
  }
  if (!Failure)
    Failure = confirm();
  if (wasInterrupted()) {
    consumeError(std::move(Failure));
    errs() << (errs().is_displayed() ? "\n" : "");
    return createStringError(
        Best.Asked.empty()
            ? "interrupted before anything was faster; no file was written"
            : "interrupted; the best schedule so far is in '" + Output + "'");
  }
  if (!Failure)
    Failure = save();
  if (!Failure)
    say(formatv(
        "tried {0} candidates in {1:f0} s; build with --poly-schedule={2}",
        Tried, elapsed(), Output));
  return Failure;
}

Error poly::tune(StringRef, ArrayRef<const char *> Given) {
  cl::OptionCategory Own("Options");
  cl::opt<std::string> Build(
      "build", cl::Required, cl::value_desc("COMMAND"), cl::cat(Own),
      cl::desc("The shell command that builds the program"));
  cl::opt<std::string> Run("run", cl::Required, cl::value_desc("COMMAND"),
                           cl::cat(Own),
                           cl::desc("The shell command that runs it"));
  cl::opt<unsigned> Seconds("seconds", cl::init(120), cl::value_desc("COUNT"),
                            cl::cat(Own), cl::desc("How long to search (120)"));
  cl::opt<std::string> Output(
      "o", cl::init("poly.yaml"), cl::value_desc("FILE"), cl::cat(Own),
      cl::desc("The schedule file to start from and to write (poly.yaml)"));
  cl::opt<std::string> Pattern(
      "time-from", cl::value_desc("REGEX"), cl::cat(Own),
      cl::desc("Take the time from the first group of this in the output"));
  Expected<Words> Options = readCommandLine("poly tune", Overview, Own, Given);
  if (!Options)
    return Options.takeError();

  std::optional<Regex> Clock;
  if (!Pattern.empty()) {
    std::string Fault = "it has no group in parentheses";
    if (!Clock.emplace(Pattern, Regex::Newline).isValid(Fault) ||
        !Clock->getNumMatches())
      return createStringError("bad value for --time-from: " + Fault);
  }
  Expected<Scratch> Folder = Scratch::create();
  if (!Folder)
    return Folder.takeError();
  Trials Program(*Folder, Build, Run, *Options, std::move(Clock));
  return Tuner(Program, Output, std::max(1U, Seconds.getValue())).run();
}
