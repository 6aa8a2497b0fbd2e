//===- Remarks.cpp - Telling the user what happened -----------------------===//

#include "poly/Support/Remarks.h"
#include "poly/Support/Decline.h"

#include "llvm/IR/BasicBlock.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;
using namespace poly;

static bool isInLibrary(const DILocation &Where) {
  StringRef File = Where.getFilename();
  return File.starts_with("/rustc/") || File.contains("/lib/rustlib/") ||
         File.contains("/include/c++/");
}

DebugLoc poly::userLocation(const DebugLoc &Where) {
  if (!Where)
    return Where;
  StringRef Own = Where->getInlinedAtScope()->getFilename();
  const DILocation *Location = Where.get();
  while (Location->getFilename() != Own && Location->getInlinedAt())
    Location = Location->getInlinedAt();
  // The user's closure may have been inlined into a library's algorithm.
  for (const DILocation *Frame = Where.get(); Frame && isInLibrary(*Location);
       Frame = Frame->getInlinedAt())
    if (!isInLibrary(*Frame))
      Location = Frame;
  return Location;
}

template <typename Remark>
static void emit(const BasicBlock &Nest, const DebugLoc &Where, StringRef Name,
                 const Twine &Message) {
  Remark New("poly", Name, userLocation(Where), &Nest);
  New << Message.str();
  Nest.getContext().diagnose(New);
}

void poly::remarkOptimized(const BasicBlock &Nest, const DebugLoc &Where,
                           StringRef Summary) {
  emit<OptimizationRemark>(Nest, Where, "Optimized",
                           "loop nest optimized: " + Summary);
}

void poly::remarkMissed(const BasicBlock &Nest, const DebugLoc &Where,
                        Error Reason) {
  DebugLoc Culprit = Where;
  std::string Message;
  handleAllErrors(
      std::move(Reason),
      [&](const Decline &D) {
        if (D.Where && userLocation(D.Where).getLine())
          Culprit = D.Where;
        Message = D.Reason;
      },
      [&](const ErrorInfoBase &Other) { Message = Other.message(); });
  emit<OptimizationRemarkMissed>(Nest, Culprit, "Declined",
                                 "loop nest not optimized: " + Message);
}

void poly::remarkUnmet(const BasicBlock &Nest, const DebugLoc &Where,
                       StringRef Note) {
  emit<OptimizationRemarkMissed>(Nest, Where, "Unmet", Note);
}
