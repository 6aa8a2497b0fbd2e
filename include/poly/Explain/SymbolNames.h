//===- SymbolNames.h - The source's names for arrays and sizes --*- C++ -*-===//
//
// The analysis names a value after whatever holds it, such as an iterator's
// field, and numbers names apart. These names are for reading.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_EXPLAIN_SYMBOLNAMES_H
#define POLY_EXPLAIN_SYMBOLNAMES_H

#include "poly/Explain/CText.h"
#include "poly/Explain/Source.h"

namespace poly {

class SymbolNames {
public:
  SymbolNames(const Bindings &Ties, const llvm::Function &F)
      : Ties(Ties), F(F) {}

  /// An address is named after its array, and a number may be an expression.
  std::string of(const Polynomial &P);

  /// Renames the arrays of \p S, and gives the names for its inputs.
  Renaming rename(Scop &S);

private:
  const llvm::DIVariable *variableOf(llvm::Value *V) const;
  std::string ofValue(llvm::Value *V, unsigned Steps);
  std::string ofLoad(llvm::Value *Holder, const std::string &Name,
                     int64_t Offset, llvm::Type *Ty);
  std::string sizeIn(const std::string &Holder);
  std::string ofSymbol(SymbolId Id);

  const Bindings &Ties;
  const llvm::Function &F;
  std::map<SymbolId, std::string> Known;
  /// For each object, its fields that have no name of their own.
  std::map<std::string, unsigned> Sizes;
};

} // namespace poly

#endif
