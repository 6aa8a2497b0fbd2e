//===- Directory.h - Who holds the latest values ----------------*- C++ -*-===//
//
// A value goes from the rank that wrote it last to each rank that reads it,
// once. Every rank follows all rounds, but keeps only its own side of each such
// pair. So both sides know a message's elements, and only values are sent.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_RUNTIME_MPI_DIRECTORY_H
#define POLY_RUNTIME_MPI_DIRECTORY_H

#include "Dealer.h"

namespace poly::mpi {

/// One rank's messages in a round. None is empty.
struct Traffic {
  ByRank Out, In;
};

class Directory {
public:
  /// Rank 0 starts with all values. A worker will read only within \p Touched.
  Directory(const Region &Where, int Self, const Elements &Touched);

  /// The messages that give each rank what it \p Needs.
  Traffic supply(const ByRank &Needs);
  /// The messages that bring all results to rank 0.
  Traffic collect() { return supply({{0, Results}}); }
  void record(const ByRank &Written);
  /// On rank 0, the values that are older than the region.
  const Elements &inputs() const { return Unwritten; }

private:
  int Self;
  Elements Results, Relevant, Unwritten;
  /// What this rank wrote last, and which of that each peer has.
  Elements Mine;
  ByRank Sent;
  /// What each peer wrote last and this rank lacks.
  ByRank Missing;
};

} // namespace poly::mpi

#endif
