//===- World.cpp - This process among the ranks ---------------------------===//

#include "World.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mpi.h>
#include <thread>

using namespace poly::mpi;

static constinit World Own;

const World &poly::mpi::world() { return Own; }

/// MPI would also start alone, but that takes a good part of a second. These
/// are set by the process managers that MPI libraries talk to.
static bool hasLauncher() {
  return std::ranges::any_of(
      std::initializer_list<const char *>{"PMIX_RANK", "PMI_RANK", "PMI_PORT",
                                          "PMI_FD", "OMPI_COMM_WORLD_RANK",
                                          "PALS_RANKID", "MPIRUN_RANK"},
      getenv);
}

bool poly::mpi::joinWorld() {
  // A program that rank 0 starts inherits the launcher's variables too.
  constexpr char Joined[] = "POLY_MPI_JOINED";
  int IsStarted = 0, Threading = 0;
  MPI_Initialized(&IsStarted);
  if (IsStarted || !hasLauncher() || getenv(Joined))
    return false;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &Threading);
  setenv(Joined, "1", /*overwrite=*/1);
  MPI_Comm_rank(MPI_COMM_WORLD, &Own.Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Own.Size);
  MPI_Comm Machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &Machine);
  MPI_Comm_size(Machine, &Own.Neighbours);
  MPI_Comm_free(&Machine);
  return true;
}

void Patience::pause() {
  constexpr double Alert = 500e-6, LongestSleep = 2e-3, ShareOfWait = 1.0 / 32;
  double Now = MPI_Wtime();
  Since = Since == 0 ? Now : Since;
  if (Now - Since < Alert)
    return std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::duration<double>(
      std::min((Now - Since) * ShareOfWait, LongestSleep)));
}

static void await(MPI_Request &Request) {
  Patience Waiting;
  for (int IsDone = 0;; Waiting.pause()) {
    MPI_Test(&Request, &IsDone, MPI_STATUS_IGNORE);
    if (IsDone)
      return;
  }
}

void poly::mpi::send(const void *Data, size_t Bytes, int Peer, Tag Kind) {
  MPI_Request Request;
  MPI_Isend(Data, int(Bytes), MPI_BYTE, Peer, Kind, MPI_COMM_WORLD, &Request);
  await(Request);
}

void poly::mpi::receive(void *Data, size_t Bytes, int Peer, Tag Kind) {
  MPI_Request Request;
  MPI_Irecv(Data, int(Bytes), MPI_BYTE, Peer, Kind, MPI_COMM_WORLD, &Request);
  await(Request);
}

void poly::mpi::abortJob(const char *Problem) {
  fprintf(stderr, "poly: error: rank %d %s\n", Own.Rank, Problem);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  _Exit(EXIT_FAILURE);
}
