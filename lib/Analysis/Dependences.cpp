//===- Dependences.cpp - The order that must be kept ----------------------===//

#include "poly/Analysis/Dependences.h"
#include "poly/Analysis/AccessPattern.h"
#include "poly/Analysis/Reductions.h"
#include "poly/Support/IslUtils.h"

#include <isl/flow.h>

using namespace llvm;
using namespace poly;

namespace {

struct Access {
  AccessId Id;
  const Statement *Stmt;
  isl::map Elements;

  const Op &op() const { return Stmt->Ops[Id.Op]; }
  bool writes() const { return op().K == Op::Kind::Store; }
};

struct Collector {
  const Access &Sink;
  Dependences &Found;

  void add(const Access &Source, isl::map Pairs);
};

} // namespace

/// isl's encoding: twice the shared loops, plus one if First stands earlier.
static int levelBefore(void *FirstAccess, void *SecondAccess) {
  const auto &First = *static_cast<Access *>(FirstAccess);
  const auto &Second = *static_cast<Access *>(SecondAccess);
  if (First.Stmt == Second.Stmt)
    return static_cast<int>(2 * First.Stmt->depth()) +
           (First.Id.Op < Second.Id.Op);
  int Shared = 0;
  while (First.Stmt->Position[Shared] == Second.Stmt->Position[Shared])
    ++Shared;
  return 2 * Shared +
         (First.Stmt->Position[Shared] < Second.Stmt->Position[Shared]);
}

void Collector::add(const Access &Source, isl::map Pairs) {
  bool Self = Source.Stmt == Sink.Stmt;
  if (Self)
    Pairs = Pairs.subtract(isl::map::identity(Pairs.space()));
  if (holds(Pairs.is_empty()))
    return;

  // isl reports the certain and the possible pairs of a source separately.
  for (Dependence &Known : reverse(Found)) {
    if (Known.Sink != Sink.Id)
      break;
    if (Known.Source == Source.Id) {
      Known.Pairs = Known.Pairs.unite(Pairs).coalesce();
      return;
    }
  }

  Dependence D{Dependence::Kind::Flow, Source.Id, Sink.Id, Pairs.coalesce()};
  if (Sink.writes())
    D.K = Source.writes() ? Dependence::Kind::Output : Dependence::Kind::Anti;
  D.IsUpdate = Self && sameElement(Source.op(), Sink.op());
  if (D.IsUpdate)
    D.IsReorderable =
        any_of(findReductions(*Sink.Stmt), [&](const Reduction &R) {
          return R.IsReorderable && R.owns(Source.Id.Op) && R.owns(Sink.Id.Op);
        });
  Found.push_back(std::move(D));
}

static void findSources(Access &Sink, MutableArrayRef<Access> SameArray,
                        Dependences &Found) {
  isl_access_info *Question =
      isl_access_info_alloc(Sink.Elements.copy(), &Sink, levelBefore,
                            static_cast<int>(SameArray.size()));
  for (Access &Source : SameArray)
    if (Source.writes() || Sink.writes())
      Question =
          isl_access_info_add_source(Question, Source.Elements.copy(),
                                     Source.writes() && isExact(Source.op()) &&
                                         Source.Stmt->Segments.empty(),
                                     &Source);

  isl_flow *Answer = isl_access_info_compute_flow(Question);
  Collector Sources{Sink, Found};
  isl_flow_foreach(
      Answer,
      [](isl_map *Pairs, int, void *Source, void *User) {
        static_cast<Collector *>(User)->add(*static_cast<Access *>(Source),
                                            isl::manage(Pairs));
        return isl_stat_ok;
      },
      &Sources);
  isl_flow_free(Answer);
}

Dependences poly::findDependences(const Scop &S) {
  std::vector<SmallVector<Access, 4>> ByArray(S.Arrays.size());
  for (auto [StmtId, Stmt] : enumerate(S.Statements))
    for (auto [Id, O] : enumerate(Stmt.Ops))
      if (O.isAccess())
        ByArray[O.Array].push_back(
            {{StatementId(StmtId), OpId(Id)},
             &Stmt,
             accessRelation(S, Stmt, O).intersect_params(S.Context)});

  Dependences Found;
  for (MutableArrayRef<Access> Accesses : ByArray) {
    if (any_of(Accesses, [](const Access &A) { return A.Elements.is_null(); }))
      break;
    if (any_of(Accesses, [](const Access &A) { return A.writes(); }))
      for (Access &Sink : Accesses)
        findSources(Sink, Accesses, Found);
  }
  return Found;
}

void poly::print(raw_ostream &OS, const Scop &S, const Dependences &Deps) {
  static constexpr StringLiteral Kinds[] = {"flow", "anti", "output"};
  OS << "dependences:\n";
  for (const Dependence &D : Deps) {
    const Op &Sink = S.Statements[D.Sink.Stmt].Ops[D.Sink.Op];
    OS << "  " << Kinds[to_underlying(D.K)] << " on "
       << S.Arrays[Sink.Array].Name << ", %" << D.Source.Op << " to %"
       << D.Sink.Op << (D.IsReorderable ? ", reorderable: " : ": ")
       << toText(D.Pairs) << '\n';
  }
  for (const Statement &Stmt : S.Statements)
    for (const Reduction &R : findReductions(Stmt))
      OS << "  reduction into " << S.Arrays[Stmt.Ops[R.Store].Array].Name
         << " in " << Stmt.name()
         << (R.IsReorderable ? ", in any order\n" : ", in order\n");
}
