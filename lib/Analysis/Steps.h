//===- Steps.h - The steps of buildScop() -----------------------*- C++ -*-===//
//
// Each step adds to the Nest, and says through Nest::fail() if it cannot.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_LIB_ANALYSIS_STEPS_H
#define POLY_LIB_ANALYSIS_STEPS_H

#include "Indices.h"

namespace poly::model {

/// Finds the blocks that run, and in which iterations.
void findDomains(Nest &N, Indices &Values);

/// Finds the allocations, and makes sure that each ends with its iteration.
void findScratch(Nest &N, Indices &Values);

/// Finds the loads and stores, with their addresses.
void findAccesses(Nest &N, Indices &Values);

/// Adds loops for the calls that fill or copy many elements.
void findRanges(Nest &N, Indices &Values);

/// Starts again if the nest evidently writes what was taken to be fixed.
void dropOverwrittenHoists(Nest &N);

/// Starts again if a flat loop is better taken for one over rows and columns.
void findFolds(Nest &N, Indices &Values);

/// Turns addresses into the subscripts of arrays.
void findShapes(Nest &N);

/// Marks the arrays that die in the region, and says what they hold on entry.
void findTemporaries(Nest &N);
/// Makes sure that only affine accesses go to the allocations that are omitted.
void checkOmissions(Nest &N);

/// Finds the values that later code uses, and stores them.
void findLiveOuts(Nest &N, Indices &Values);

/// Gives each phi that carries data an array element to live in.
void placeScalars(Nest &N, Indices &Values);

/// The stores with all that they compute. Tuples are unnamed, and an op's input
/// is a SymbolId.
std::vector<Statement> formStatements(Nest &N, Indices &Values);

/// The bounds of the loops that lists bound, in the same form.
std::vector<Segment> formSegments(Nest &N, Indices &Values);

/// Joins statements that are copies of each other for different iterations.
void mergeCopies(std::vector<Statement> &Statements, const isl::set &Context);

/// Adds what follows from the exclusions to the context, and forgets the code
/// that then never runs.
void settleContext(Nest &N);

Assumptions gatherAssumptions(Nest &N);

/// An address as an entry of a table: Base + Stride * Subscript.
struct TableEntry {
  Polynomial Base, Subscript;
  int64_t Stride = 0;
};
TableEntry tableEntry(const Polynomial &Address, const SymbolTable &Symbols);

/// \p P with the first value of each counter of \p In and the loops around it.
Polynomial onFirstIteration(Polynomial P, const Level *In,
                            SymbolTable &Symbols);

/// The array as a remark names it.
std::string describe(const Nest &N, const Shape &S);

/// Whether only data decides which value \p Phi takes, with no loop on the way.
bool isSelect(const Nest &N, const llvm::PHINode &Phi);

llvm::SmallVector<Access *> storesInOrder(Nest &N);
llvm::SmallVector<llvm::Instruction *> errnoCalls(const Nest &N);

/// A new local array of \p Rank, and its element for the current iteration.
Element addLocal(Nest &N, const llvm::Value &Named, unsigned Rank);

} // namespace poly::model

#endif
