//===- World.h - This process among the ranks -------------------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_WORLD_H
#define POLY_RUNTIME_MPI_WORLD_H

#include <cstddef>

namespace poly::mpi {

enum Tag { OrderTag, ValuesTag, ReportTag };

struct World {
  int Rank = 0, Size = 1;
  /// The ranks on this machine.
  int Neighbours = 1;
};

const World &world();
/// Starts MPI, unless no launcher has started this process.
bool joinWorld();

/// Waits between polls. The longer it has waited, the longer it sleeps, so that
/// an idle rank leaves its processor to others.
class Patience {
public:
  void pause();

private:
  double Since = 0;
};

void send(const void *Data, size_t Bytes, int Peer, Tag Kind);
void receive(void *Data, size_t Bytes, int Peer, Tag Kind);

/// Ends all ranks with a failure. \p Problem reads on from "rank N".
[[noreturn]] void abortJob(const char *Problem);

} // namespace poly::mpi

#endif
