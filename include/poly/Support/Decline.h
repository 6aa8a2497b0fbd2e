//===- Decline.h - A reason to leave a nest as it was -----------*- C++ -*-===//

#ifndef POLY_SUPPORT_DECLINE_H
#define POLY_SUPPORT_DECLINE_H

#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"

namespace poly {

/// Why Poly gave up, in the terms of the user's source. It becomes a remark.
class Decline : public llvm::ErrorInfo<Decline> {
public:
  static inline char ID = 0;

  Decline(std::string Reason, llvm::DebugLoc Where)
      : Reason(std::move(Reason)), Where(std::move(Where)) {}

  void log(llvm::raw_ostream &OS) const override { OS << Reason; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  std::string Reason;
  /// Empty stands for the whole region.
  llvm::DebugLoc Where;
};

inline llvm::Error decline(const llvm::Twine &Reason,
                           llvm::DebugLoc Where = {}) {
  return llvm::make_error<Decline>(Reason.str(), std::move(Where));
}

} // namespace poly

#endif
