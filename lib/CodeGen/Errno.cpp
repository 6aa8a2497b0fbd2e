//===- Errno.cpp - Leaving errno as the source would ----------------------===//

#include "poly/CodeGen/Errno.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;

static constexpr StringLiteral RecordName = "_errors";
static constexpr StringLiteral NoteSuffix = ".errno";
/// EDOM, which is the same on Linux, the BSDs, macOS and Windows.
static constexpr unsigned DomainError = 33;

namespace {
enum Field : uint8_t { Lock, Code, Time };
} // namespace

/// A time is [Position[0], i0, Position[1], ..., op] as one wide integer.
static unsigned timeWords(const Scop &S) {
  unsigned Depth = 0;
  for (const Statement &Stmt : S.Statements)
    if (Stmt.setsErrno())
      Depth = std::max(Depth, Stmt.depth());
  return 2 * Depth + 2;
}

static StructType *recordType(Frame &F) {
  return StructType::get(F.B.getInt32Ty(), F.B.getInt32Ty(),
                         F.B.getIntNTy(64 * timeWords(F.U.S)));
}

static Value *field(Frame &F, Value *Record, Field Which) {
  return F.B.CreateStructGEP(recordType(F), Record, Which);
}

static Value *errnoLocation(Frame &F) {
  const Triple &Host = F.Fn->getParent()->getTargetTriple();
  StringRef Name = "__errno_location";
  if (Host.isOSDarwin() || Host.isOSFreeBSD())
    Name = "__error";
  else if (Host.isAndroid() || Host.isOSOpenBSD() || Host.isOSNetBSD())
    Name = "__errno";
  else if (Host.isOSWindows())
    Name = "_errno";
  CallInst *Location = F.call(Name, F.B.getPtrTy());
  Location->setDoesNotAccessMemory();
  Location->addFnAttr(Attribute::WillReturn);
  return Location;
}

void poly::withErrnoKept(Frame &F, Frame::Emit Body) {
  Frame::Scope Names(F);
  Value *Record =
      F.variable(recordType(F), Constant::getNullValue(recordType(F)));
  Names.bind(RecordName, Record);
  Value *Location = errnoLocation(F);
  Value *Before = F.B.CreateLoad(F.B.getInt32Ty(), Location, true);
  Body();
  flushDomainErrors(F);
  Value *Raised = F.B.CreateLoad(F.B.getInt32Ty(), field(F, Record, Code));
  F.B.CreateStore(F.B.CreateSelect(F.B.CreateIsNull(Raised), Before, Raised),
                  Location, true);
}

void poly::flushDomainErrors(Frame &F) {
  if (F.SawDomainError->hasOneUse())
    return;
  F.ifThen(F.B.CreateLoad(F.B.getInt1Ty(), F.SawDomainError), [&] {
    F.B.CreateStore(F.B.getInt32(DomainError),
                    field(F, F.Names.at(RecordName), Code))
        ->setAtomic(AtomicOrdering::Monotonic);
  });
}

/// void (ptr record, i32 code, ptr time): keeps the code if it is the latest.
static Function *noteFunction(Frame &Caller) {
  for (Function *Known : Caller.U.Functions)
    if (Known->hasFnAttribute(Attribute::Cold))
      return Known;
  Type *Ptr = Caller.B.getPtrTy();
  Function *Note = Caller.U.addFunction(
      FunctionType::get(Caller.B.getVoidTy(), {Ptr, Caller.B.getInt32Ty(), Ptr},
                        false),
      NoteSuffix);
  Note->addFnAttr(Attribute::Cold);

  Frame F(Caller.U, Note);
  Value *Record = Note->getArg(0);
  F.repeat([&] {
    return F.B.CreateIsNotNull(
        F.B.CreateAtomicRMW(AtomicRMWInst::Xchg, field(F, Record, Lock),
                            F.B.getInt32(1), {}, AtomicOrdering::Acquire));
  });
  Type *TimeTy = recordType(F)->getElementType(Time);
  Value *Now = F.B.CreateAlignedLoad(TimeTy, Note->getArg(2), Align(8));
  Value *Latest = F.B.CreateLoad(TimeTy, field(F, Record, Time));
  F.ifThen(F.B.CreateICmpUGT(Now, Latest), [&] {
    F.B.CreateStore(Now, field(F, Record, Time));
    F.B.CreateStore(Note->getArg(1), field(F, Record, Code));
  });
  F.B.CreateStore(F.B.getInt32(0), field(F, Record, Lock))
      ->setAtomic(AtomicOrdering::Release);
  F.B.CreateRetVoid();
  return Note;
}

static Value *storeTime(Frame &F, const Statement &Stmt, OpId Id,
                        ArrayRef<Value *> Counters) {
  SmallVector<Value *> Words;
  for (auto [Depth, Place] : enumerate(Stmt.Position)) {
    Words.push_back(F.constant(Place));
    Words.push_back(Depth < Counters.size() ? Counters[Depth] : F.constant(Id));
  }
  Words.resize(timeWords(F.U.S), F.constant(0));
  if (F.Fn->getDataLayout().isLittleEndian())
    std::reverse(Words.begin(), Words.end());

  Value *Slot = F.variable(ArrayType::get(F.B.getInt64Ty(), Words.size()));
  // Flipping the sign bit makes the unsigned order the signed one.
  for (auto [Place, Word] : enumerate(Words))
    F.B.CreateStore(F.B.CreateXor(Word, F.constant(INT64_MIN)),
                    F.B.CreateConstGEP1_64(F.B.getInt64Ty(), Slot, Place));
  return Slot;
}

Value *poly::callNotingErrno(Frame &F, const Statement &Stmt, OpId Id,
                             ArrayRef<Value *> Counters,
                             function_ref<Value *()> Call) {
  Value *Location = errnoLocation(F);
  F.B.CreateStore(F.B.getInt32(0), Location, true);
  Value *Result = Call();
  Value *Raised = F.B.CreateLoad(F.B.getInt32Ty(), Location, true);
  F.ifThen(
      F.B.CreateIsNotNull(Raised),
      [&] {
        F.B.CreateCall(noteFunction(F), {F.Names.at(RecordName), Raised,
                                         storeTime(F, Stmt, Id, Counters)});
      },
      nullptr, true);
  return Result;
}
