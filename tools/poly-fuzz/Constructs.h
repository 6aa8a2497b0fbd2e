//===- Constructs.h - The random parts of a kernel --------------*- C++ -*-===//
//
// Each kind of part comes from a weighted table. A new construct is a function
// and a row; it must be free of undefined behaviour for every size.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TOOLS_FUZZ_CONSTRUCTS_H
#define POLY_TOOLS_FUZZ_CONSTRUCTS_H

#include "Kernel.h"

namespace poly::fuzz {

// Expressions.cpp. Each string is a C expression of type T.Arithmetic, and can
// be an operand as it is.

/// The value at \p From.
std::string load(const Place &From, Type T);
std::string randomConstant(Kernel &K, Type T);
/// An expression at most \p Depth operators deep.
std::string randomValue(Kernel &K, Type T, int Depth);

/// A test of the loop counters, or of data.
std::string randomCondition(Kernel &K);
Place randomElement(Kernel &K);

// Statements.cpp

/// Writes a statement that holds loops at most \p Depth deep.
void writeStatement(Kernel &K, int Depth);
/// Writes a sequence of nests with no shape in particular.
void writeFreeNests(Kernel &K);

// Pipelines.cpp

/// Writes stages that pass images on, most of them through temporaries.
void writePipeline(Kernel &K);

// Shapes.cpp

/// Writes free nests, or a variation on a well-known algorithm. Returns which.
/// That is \p Wanted if there is a shape of that name.
llvm::StringRef writeBody(Kernel &K, llvm::StringRef Wanted);

} // namespace poly::fuzz

#endif
