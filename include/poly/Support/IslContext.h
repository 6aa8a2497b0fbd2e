//===- IslContext.h - isl's context, budgets and answers --------*- C++ -*-===//
//
// Past its budget isl returns null objects and errors. So a stage asks every
// question through holds() and count(), which never abort, and throws its
// result away if the budget ran out.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_ISLCONTEXT_H
#define POLY_SUPPORT_ISLCONTEXT_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <isl/isl-noexceptions.h>

namespace poly {

/// Owns an isl context. It must outlive every isl object made in it.
class IslContext {
public:
  IslContext();
  IslContext(const IslContext &) = delete;
  IslContext &operator=(const IslContext &) = delete;
  ~IslContext();

  isl::ctx get() const { return Ctx; }

private:
  isl_ctx *Ctx;
};

/// Limits the isl operations spent while it lives. A budget within another
/// also ends when that one does.
class Budget {
public:
  Budget(isl::ctx Ctx, uint64_t Operations);
  Budget(const Budget &) = delete;
  Budget &operator=(const Budget &) = delete;
  ~Budget();

  /// Whether any isl call has failed since the budget began.
  bool failed() const;
  /// A Decline if failed(). \p Activity reads like "finding dependences".
  llvm::Error check(const llvm::Twine &Activity) const;
  /// Roughly the operations since the outermost budget began. This forgets
  /// any failure.
  uint64_t spent() const;

private:
  isl_ctx *Ctx;
  uint64_t Outer;
};

/// Whether isl said yes. An error reads as no.
inline bool holds(const isl::boolean &Answer) { return Answer.is_true(); }

/// The number that isl gave. An error reads as zero.
inline unsigned count(isl::size Size) {
  return Size.is_error() ? 0 : Size.release();
}

} // namespace poly

#endif
