//===- IslContext.cpp - isl's context, budgets and answers ----------------===//

#include "poly/Support/IslContext.h"
#include "poly/Support/Decline.h"

#include <isl/options.h>

using namespace llvm;
using namespace poly;

IslContext::IslContext() : Ctx(isl_ctx_alloc()) {
  isl_options_set_on_error(Ctx, ISL_ON_ERROR_CONTINUE);
}

IslContext::~IslContext() { isl_ctx_free(Ctx); }

/// isl keeps its count to itself, but tells whether it is below a limit.
static uint64_t operationsSoFar(isl_ctx *Ctx) {
  uint64_t Limit = isl_ctx_get_max_operations(Ctx), Count = 0;
  for (uint64_t Step = uint64_t(1) << 40; Step; Step /= 2) {
    isl_ctx_set_max_operations(Ctx, Count + Step);
    if (isl::val::zero(Ctx).is_null())
      Count += Step;
  }
  isl_ctx_set_max_operations(Ctx, Limit);
  isl_ctx_reset_error(Ctx);
  return Count;
}

Budget::Budget(isl::ctx Context, uint64_t Operations)
    : Ctx(Context.get()), Outer(isl_ctx_get_max_operations(Ctx)) {
  // A probe that succeeds is an operation itself.
  constexpr uint64_t Probes = 41;
  if (Outer)
    Operations += operationsSoFar(Ctx) + Probes;
  else
    isl_ctx_reset_operations(Ctx);
  isl_ctx_reset_error(Ctx);
  isl_ctx_set_max_operations(Ctx,
                             Outer ? std::min(Outer, Operations) : Operations);
}

Budget::~Budget() {
  isl_ctx_set_max_operations(Ctx, Outer);
  isl_ctx_reset_error(Ctx);
}

uint64_t Budget::spent() const { return operationsSoFar(Ctx); }

bool Budget::failed() const {
  return isl_ctx_last_error(Ctx) != isl_error_none;
}

Error Budget::check(const Twine &Activity) const {
  if (!failed())
    return Error::success();
  // A later error may have hidden the quota error, so ask isl for more work.
  std::string Message = StringRef(isl_ctx_last_error_msg(Ctx)).str();
  if (isl::val::zero(Ctx).is_null())
    return decline(Activity + " takes more work than --poly-budget allows");
  return decline(Activity + " failed in isl: " + Message);
}
