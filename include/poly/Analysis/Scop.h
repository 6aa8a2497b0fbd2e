//===- Scop.h - A region as a small program of its own ----------*- C++ -*-===//
//
// A Scop refers to LLVM's types, constants and callees, but to no instruction:
// everything that it needs from the surrounding function is an input.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_ANALYSIS_SCOP_H
#define POLY_ANALYSIS_SCOP_H

#include "poly/Support/IslContext.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/DebugLoc.h"
#include "llvm/IR/FMF.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Alignment.h"

#include <optional>
#include <string>
#include <vector>

namespace poly {

/// Indices into Scop::Inputs, Scop::Arrays, Scop::Statements, Statement::Ops.
using InputId = unsigned;
using ArrayId = unsigned;
using StatementId = unsigned;
using OpId = unsigned;

/// A value that is fixed while the region runs. An isl parameter is the i64
/// input of the same name. The guard keeps parameters within MaxParameter, so
/// that generated index arithmetic cannot overflow.
struct Input {
  /// Unique in the Scop, and an identifier that does not begin with '_'.
  std::string Name;
  llvm::Type *Ty = nullptr;
  /// Whether the new code works it out itself, for an array that it allocates.
  /// Such inputs come last, and are not passed.
  bool IsInternal = false;
};

constexpr int64_t MaxParameter = int64_t(1) << 40;

/// A distance in bytes: Factor, times an i64 input if there is one.
struct Stride {
  int64_t Factor = 1;
  std::optional<InputId> Input;
};

/// An index space and the way to its storage. Where either is a write, two
/// accesses share bytes only if they name the same array and subscripts.
struct Array {
  enum class Storage : uint8_t {
    /// At Base plus the sum of each subscript times its stride.
    Strided,
    /// The first subscript and stride lead from Base to a pointer to a row, and
    /// the others go on from there. The region does not write those pointers.
    /// That stride has an input, so that rows never look adjacent.
    Rows,
    /// A scalar of the source, with one dimension for each of the outermost
    /// loops that carry none of its values. Every subscript is that loop's
    /// counter. Transform folds it into a bounded buffer.
    Local
  };
  /// What the elements hold when the region begins.
  enum class Contents : uint8_t { Given, Zeros, Undefined };

  /// Unique in the Scop, and an identifier.
  std::string Name;
  Storage Kind = Storage::Strided;
  unsigned Rank = 0;
  /// No access is wider than this.
  uint64_t ElementBytes = 0;
  InputId Base = 0;
  /// Outermost first.
  llvm::SmallVector<Stride, 3> Strides;
  /// Whether nothing reads it after the region. Only a Strided array dies, and
  /// only the contents of one that dies are known.
  bool Dies = false;
  Contents OnEntry = Contents::Given;
  /// Whether Base leads nowhere, so that the new code must find it room.
  bool LacksMemory = false;

  /// Whether its memory is of no concern to the code around the region.
  bool isTemporary() const { return Dies && OnEntry != Contents::Given; }
};

/// A function of the counters, or else an i64 that the statement computes.
struct Subscript {
  /// { Stmt[i] -> [x] }, defined on all of the statement's domain.
  isl::pw_aff Affine;
  std::optional<OpId> Computed;
};

/// The sum of the products of the bytes or halves of two i32, and of a third
/// operand if there is one. The opcode of such an op is UserOp1.
struct DotProduct {
  unsigned Bits = 8;
  bool IsSigned[2] = {};
};

/// One node of a statement's expression graph. Operands come before it.
struct Op {
  enum class Kind : uint8_t { Constant, Input, Affine, Compute, Load, Store };

  Kind K = Kind::Constant;
  /// The result's type, or the stored value's.
  llvm::Type *Ty = nullptr;
  /// Compute: the operands or arguments. Store: the value.
  llvm::SmallVector<OpId, 3> Operands;
  /// An i1 without which a Load, a Store or a call does not happen. Where it
  /// is false the result is arbitrary. No other op may trap on any operands
  /// that it gets in the domain, so a guarded division selects its divisor.
  std::optional<OpId> Guard;

  llvm::Constant *Constant = nullptr;
  InputId Input = 0;
  /// { Stmt[i] -> [x] }, truncated to Ty.
  isl::pw_aff Affine;

  /// Compute: a unary, binary or cast opcode, ICmp, FCmp, Select, Freeze or
  /// Call. Flags that make poison of integers are dropped.
  unsigned Opcode = 0;
  llvm::CmpInst::Predicate Predicate = llvm::CmpInst::BAD_ICMP_PREDICATE;
  llvm::FastMathFlags Flags;
  /// An intrinsic or function that returns and touches no memory but errno.
  llvm::Function *Callee = nullptr;
  /// Such a call is never copied to another statement, and never dropped.
  bool SetsErrno = false;
  /// The part of the callee's result that this is. Such a call redoes a complex
  /// product that gave NaNs, so its guard is hardly ever true.
  std::optional<unsigned> RarePart;
  std::optional<DotProduct> Dot;

  ArrayId Array = 0;
  llvm::SmallVector<Subscript, 3> Subscripts;
  llvm::Align Alignment;

  bool isAccess() const { return K == Kind::Load || K == Kind::Store; }
  /// Every op that this one reads: operands, guard and computed subscripts.
  llvm::SmallVector<OpId, 4> uses() const;
};

/// A body that runs once for each point of its domain.
struct Statement {
  /// { Name[counters] }, bounded, with one counter for each enclosing loop.
  /// The source runs a loop in the order of its rising counter.
  isl::set Domain;
  /// Its place among its siblings at each depth, so one more than counters.
  /// The source's order is that of [Position[0], i0, Position[1], i1, ...].
  llvm::SmallVector<unsigned, 4> Position;
  /// All stores come last.
  std::vector<Op> Ops;
  llvm::DebugLoc Location;
  /// Indices into Scop::Segments. Instances outside those do not run.
  llvm::SmallVector<unsigned, 0> Segments;

  std::string name() const;
  unsigned depth() const { return Position.size() - 1; }
  bool setsErrno() const;
};

/// The part of a loop that data selects, such as one row of a compressed
/// matrix. The domains hold the counter's values in all segments.
struct Segment {
  unsigned Counter = 0;
  /// Computes the i64 First and Last from outer counters, and from arrays that
  /// the region does not write.
  Statement Bounds;
  OpId First = 0, Last = 0;
  /// The first segment that has the same bounds.
  unsigned Table = 0;
  /// An outer counter whose different values select disjoint segments.
  std::optional<unsigned> Row;
};

struct Scop {
  std::vector<Input> Inputs;
  std::vector<Array> Arrays;
  /// In the source's order.
  std::vector<Statement> Statements;
  /// { : parameters }, what is known once the guard has passed. Kept simple.
  isl::set Context;
  llvm::DebugLoc Location;
  /// If there are any, only planSparse() can take the Scop.
  std::vector<Segment> Segments;

  isl::ctx ctx() const { return Context.ctx(); }
};

/// { Stmt[i] -> Array[x] } on the domain: what a load or store may touch.
isl::map accessRelation(const Scop &S, const Statement &Stmt, const Op &Access);

/// Whether the access always happens, on the one element that is named.
bool isExact(const Op &Access);

void print(llvm::raw_ostream &OS, const Scop &S);

} // namespace poly

#endif
