//===- MergeCopies.cpp - Undoing unswitching and jump threading -----------===//
//
// LLVM copies code for the iterations in which an inner loop is empty:
//
//   if (j == 0) for (i) A[i][0] /= d;          for (i) {
//   else for (i) {                       =>      for (k < j) ...
//     for (k < j) ...                            A[i][j] /= d;
//     A[i][j] /= d;                            }
//   }
//
//===----------------------------------------------------------------------===//

#include "Fields.h"
#include "Steps.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

static bool agreeOn(const isl::pw_aff &A, const isl::pw_aff &B,
                    const isl::set &Domain) {
  if (A.is_null() || B.is_null())
    return A.is_null() == B.is_null();
  return holds(Domain.is_subset(A.eq_set(B)));
}

static bool hasSameForm(const Op &A, const Op &B) {
  auto Form = [](const Op &O) {
    return std::tuple(O.K, O.Ty, O.uses(), O.Guard, O.Constant, O.Input,
                      O.Opcode, O.Predicate, O.Callee, O.RarePart, O.Array,
                      O.Alignment);
  };
  return Form(A) == Form(B) && !(A.Flags != B.Flags);
}

/// Whether \p Host's body does on \p Domain what \p Guest's does.
static bool doesTheSame(const Statement &Host, const Statement &Guest,
                        const isl::set &Domain) {
  return std::ranges::equal(Host.Ops, Guest.Ops, [&](const Op &A, const Op &B) {
    return agreeOn(A.Affine, B.Affine, Domain) &&
           std::ranges::equal(A.Subscripts, B.Subscripts,
                              [&](const Subscript &X, const Subscript &Y) {
                                return agreeOn(X.Affine, Y.Affine, Domain);
                              });
  });
}

bool model::areTwins(const Statement &A, const Statement &B) {
  return ArrayRef(A.Position).drop_back() == ArrayRef(B.Position).drop_back() &&
         std::ranges::equal(A.Ops, B.Ops, hasSameForm) &&
         holds(A.Domain.is_equal(B.Domain)) && doesTheSame(A, B, A.Domain);
}

/// Whether nothing else runs between the two places when the guest does.
static bool canMove(ArrayRef<Statement> All, const Statement &Host,
                    const Statement &Guest, const isl::set &Domain) {
  unsigned Depth =
      mismatch(Host.Position, Guest.Position).first - Host.Position.begin();
  auto [Low, High] = std::minmax(Host.Position[Depth], Guest.Position[Depth]);
  isl::set Outer = atDepth(Domain, Depth);
  return all_of(All, [&](const Statement &S) {
    return &S == &Guest || S.depth() < Depth ||
           ArrayRef(S.Position).take_front(Depth) !=
               ArrayRef(Host.Position).take_front(Depth) ||
           S.Position[Depth] < Low || S.Position[Depth] > High ||
           holds(atDepth(S.Domain, Depth).is_disjoint(Outer));
  });
}

void model::mergeCopies(std::vector<Statement> &Statements,
                        const isl::set &Context) {
  for (unsigned G = Statements.size(); G-- > 0;) {
    const Statement &Guest = Statements[G];
    isl::set Domain = Guest.Domain.intersect_params(Context);
    for (Statement &Host : Statements) {
      if (&Host == &Guest || Host.depth() != Guest.depth() ||
          Host.Segments != Guest.Segments ||
          !std::ranges::equal(Host.Ops, Guest.Ops, hasSameForm) ||
          !canMove(Statements, Host, Guest, Domain) ||
          !doesTheSame(Host, Guest, Domain))
        continue;
      isl::set Both =
          Host.Domain.intersect_params(Context).unite(Domain).coalesce();
      if (count(Both.n_basic_set()) != 1)
        continue;
      Host.Domain = Both;
      Statements.erase(Statements.begin() + G);
      break;
    }
  }
}
