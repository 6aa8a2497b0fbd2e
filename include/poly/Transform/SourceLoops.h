//===- SourceLoops.h - The loops as the source has them ---------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SOURCELOOPS_H
#define POLY_TRANSFORM_SOURCELOOPS_H

#include "poly/Analysis/AccessPattern.h"
#include "poly/Analysis/Dependences.h"

namespace poly {

/// One loop of the source, or a statement if that is no deeper.
struct SourceNest {
  unsigned Depth = 0;
  llvm::SmallVector<StatementId> Statements;
};

/// Answers questions about the loops of a Scop with segments.
class SourceLoops {
public:
  explicit SourceLoops(const Scop &S);

  const Dependences &dependences() const { return Deps; }
  const Statement &first(const SourceNest &N) const {
    return S.Statements[N.Statements.front()];
  }
  bool isLoop(const SourceNest &N) const { return first(N).depth() > N.Depth; }
  /// The nests at \p Depth that hold \p Statements, in order.
  llvm::SmallVector<SourceNest> nestsOf(llvm::ArrayRef<StatementId> Statements,
                                        unsigned Depth) const;
  /// The greatest depth of a statement.
  unsigned depthOf(const SourceNest &N) const;

  /// The segment of \p Stmt that bounds \p Counter.
  std::optional<unsigned> segmentOf(const Statement &Stmt,
                                    unsigned Counter) const;
  /// Whether a segment bounds \p Counter or a later one.
  bool hasSegments(const SourceNest &N, unsigned Counter) const;
  /// Whether some segment's bounds change with \p Counter.
  bool selectsSegments(const SourceNest &N, unsigned Counter) const;
  /// Whether, in one run of \p N, no value of \p Counter depends on another.
  /// Statements that lack the counter are not considered.
  bool isParallel(const SourceNest &N, unsigned Counter) const;

  /// { [x] }: the values of \p Counter, given the parameters for the first \p
  /// Known counters. Null if no statement has it.
  isl::set values(const SourceNest &N, unsigned Counter, unsigned Known) const;
  /// \p Stmt's domain, where the first \p Known counters are those parameters.
  static isl::set instances(const Statement &Stmt, unsigned Known);

private:
  const Scop &S;
  Dependences Deps;
};

} // namespace poly

#endif
