//===- Arrays.h - Who uses an array, and moving it elsewhere ----*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_ARRAYS_H
#define POLY_TRANSFORM_PIPELINES_ARRAYS_H

#include "poly/Analysis/Dependences.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// Accesses in the source's order.
using Accesses = llvm::SmallVector<AccessId>;

Accesses accessesTo(const Scop &S, ArrayId Array);

inline const Op &opOf(const Scop &S, AccessId Id) {
  return S.Statements[Id.Stmt].Ops[Id.Op];
}
inline Op &opOf(Scop &S, AccessId Id) {
  return S.Statements[Id.Stmt].Ops[Id.Op];
}
inline bool isStore(const Op &O) { return O.K == Op::Kind::Store; }

bool reads(const Statement &Stmt, ArrayId Array);
bool writes(const Statement &Stmt, ArrayId Array);
bool hasComputedSubscript(const Scop &S, llvm::ArrayRef<AccessId> Uses);

/// { Stmt[i] -> Array[x] } for the parameters that pass the guard.
isl::map elementsOf(const Scop &S, AccessId Id);

/// How many loops of the source enclose both.
unsigned commonLoops(const Statement &First, const Statement &Second);

/// { [x] } for each subscript: the values that \p Uses give it, or a few more.
llvm::SmallVector<isl::set, 3> subscriptValues(const Scop &S,
                                               llvm::ArrayRef<AccessId> Uses);

/// How many integers \p Values, { [x] }, spans if no parameter has a say.
std::optional<int64_t> fixedExtent(const isl::set &Values);

/// A temporary with the elements of \p Like, and as yet without memory.
ArrayId addTemporary(Scop &S, ArrayId Like);

/// Lays \p Array out anew for \p Subscripts, at an internal base. Long rows
/// are padded, so that a column falls into all sets of a cache.
Slot::Tenant relocate(Scop &S, ArrayId Array,
                      llvm::ArrayRef<isl::set> Subscripts);

/// Rows of at least so many bytes become an odd number of cache lines.
constexpr int64_t PaddedRowBytes = 1024;

} // namespace poly

#endif
