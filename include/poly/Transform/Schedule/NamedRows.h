//===- NamedRows.h - Rows by the names of the source's loops ----*- C++ -*-===//

#ifndef POLY_TRANSFORM_SCHEDULE_NAMEDROWS_H
#define POLY_TRANSFORM_SCHEDULE_NAMEDROWS_H

#include "poly/Support/ScheduleFile.h"
#include "poly/Transform/Fusion.h"

namespace poly {

/// For each statement, by its name, a name for each of its counters.
using LoopNames = std::map<std::string, Names>;

/// A row keeps the name of its loop however it is shifted, skewed or reversed.
class NamedRows {
public:
  NamedRows(const Scop &S, const LoopNames &Loops, Origin From);

  /// The rows of \p Group as \p Asked transforms them. Without a scheduler they
  /// are the source's loops, of which those of one name are one.
  static llvm::Expected<NamedRows> asked(const Scop &S, const Dependences &Deps,
                                         const LoopNames &Loops,
                                         const Cluster &Group,
                                         const NestSchedule &Asked);

  /// A loop that runs only once for a statement has no row.
  std::optional<RowId> row(StatementId Stmt, llvm::StringRef Name) const;
  /// Empty if the row is no loop of the statement.
  std::string name(StatementId Stmt, RowId Id) const;
  /// The statement's named rows, outermost first.
  const std::map<RowId, std::string> &of(StatementId Stmt) const {
    return Named.at(Stmt);
  }

  Origin From;

private:
  void transform(StatementId Stmt, const std::string &StatementName,
                 const NestSchedule &Asked);

  std::map<StatementId, std::map<RowId, std::string>> Named;
};

/// The rows of the isl schedule in \p Asked, which must keep all of \p Deps.
llvm::Expected<Rows> rowsOfIsl(const Scop &S, const Dependences &Deps,
                               const LoopNames &Loops, const Cluster &Group,
                               const NestSchedule &Asked);

} // namespace poly

#endif
