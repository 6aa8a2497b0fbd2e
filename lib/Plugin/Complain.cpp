//===- Complain.cpp - Errors and warnings in any host ---------------------===//

#include "poly/Plugin/Complain.h"

#include "llvm/IR/Module.h"

using namespace llvm;

static bool isFromRustc(const Module &M) {
  const NamedMDNode *Producers = M.getNamedMetadata("llvm.ident");
  return Producers && any_of(Producers->operands(), [](const MDNode *Producer) {
           const auto *Name = dyn_cast<MDString>(Producer->getOperand(0));
           return Name && Name->getString().starts_with("rustc");
         });
}

void poly::complain(const Module &M, const Twine &Message,
                    DiagnosticSeverity Kind) {
  // rustc drops a diagnostic of the generic kind, even an error.
  if (isFromRustc(M))
    M.getContext().diagnose(
        DiagnosticInfoInlineAsm(0, "poly: " + Message, Kind));
  else
    M.getContext().diagnose(DiagnosticInfoGeneric("poly: " + Message, Kind));
}
