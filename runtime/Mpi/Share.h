//===- Share.h - A worker's part of the arrays ------------------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_SHARE_H
#define POLY_RUNTIME_MPI_SHARE_H

#include "Elements.h"

namespace poly::mpi {

/// Maps a box around the touched elements of each array, with the subscripts
/// that they have on rank 0. The pages between cyclic tiles stay unused.
class Share {
public:
  /// Ends the job if there is no memory.
  Share(const Region &Where, const Elements &Touched);
  Share(const Share &) = delete;
  ~Share();

  const Layout *layouts() const { return Layouts.data(); }

private:
  Layout place(const ArrayShape &Shape, Box Bounds, bool IsDense);
  char *map(double Bytes, bool IsDense);

  std::vector<Layout> Layouts;
  std::vector<std::span<char>> Mappings;
};

} // namespace poly::mpi

#endif
