//===- Host.h - The host's side of an offloaded region ----------*- C++ -*-===//

#ifndef POLY_CODEGEN_GPU_HOST_H
#define POLY_CODEGEN_GPU_HOST_H

#include "poly/CodeGen/Frame.h"
#include "poly/Transform/Gpu/Plan.h"

namespace poly::gpu {

/// The function that runs the job, as it is written.
struct Host {
  /// Where the run-time library has put an array, and the box that it holds.
  struct Resident {
    llvm::Value *Layout = nullptr;
    llvm::SmallVector<Interval, 3> Bounds;
  };

  /// Calls the run-time library with the job and \p Arguments.
  llvm::Value *call(llvm::StringRef Name, llvm::Type *Result,
                    llvm::ArrayRef<llvm::Value *> Arguments = {});
  /// The field of an array's Layout at \p Offset.
  llvm::Value *layout(ArrayId Array, size_t Offset, llvm::Type *Ty);
  llvm::Value *stride(ArrayId Array, unsigned Dimension);
  llvm::GlobalVariable *addGlobal(llvm::Constant *Initial, bool IsConstant,
                                  const llvm::Twine &Suffix);

  const Plan &P;
  const Options &Opts;
  const Budget &Spent;
  Frame &F;
  llvm::Value *Job = nullptr;
  std::map<ArrayId, Resident> Arrays;
  llvm::SmallVector<llvm::GlobalVariable *> Globals;
  /// Why some kernel could not be compiled.
  std::string Failure;
};

/// Tells the job the size of each array.
void declareArrays(Host &H);
/// Tells it the elements to copy, once it has started.
void listTransfers(Host &H);

/// Fetches the data of \p Own before \p Between, and returns it afterwards.
void exchange(Host &H, const HostStep &Own, Frame::Emit Between);
void emit(Host &H, const HostStep &Own);

// Each of these emits a kernel, and its launch.
void emit(Host &H, const PointKernel &K);
void emit(Host &H, const ReductionKernel &K);
void emit(Host &H, const ProductKernel &K);
void emit(Host &H, const PhaseKernel &K);
void emit(Host &H, const StreamKernel &K);

} // namespace poly::gpu

#endif
