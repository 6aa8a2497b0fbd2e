//===- Process.cpp - Running commands that may hang or be stopped ---------===//

#include "Process.h"
#include "poly/Support/Options.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poly;

Expected<Scratch> Scratch::create() {
  SmallString<128> Path;
  std::error_code Failure = sys::fs::createUniqueDirectory("poly", Path);
  if (!Failure)
    Failure = sys::fs::make_absolute(Path);
  if (Failure)
    return createStringError("cannot make a temporary folder (" +
                             Failure.message() + "); check TMPDIR");
  return Scratch(Path.str().str());
}

Scratch::~Scratch() {
  if (!Path.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(Path)));
}

/// The running command leads a process group of this number.
static std::atomic<pid_t> Running;
static std::atomic<bool> Interrupted;

/// A build may clean up after an interrupt, and ends for good at the alarm.
static void stopCommand(int Signal) {
  constexpr unsigned Grace = 2;
  if (Signal != SIGALRM) {
    Interrupted = true;
    alarm(Grace);
  }
  if (pid_t Group = Running)
    kill(-Group, Signal == SIGALRM ? SIGKILL : SIGTERM);
}

void poly::catchInterrupts() {
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM})
    std::signal(Signal, stopCommand);
}

bool poly::wasInterrupted() { return Interrupted; }

double poly::secondsNow() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

static std::vector<char *> pointersTo(Words &Given) {
  std::vector<char *> Pointers;
  for (std::string &Word : Given)
    Pointers.push_back(Word.data());
  Pointers.push_back(nullptr);
  return Pointers;
}

static Words environmentWith(ArrayRef<std::string> Options) {
  Words Variables{
      "POLY_OPTIONS=" + sys::Process::GetEnv("POLY_OPTIONS").value_or("") +
      " " + joinOptions(Options)};
  for (char **Each = environ; *Each; ++Each)
    if (!StringRef(*Each).starts_with("POLY_OPTIONS="))
      Variables.emplace_back(*Each);
  return Variables;
}

static Expected<pid_t> start(const Command &C) {
  posix_spawn_file_actions_t Files;
  posix_spawnattr_t Attributes;
  posix_spawn_file_actions_init(&Files);
  posix_spawnattr_init(&Attributes);
  scope_exit Release([&] {
    posix_spawn_file_actions_destroy(&Files);
    posix_spawnattr_destroy(&Attributes);
  });
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETPGROUP);
  constexpr int Flags = O_WRONLY | O_CREAT | O_TRUNC, Mode = 0600;
  posix_spawn_file_actions_addopen(&Files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  if (!C.Errors.empty())
    posix_spawn_file_actions_addopen(&Files, STDERR_FILENO, C.Errors.c_str(),
                                     Flags, Mode);
  if (C.Output.empty())
    posix_spawn_file_actions_adddup2(&Files, STDERR_FILENO, STDOUT_FILENO);
  else
    posix_spawn_file_actions_addopen(&Files, STDOUT_FILENO, C.Output.c_str(),
                                     Flags, Mode);

  Words Arguments = C.Arguments, Variables = environmentWith(C.Options);
  pid_t Child = 0;
  if (int Code = posix_spawnp(&Child, Arguments[0].c_str(), &Files, &Attributes,
                              pointersTo(Arguments).data(),
                              pointersTo(Variables).data()))
    return createFileError(Arguments[0], {Code, std::generic_category()});
  return Child;
}

Expected<Ending> poly::run(const Command &C) {
  if (Interrupted)
    return Ending();
  double Start = secondsNow();
  Expected<pid_t> Child = start(C);
  if (!Child)
    return Child.takeError();
  Running = *Child;
  alarm(static_cast<unsigned>(std::ceil(C.Limit)));
  if (Interrupted)
    stopCommand(SIGINT);
  int Status = -1;
  while (waitpid(*Child, &Status, 0) < 0 && errno == EINTR)
    ;
  Running = 0;
  alarm(0);
  return Ending{Status == 0 && !Interrupted, secondsNow() - Start};
}

std::string poly::contentsOf(const Twine &Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

Error poly::writeFile(StringRef Path, StringRef Contents) {
  // Renaming over a link would cut it.
  SmallString<128> Real;
  if (Path == "-" || !sys::fs::is_regular_file(Path) ||
      sys::fs::real_path(Path, Real))
    Real = Path;
  return writeToOutput(Real, [&](raw_ostream &OS) {
    OS << Contents;
    return Error::success();
  });
}
