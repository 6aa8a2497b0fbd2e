//===- Fields.cpp - The same work on each field of a record ---------------===//
//
//   for (x = 0; x < n; x++) {            for (x = 0; x < 3 * n; x++)
//     b[x].red   = a[x + 1].red;    =>     b[x] = a[x + 3];
//     b[x].green = a[x + 1].green;
//     b[x].blue  = a[x + 1].blue;
//   }
//
// Fields that never meet may be interleaved in any way, and this way vectors
// need no gathers.
//
//===----------------------------------------------------------------------===//

#include "Fields.h"
#include "Lists.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

constexpr int64_t MaxFields = 4;

/// How many fields fill a record of \p S, or zero if it has no records.
static int64_t fieldCount(const Shape &S) {
  if (S.Strides.size() < 2U + (S.Kind == Array::Storage::Rows))
    return 0;
  const Polynomial &Record = S.Strides[S.Rank - 2];
  int64_t Count = Record.constant() / int64_t(S.ElementBytes);
  return S.Strides.back() == S.ElementBytes && Count > 1 &&
                 Count <= MaxFields && Record == S.Strides.back() * Count
             ? Count
             : 0;
}

namespace {

class FieldRoller {
public:
  FieldRoller(Nest &N, ArrayRef<Statement> All) : N(N), All(All) {}
  std::optional<std::vector<Statement>> run();

private:
  bool isLocal(const Op &O) const {
    return O.isAccess() && N.Shapes[O.Array].Kind == Array::Storage::Local;
  }
  bool hasFields(const Op &O) const {
    return O.isAccess() && fieldCount(N.Shapes[O.Array]);
  }
  bool findFields();
  bool roll(Op &O) const;
  bool roll(Statement &Stmt) const;

  Nest &N;
  ArrayRef<Statement> All;
  int64_t Count = 0;
  /// The counter that steps through the records.
  std::optional<unsigned> Counter;
  SmallVector<std::optional<int64_t>> FieldOf;
};

} // namespace

/// Each statement and each local array must belong to one field.
bool FieldRoller::findFields() {
  FieldOf.resize(All.size());
  std::map<ArrayId, int64_t> Owners;
  for (unsigned Pass = 0; Pass < 2; ++Pass)
    for (auto [Stmt, Field] : zip(All, FieldOf)) {
      for (const Op &O : Stmt.Ops) {
        std::optional<int64_t> Here;
        if (hasFields(O) && !O.Subscripts.back().Computed)
          Here = constantValue(O.Subscripts.back().Affine);
        else if (isLocal(O) && Owners.contains(O.Array))
          Here = Owners[O.Array];
        if ((hasFields(O) && !Here) || (Here && Field && Here != Field))
          return false;
        Field = Here ? Here : Field;
      }
      for (const Op &O : Stmt.Ops)
        if (isLocal(O) && Field)
          Owners.try_emplace(O.Array, *Field);
    }
  return all_of(FieldOf, [&](std::optional<int64_t> Field) {
    return Field && 0 <= *Field && *Field < Count;
  });
}

bool FieldRoller::roll(Op &O) const {
  auto Moves = [&](const isl::pw_aff &F) {
    return F.is_null() || involvesDimension(F, *Counter);
  };
  auto SubscriptMoves = [&](const Subscript &X) { return Moves(X.Affine); };
  if (isLocal(O))
    return O.Subscripts.size() > *Counter;
  if (!hasFields(O))
    return O.K != Op::Kind::Store && !O.SetsErrno &&
           (O.K != Op::Kind::Affine || !Moves(O.Affine)) &&
           none_of(O.Subscripts, SubscriptMoves);

  O.Subscripts.pop_back();
  isl::pw_aff &Record = O.Subscripts.back().Affine;
  if (fieldCount(N.Shapes[O.Array]) != Count || Record.is_null() ||
      any_of(drop_end(O.Subscripts), SubscriptMoves))
    return false;
  isl::pw_aff Own = dimensionOf(Record.domain_space(), *Counter);
  isl::pw_aff Shift = Record.sub(Own);
  Record = Own.add(Shift.scale(isl::val(N.Ctx, long(Count))));
  O.Alignment = Align(1);
  return !Moves(Shift);
}

bool FieldRoller::roll(Statement &Stmt) const {
  if (Stmt.depth() <= *Counter ||
      !all_of(Stmt.Ops, [&](Op &O) { return roll(O); }))
    return false;
  isl::multi_aff ToRecord = Stmt.Domain.space().identity_multi_aff_on_domain();
  ToRecord = ToRecord.set_at(
      *Counter,
      ToRecord.at(*Counter).scale_down(isl::val(N.Ctx, long(Count))).floor());
  isl::set Exact = Stmt.Domain.preimage(ToRecord);
  Stmt.Domain = withoutDivisions(Exact);
  return holds(Stmt.Domain.is_subset(Exact));
}

std::optional<std::vector<Statement>> FieldRoller::run() {
  for (const Statement &Stmt : All)
    for (const Op &O : Stmt.Ops) {
      if (O.K != Op::Kind::Store || !hasFields(O))
        continue;
      Count = fieldCount(N.Shapes[O.Array]);
      const isl::pw_aff &Record = O.Subscripts.end()[-2].Affine;
      if (!Record.is_null() && depthUsed(Record))
        Counter = depthUsed(Record) - 1;
    }
  if (!Counter || !findFields())
    return std::nullopt;

  std::vector<Statement> First;
  SmallSetVector<ArrayId, 4> FirstLocals;
  for (int64_t Field : seq(Count)) {
    std::vector<Statement> Own;
    SmallSetVector<ArrayId, 4> Locals;
    for (auto [Stmt, Its] : zip(All, FieldOf))
      if (Its == Field && !roll(Own.emplace_back(Stmt)))
        return std::nullopt;
    // The locals of the fields correspond in the order of their first uses.
    for (Statement &Stmt : Own)
      for (Op &O : Stmt.Ops) {
        if (!isLocal(O))
          continue;
        Locals.insert(O.Array);
        size_t Number = find(Locals, O.Array) - Locals.begin();
        if (Number < FirstLocals.size())
          O.Array = FirstLocals[Number];
      }
    if (!Field) {
      First = std::move(Own);
      FirstLocals = Locals;
    } else if (!std::ranges::equal(First, Own, areTwins)) {
      return std::nullopt;
    }
  }
  return First;
}

void model::rollFields(Nest &N, std::vector<Statement> &Statements) {
  std::optional<std::vector<Statement>> Rolled =
      hasSegments(N) ? std::nullopt : FieldRoller(N, Statements).run();
  if (!Rolled)
    return;
  Statements = std::move(*Rolled);
  for (Shape &S : N.Shapes)
    if (fieldCount(S)) {
      S.Strides.erase(S.Strides.end() - 2);
      --S.Rank;
    }
}
