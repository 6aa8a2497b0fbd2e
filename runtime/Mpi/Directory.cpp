//===- Directory.cpp - Who holds the latest values ------------------------===//

#include "Directory.h"

using namespace poly::mpi;

static Elements allElements(const Region &Where, bool OnlyLasting) {
  constexpr int64_t Far = int64_t(1) << 61;
  Union All;
  for (int64_t Array = 0; Array < Where.ArrayCount; ++Array) {
    std::vector<Range> Ranges(Where.Arrays[Array].Dimensions + 1, {-Far, Far});
    Ranges.front() = {Array, Array};
    if (!OnlyLasting || !Where.Arrays[Array].Dies)
      All.add(Elements(Ranges));
  }
  return All.take();
}

static void removeFromAll(ByRank &Sets, const Elements &Removed) {
  for (auto Each = Sets.begin(); Each != Sets.end() && !Removed.empty();) {
    Each->second = Each->second - Removed;
    Each = Each->second.empty() ? Sets.erase(Each) : std::next(Each);
  }
}

Directory::Directory(const Region &Where, int Self, const Elements &Touched)
    : Self(Self), Results(allElements(Where, /*OnlyLasting=*/true)) {
  if (Self == 0)
    Relevant = Unwritten = Mine = allElements(Where, /*OnlyLasting=*/false);
  else
    Relevant = Missing[0] = Touched;
}

Traffic Directory::supply(const ByRank &Needs) {
  Traffic Messages;
  for (const auto &[Peer, Needed] : Needs) {
    Elements Owed = Peer == Self ? Elements() : Needed & Mine;
    if (!Owed.empty())
      Owed = Owed - Sent[Peer];
    if (Owed.empty())
      continue;
    Sent[Peer] = Sent[Peer] | Owed;
    Messages.Out[Peer] = std::move(Owed);
  }
  if (auto Own = Needs.find(Self); Own != Needs.end()) {
    for (const auto &[Peer, Lacking] : Missing)
      if (Elements Due = Lacking & Own->second; !Due.empty())
        Messages.In[Peer] = std::move(Due);
    removeFromAll(Missing, Own->second);
  }
  return Messages;
}

void Directory::record(const ByRank &Written) {
  ByRank Seen;
  Union All;
  for (const auto &[Writer, Values] : Written)
    if (Elements Some = Values & Relevant; !Some.empty())
      All.add(Seen[Writer] = std::move(Some));
  Elements Changed = All.take();
  Unwritten = Unwritten - Changed;
  Mine = Mine - Changed;
  removeFromAll(Sent, Changed);
  removeFromAll(Missing, Changed);
  for (const auto &[Writer, Values] : Seen) {
    Elements &Latest = Writer == Self ? Mine : Missing[Writer];
    Latest = Latest | Values;
  }
}
