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

Budget::Budget(isl::ctx Context, uint64_t Operations) : Ctx(Context.get()) {
  isl_ctx_reset_error(Ctx);
  isl_ctx_reset_operations(Ctx);
  isl_ctx_set_max_operations(Ctx, Operations);
}

Budget::~Budget() {
  isl_ctx_set_max_operations(Ctx, 0);
  isl_ctx_reset_error(Ctx);
}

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
