//===- Addresses.h - From subscripts to pointers ----------------*- C++ -*-===//

#ifndef POLY_CODEGEN_ADDRESSES_H
#define POLY_CODEGEN_ADDRESSES_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// The name under which a frame holds the buffer of a Local array.
std::string bufferName(ArrayId Array);
/// The same for a stride of a buffer that is laid out at run time.
std::string strideName(ArrayId Array, unsigned Dimension);

/// In bytes.
llvm::Value *strideOf(Frame &F, ArrayId Array, unsigned Dimension);

/// Follows the array's storage map. If a subscript is a vector of i64, the
/// result is a vector of pointers. The element need not exist, but in a
/// table of rows its row must, in the lanes of \p Mask.
llvm::Value *addressOf(Frame &F, ArrayId Array,
                       llvm::ArrayRef<llvm::Value *> Subscripts,
                       llvm::Value *Mask = nullptr);

} // namespace poly

#endif
