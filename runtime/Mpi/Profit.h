//===- Profit.h - How many ranks a region is worth --------------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_PROFIT_H
#define POLY_RUNTIME_MPI_PROFIT_H

#include "poly/Support/MpiAbi.h"

namespace poly::mpi {

/// Goes through the rounds without running them. Gives one if the region is
/// best left to rank 0. A forced region gets all ranks, if it has a tile for
/// any but the first.
int ranksWorthUsing(const Region &Where, void *Inputs);

} // namespace poly::mpi

#endif
