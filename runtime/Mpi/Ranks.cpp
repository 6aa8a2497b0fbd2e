//===- Ranks.cpp - Rank 0 runs the program, and the others serve it -------===//
//
// MPI starts when this library is loaded, before the program's constructors.
// The workers never return from there.
//
//===----------------------------------------------------------------------===//

#include "../Common/Process.h"
#include "Images.h"
#include "Job.h"
#include "Profit.h"
#include "World.h"

#include <atomic>
#include <cerrno>
#include <cfenv>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mpi.h>
#include <thread>
#include <unistd.h>

using namespace poly;
using namespace poly::mpi;

namespace {

enum class Refusal : uint8_t {
  OneRank,
  ForkedChild,
  OtherThread,
  Busy,
  FloatingPointMode,
  LateLibrary,
  OneTile,
  Unprofitable
};

/// What rank 0 tells a worker. The region's inputs follow.
struct Order {
  /// Zero ends the worker.
  int64_t Ranks = 0;
  PortableAddress Region;
  /// For whether subnormal numbers are flushed to zero.
  fenv_t Mode;
};

/// Rank 0's state. It is never destroyed, as regions may run until the end.
class Leader {
public:
  std::optional<Refusal> run(Region &Where, void *Inputs, const Layout *Arrays,
                             int &Error);
  void dismiss();

private:
  Report lead(const Region &Where, Order Start, void *Inputs,
              const Layout *Arrays);

  struct Totals {
    uint64_t Runs = 0;
    int Ranks = 0;
    Counts Sent;
  };

  Images Loaded;
  pid_t Process = getpid();
  std::thread::id Thread = std::this_thread::get_id();
  /// Set during a job, and for good once the workers are gone.
  std::atomic_flag IsBusy;
  std::map<const Region *, Totals> Traced;
};

} // namespace

/// In the order of Refusal.
static const char *const Reasons[] = {
    "there is only one rank",
    "the process is a forked child",
    "this is not the main thread",
    "the workers are busy or gone",
    "the floating-point mode is not the default",
    "the workers have not loaded this library",
    "there is no tile for a second rank",
    "sending would cost more than it saves"};

static Leader *TheLeader;

Report Leader::lead(const Region &Where, Order Start, void *Inputs,
                    const Layout *Arrays) {
  int Ranks = int(Start.Ranks);
  fegetenv(&Start.Mode);
  for (int Worker = 1; Worker < Ranks; ++Worker) {
    send(&Start, sizeof Start, Worker, OrderTag);
    send(Inputs, Where.InputBytes, Worker, OrderTag);
  }
  Report All = runJob(Where, Inputs, Ranks, Arrays);
  for (int Worker = 1; Worker < Ranks; ++Worker) {
    Report Own;
    receive(&Own, sizeof Own, Worker, ReportTag);
    All.Sent += Own.Sent;
    All.Error = Own.Error ? Own.Error : All.Error;
  }
  if (Where.Place) {
    Totals &SoFar = Traced[&Where];
    ++SoFar.Runs;
    SoFar.Ranks = std::max(SoFar.Ranks, Ranks);
    SoFar.Sent += All.Sent;
  }
  return All;
}

std::optional<Refusal> Leader::run(Region &Where, void *Inputs,
                                   const Layout *Arrays, int &Error) {
  if (Thread != std::this_thread::get_id())
    return Refusal::OtherThread;
  if (!roundsToNearestWithoutTraps())
    return Refusal::FloatingPointMode;
  int Ranks = ranksWorthUsing(Where, Inputs);
  if (Ranks == 1)
    return Where.IsForced ? Refusal::OneTile : Refusal::Unprofitable;
  if (Process != getpid())
    return Refusal::ForkedChild;
  std::optional<PortableAddress> Address = Loaded.describe(&Where);
  if (!Address)
    return Refusal::LateLibrary;
  if (IsBusy.test_and_set())
    return Refusal::Busy;
  if (int Raised = lead(Where, {Ranks, *Address}, Inputs, Arrays).Error)
    Error = Raised;
  IsBusy.clear();
  return std::nullopt;
}

/// If the program ends during a job, the launcher ends the workers.
void Leader::dismiss() {
  if (Process != getpid() || IsBusy.test_and_set())
    return;
  for (const auto &[Where, All] : Traced) {
    const Counts &Sent = All.Sent;
    fprintf(stderr,
            "poly: %s: sent %" PRIu64 " messages, %" PRIu64 " bytes (%" PRIu64
            " inputs, %" PRIu64 " exchanged, %" PRIu64 " results), %" PRIu64
            " runs, %d ranks\n",
            Where->Place, Sent.Messages,
            Sent.Inputs + Sent.Exchanged + Sent.Results, Sent.Inputs,
            Sent.Exchanged, Sent.Results, All.Runs, All.Ranks);
  }
  Order Stop{};
  for (int Worker = 1; Worker < world().Size; ++Worker)
    send(&Stop, sizeof Stop, Worker, OrderTag);
  MPI_Finalize();
}

[[noreturn]] static void serve() {
  Images Loaded;
  for (Order Next; receive(&Next, sizeof Next, 0, OrderTag), Next.Ranks;) {
    const auto *Where = static_cast<const Region *>(Loaded.find(Next.Region));
    if (!Where)
      abortJob("runs another program than rank 0");
    std::vector<char> Inputs(Where->InputBytes);
    receive(Inputs.data(), Inputs.size(), 0, OrderTag);
    fesetenv(&Next.Mode);
    Report Own = runJob(*Where, Inputs.data(), int(Next.Ranks), nullptr);
    send(&Own, sizeof Own, 0, ReportTag);
  }
  MPI_Finalize();
  _Exit(EXIT_SUCCESS);
}

[[gnu::constructor]] static void start() {
  int CallersErrno = errno;
  if (joinWorld()) {
    if (world().Rank != 0)
      serve();
    TheLeader = new Leader;
    atexit([] { TheLeader->dismiss(); });
  }
  errno = CallersErrno;
}

int64_t poly::mpi::polyMpiRun(Region *Where, void *Inputs,
                              const Layout *Arrays) {
  int Error = errno;
  std::optional<Refusal> Why = Refusal::OneRank;
  if (world().Size > 1)
    Why = TheLeader->run(*Where, Inputs, Arrays, Error);
  if (Why)
    traceOnce(Where->Place, Where->Reported, unsigned(*Why), "not distributed",
              Reasons[unsigned(*Why)]);
  errno = Error;
  return !Why;
}
