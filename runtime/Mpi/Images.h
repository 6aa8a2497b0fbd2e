//===- Images.h - Addresses that hold on every rank -------------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_IMAGES_H
#define POLY_RUNTIME_MPI_IMAGES_H

#include <cstdint>
#include <optional>
#include <vector>

namespace poly::mpi {

/// A place in the program or in a library, wherever that is loaded.
struct PortableAddress {
  /// A hash of the file's name and size.
  uint64_t Image = 0, Offset = 0;
};

/// The program and the libraries that are loaded when this is made.
class Images {
public:
  Images();

  std::optional<PortableAddress> describe(const void *Address) const;
  /// Null if no such file is loaded.
  void *find(PortableAddress Address) const;

private:
  struct Image {
    uint64_t Hash, Begin, End;
  };
  std::vector<Image> Loaded;
};

} // namespace poly::mpi

#endif
