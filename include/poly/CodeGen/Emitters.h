//===- Emitters.h - The loop IR's nodes to LLVM IR --------------*- C++ -*-===//

#ifndef POLY_CODEGEN_EMITTERS_H
#define POLY_CODEGEN_EMITTERS_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Emits a node in a way of its own, or gives false to have it emitted as
/// usual.
using Interceptor = llvm::function_ref<bool(const loopir::Code &)>;

void emit(Frame &F, const loopir::Code &C, Interceptor Intercept = nullptr);

void emit(Frame &F, const loopir::VectorFor &V);

/// Runs a loop that keeps its neighbours in registers.
void emitSweep(Frame &F, const loopir::VectorFor &V);
/// Runs as much of \p Outer, whose body is \p V, as it can in diagonals. Gives
/// the first value that is left.
llvm::Value *emitDiagonals(Frame &F, const loopir::For &Outer,
                           const loopir::VectorFor &V);

void emit(Frame &F, const loopir::Peel &Node, const loopir::Code &Rest,
          const loopir::Code &Inside);

/// \p Rest, if not null, runs what lies outside a block's steady range.
void emit(Frame &F, const loopir::Blocks &Node, const loopir::Code *Rest);

void emit(Frame &F, const loopir::Jam &Node,
          llvm::ArrayRef<loopir::Code> Children);

/// Runs \p Body in each tile of the nested \p Loops.
void forTiles(Frame &F, llvm::ArrayRef<loopir::Tiles> Loops, Frame::Emit Body);

void emit(Frame &F, const loopir::Strips &Node, const loopir::Code &Body);

void emit(Frame &F, const loopir::Fork &Node, const loopir::Code &Body);

/// Tiles of one size that cover an interval.
struct Cut {
  Interval Values;
  llvm::Value *Size = nullptr;

  /// Cuts \p Values, which holds some, as evenly as \p T's granule allows.
  static Cut evenly(Frame &F, const loopir::Tiles &T, Interval Values);

  Interval tileAt(Frame &F, llvm::Value *First) const;
  Interval tileNumber(Frame &F, llvm::Value *Number) const;
};

/// Starts the names that teams need, in the region's entry. Gives the bytes of
/// scratch memory that they take, to be passed to bindTeamScratch().
llvm::Value *prepareTeams(Frame &F, Frame::Scope &Names);
void bindTeamScratch(Frame::Scope &Names, llvm::Value *Memory);
/// The most threads that a team can have.
llvm::Value *maxThreads(Frame &F);
/// Within a team, from zero on.
llvm::Value *threadNumber(Frame &F);
/// An i1: whether some team had more than one thread.
llvm::Value *ranWithTeam(Frame &F);

} // namespace poly

#endif
