//===- Fields.h - The same work on each field of a record -------*- C++ -*-===//

#ifndef POLY_LIB_ANALYSIS_FIELDS_H
#define POLY_LIB_ANALYSIS_FIELDS_H

#include "Nest.h"

namespace poly::model {

/// Whether two statements of one loop do the same in the same iterations.
bool areTwins(const Statement &A, const Statement &B);

/// Makes one loop over all fields of a nest that treats each field alike.
void rollFields(Nest &N, std::vector<Statement> &Statements);

} // namespace poly::model

#endif
