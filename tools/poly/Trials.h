//===- Trials.h - Building and timing the user's program --------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_TRIALS_H
#define POLY_TOOLS_POLY_TRIALS_H

#include "Process.h"
#include "poly/Support/ScheduleFile.h"

#include "llvm/Support/Regex.h"

namespace poly {

struct Built {
  /// Every optimized region, with all that was chosen for it.
  ScheduleFile Chosen;
  /// Whether no request drew a warning.
  bool IsAsAsked = true;
};

class Trials {
public:
  /// Both commands are for the shell. If \p Clock is given, its first group
  /// finds the time in the program's output.
  Trials(const Scratch &Folder, std::string Build, std::string Run,
         Words Options, std::optional<llvm::Regex> Clock)
      : Folder(Folder), BuildCommand(std::move(Build)),
        RunCommand(std::move(Run)), Options(std::move(Options)),
        Clock(std::move(Clock)) {}

  /// The error holds what the build printed.
  llvm::Expected<Built> build(const ScheduleFile &Schedule);

  /// Runs the program of the last build, and takes its output as right. Words
  /// that differ between such runs, such as times, are no longer compared.
  llvm::Expected<double> learn();

  /// The same, but it fails if the output differs or the run takes much longer.
  llvm::Expected<double> time();

  /// How many words of the output are compared, and how many are not.
  std::pair<size_t, size_t> wordCounts() const;
  /// How long a build and a run take, by the clock on the wall.
  double BuildSeconds = 0, RunSeconds = 0;

private:
  llvm::Expected<std::pair<double, Words>> runOnce(double Limit);

  const Scratch &Folder;
  std::string BuildCommand, RunCommand;
  Words Options;
  std::optional<llvm::Regex> Clock;
  unsigned Builds = 0;
  /// A word that varies is empty.
  std::optional<Words> Reference;
};

} // namespace poly

#endif
