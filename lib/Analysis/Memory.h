//===- Memory.h - What an array element holds at some point -----*- C++ -*-===//

#ifndef POLY_LIB_ANALYSIS_MEMORY_H
#define POLY_LIB_ANALYSIS_MEMORY_H

#include "Nest.h"

namespace poly::model {

/// Whether an element is touched after \p From, up to \p To. Both are in the
/// same iteration of their common loops, and \p E varies only in those.
bool isOverwritten(const Nest &N, const Element &E, const Point &From,
                   const Point &To);
bool isTouched(const Nest &N, const Element &E, const Point &From,
               const Point &To);

/// Whether \p A has certainly run before \p At, and its element is unchanged.
bool isStillValid(const Nest &N, const Access &A, const Point &At);

/// A load or store whose element holds \p V at \p At, if there is one. With
/// \p Wanted it is that element.
const Access *findHolder(const Nest &N, const llvm::Value *V, const Point &At,
                         const Element *Wanted = nullptr);

/// How many loops \p E varies in, apart from its computed subscripts.
unsigned depthOf(const Nest &N, const Element &E);
bool isAffine(const Nest &N, const Element &E);

} // namespace poly::model

#endif
