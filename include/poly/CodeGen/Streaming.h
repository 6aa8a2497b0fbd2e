//===- Streaming.h - Vector loops over arrays in memory ---------*- C++ -*-===//

#ifndef POLY_CODEGEN_STREAMING_H
#define POLY_CODEGEN_STREAMING_H

#include "poly/CodeGen/BodyEmitter.h"

namespace poly {

/// Runs \p V through \p Plain, with the prefetches and the stores past the
/// caches that its shape asks for.
void emitStream(Frame &F, const loopir::VectorFor &V,
                llvm::function_ref<void(const loopir::VectorFor &)> Plain);

/// Prefetches for the full vector of \p What that is at \p Counters.
void prefetchAhead(Frame &F, const loopir::Body &What,
                   llvm::ArrayRef<llvm::Value *> Counters);

/// Stores a full vector for the op that may go past the caches. \p Store emits
/// a plain store.
void storeBypassing(Frame &F, llvm::function_ref<llvm::StoreInst *()> Store);

/// Orders the function's stores past the caches, if any, before what follows.
void drainStreams(Frame &F);

} // namespace poly

#endif
