//===- Aliasing.h - What cannot overlap, whatever the input -----*- C++ -*-===//

#ifndef POLY_LIB_ANALYSIS_ALIASING_H
#define POLY_LIB_ANALYSIS_ALIASING_H

#include "Nest.h"

namespace poly::model {

/// Whether two addresses lie in different objects.
bool areDistinctObjects(const Symbol &A, const Symbol &B);

constexpr Order EndOfRegion = UINT64_MAX;

/// The guard reads memory at places that \p Values lead to, before it has
/// checked for overlaps. So this fails unless the hoisted loads among them are
/// out of reach of all stores before \p Position.
void requireUnchanged(Nest &N, llvm::ArrayRef<Polynomial> Values,
                      Order Position);

/// The same for what the guard reads on the strength of a list's entries.
void requireUnchanged(Nest &N, const ListEntry &List);

} // namespace poly::model

#endif
