//===- JamPacks.h - The packs of a jammed nest ------------------*- C++ -*-===//

#ifndef POLY_CODEGEN_JAMPACKS_H
#define POLY_CODEGEN_JAMPACKS_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Where the packed values of one panel of lanes lie, in steps of the inner
/// loops. The extents of those are known only at run time.
class PackLayout {
public:
  PackLayout(Frame &F, const loopir::Jam &Node);

  llvm::Value *offset(unsigned Leaf, OpId Id,
                      llvm::ArrayRef<llvm::Value *> Counters) const;

  /// Somewhere above the limit if it would be.
  llvm::Value *PanelBytes;

private:
  Frame &F;
  const JammedNest &T;
  std::vector<std::map<unsigned, Interval>> Ranges;
  std::map<std::pair<unsigned, OpId>, llvm::Value *> Starts;
};

/// An i1: whether the packs of all jammed nests in \p C keep to their limit.
llvm::Value *packsFit(Frame &F, const loopir::Code &C);

} // namespace poly

#endif
