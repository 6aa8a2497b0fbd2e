//===- Job.h - One rank's part in one run of a region -----------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_JOB_H
#define POLY_RUNTIME_MPI_JOB_H

#include "poly/Support/MpiAbi.h"

namespace poly::mpi {

/// What some ranks have sent.
struct Counts {
  uint64_t Messages = 0;
  /// Bytes of values from before the region, of values that pass between its
  /// tiles, and of results.
  uint64_t Inputs = 0, Exchanged = 0, Results = 0;

  void operator+=(const Counts &More);
};

struct Report {
  Counts Sent;
  /// What some call has set errno to, or zero.
  int Error = 0;
};

/// The first \p Ranks ranks call this together. Rank 0 works in the program's
/// \p Arrays, and the others give null.
Report runJob(const Region &Where, void *Inputs, int Ranks,
              const Layout *Arrays);

/// The threads that this rank uses in a job.
int threadsInJob();

} // namespace poly::mpi

#endif
