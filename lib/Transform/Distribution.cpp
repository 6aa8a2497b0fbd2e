//===- Distribution.cpp - Which statements may be parted ------------------===//

#include "poly/Transform/Distribution.h"

#include "llvm/ADT/BitVector.h"

using namespace llvm;
using namespace poly;

static bool streams(const Member &M, ArrayId Array) {
  return !M.Axes.empty() && any_of(enumerate(M.Stmt->Ops), [&](const auto &O) {
    return O.value().isAccess() && O.value().Array == Array &&
           all_of(M.Axes, [&](const Axis &A) {
             return A.Motions[O.index()].Path != Motion::Walk::Still;
           });
  });
}

bool poly::shareStream(const Member &First, const Member &Second) {
  return First.Axes.size() == Second.Axes.size() &&
         any_of(First.Stmt->Ops, [&](const Op &O) {
           return O.isAccess() && streams(First, O.Array) &&
                  streams(Second, O.Array);
         });
}

static bool shareLocal(const Member &First, const Member &Second,
                       ArrayRef<ArrayId> Locals) {
  auto Uses = [](const Member &M, ArrayId Array) {
    return any_of(M.Stmt->Ops, [&](const Op &O) {
      return O.isAccess() && O.Array == Array;
    });
  };
  return any_of(Locals, [&](ArrayId Local) {
    return Uses(First, Local) && Uses(Second, Local);
  });
}

/// For each member, those that cannot be finished before it has begun.
static std::vector<BitVector> successors(const Part &P, Tie Ties,
                                         ArrayRef<Cluster> Joined) {
  ArrayRef<Member> Members = P.members();
  std::vector<BitVector> After(Members.size(), BitVector(Members.size()));
  SmallDenseMap<StatementId, unsigned> Place;
  SmallVector<ArrayId, 2> Locals = P.unplaced();
  double Most = P.instances(P.lead());
  for (auto [I, First] : enumerate(Members)) {
    Place[First.Id] = I;
    for (auto [J, Second] : enumerate(Members))
      After[I][J] =
          I == J ||
          (Ties >= Tie::Locals && shareLocal(First, Second, Locals)) ||
          (Ties >= Tie::Streams && 4 * P.instances(First) >= Most &&
           4 * P.instances(Second) >= Most && shareStream(First, Second));
  }
  for (const Cluster &Together : Joined)
    for (unsigned Each : Together) {
      After[Each].set(Together.front());
      After[Together.front()].set(Each);
    }
  for (const Dependence &D : P.dependences())
    After[Place[D.Source.Stmt]].set(Place[D.Sink.Stmt]);

  for (unsigned Via : seq<unsigned>(Members.size()))
    for (BitVector &Reached : After)
      if (Reached[Via])
        Reached |= After[Via];
  return After;
}

std::vector<Cluster> poly::distribute(const Part &P, Tie Ties,
                                      ArrayRef<Cluster> Joined) {
  std::vector<BitVector> After = successors(P, Ties, Joined);
  std::vector<Cluster> Clusters;
  for (BitVector Left(After.size(), true); Left.any();) {
    unsigned Ready = *find_if(Left.set_bits(), [&](unsigned Candidate) {
      return all_of(Left.set_bits(), [&](unsigned Other) {
        return !After[Other][Candidate] || After[Candidate][Other];
      });
    });
    Cluster &Next = Clusters.emplace_back();
    for (unsigned Other : After[Ready].set_bits())
      if (After[Other][Ready]) {
        Next.push_back(Other);
        Left.reset(Other);
      }
  }
  return Clusters;
}
