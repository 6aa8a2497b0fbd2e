//===- Exchange.cpp - One rank's messages under way -----------------------===//

#include "Exchange.h"
#include "World.h"

#include <algorithm>

using namespace poly;
using namespace poly::mpi;

/// Streamed packets are packed and unpacked within the second-level cache.
static constexpr size_t StreamedBytes = 256 << 10, PacketBytes = 1 << 30;
/// For urgent messages: the packets under way, and the peers in each direction.
/// Peers are served in order, so the least pair of ranks can always go on.
static constexpr size_t Window = 4, MaxPeers = 16;

/// Calls \p Visit with the address of each row's first element. A row runs
/// along the dimension \p Last.
template <typename Visitor>
static void forEachRow(char *Base, const Layout &Place, bool HasRows, Box All,
                       size_t Dimension, size_t Last, const Visitor &Visit) {
  if (Dimension == Last)
    return Visit(Base);
  for (int64_t At = All[Dimension].First; At <= All[Dimension].Last; ++At) {
    char *Inner = Base + At * Place.Strides[Dimension];
    if (HasRows && Dimension == 0)
      Inner = *reinterpret_cast<char **>(Inner);
    forEachRow(Inner, Place, HasRows, All, Dimension + 1, Last, Visit);
  }
}

/// Whether the array holds the bytes as a message does, and may take them so.
static bool isVerbatim(const Span &S, size_t ElementBytes) {
  return S.Stride == int64_t(ElementBytes) && !S.OnlyIfChanged;
}

/// Packets end after the same elements on both ranks, whatever their layouts.
void Exchange::Message::append(Run Next) {
  size_t Limit = How == Delivery::Streamed ? StreamedBytes : PacketBytes;
  auto &[Rest, Width] = Next;
  while (Rest.Count) {
    if (Packets.empty() || Packets.back().Bytes + Width > Limit)
      Packets.emplace_back();
    Packet &P = Packets.back();
    Span Head = Rest;
    Head.Offset = P.Bytes;
    Head.Count = std::min(Rest.Count, (Limit - P.Bytes) / Width);
    Run *Last = P.Runs.empty() ? nullptr : &P.Runs.back();
    if (Last && Last->ElementBytes == Width && isVerbatim(Head, Width) &&
        isVerbatim(Last->Elements, Width) &&
        Last->Elements.Host + Last->Elements.Count * Width == Head.Host)
      Last->Elements.Count += Head.Count;
    else
      P.Runs.push_back({Head, Width});
    P.Bytes += Head.Count * Width;
    Rest.Host += int64_t(Head.Count) * Rest.Stride;
    Rest.Count -= Head.Count;
  }
}

void Exchange::add(Way Direction, int Peer, const Elements &Values,
                   Delivery How) {
  Message &M = Messages.emplace_back(Message{Direction, Peer, How});
  Values.forEachBox([&](int64_t Array, Box Subscripts) {
    const ArrayShape &Shape = Where.Arrays[Array];
    const Layout &Place = Arrays[Array];
    size_t Last = Subscripts.size();
    Range Row;
    int64_t Stride = Shape.ElementBytes;
    if (Last > size_t(Shape.HasRows)) {
      Row = Subscripts[--Last];
      Stride = Place.Strides[Last];
    }
    bool OnlyIfChanged =
        Shape.HasConditionalStores && Direction == Way::In && world().Rank == 0;
    forEachRow(Place.Base, Place, Shape.HasRows, Subscripts, 0, Last,
               [&](char *Start) {
                 M.append({{0, Start + Row.First * Stride, Stride,
                            size_t(Row.size()), OnlyIfChanged},
                           size_t(Shape.ElementBytes)});
               });
  });
}

void Exchange::post(const Message &M, Packet &P) {
  const auto &[First, Width] = P.Runs.front();
  char *Data = First.Host;
  if (!M.isUrgent() || P.Runs.size() > 1 || !isVerbatim(First, Width)) {
    if (!IdleBuffers.empty()) {
      P.Buffer = std::move(IdleBuffers.back());
      IdleBuffers.pop_back();
    }
    P.Buffer.resize(std::max(P.Buffer.size(), P.Bytes));
    Data = P.Buffer.data();
  }
  if (M.Direction == Way::In) {
    MPI_Irecv(Data, int(P.Bytes), MPI_BYTE, M.Peer, ValuesTag, MPI_COMM_WORLD,
              &P.Request);
    return;
  }
  if (!P.Buffer.empty())
    for (const Run &Each : P.Runs)
      gather(Each.Elements, Data, Each.ElementBytes);
  MPI_Isend(Data, int(P.Bytes), MPI_BYTE, M.Peer, ValuesTag, MPI_COMM_WORLD,
            &P.Request);
  ++Sends;
}

bool Exchange::complete(const Message &M, Packet &P) {
  int IsDone = 0;
  MPI_Test(&P.Request, &IsDone, MPI_STATUS_IGNORE);
  if (!IsDone || P.Buffer.empty())
    return IsDone;
  if (M.Direction == Way::In)
    for (const Run &Each : P.Runs)
      scatter(Each.Elements, P.Buffer.data(), Each.ElementBytes);
  IdleBuffers.push_back(std::move(P.Buffer));
  return true;
}

/// Gives whether any packet has moved on.
bool Exchange::advance() {
  bool HasMoved = false;
  size_t Served[2] = {};
  for (Message &M : Messages) {
    if (M.isUrgent() && ++Served[size_t(M.Direction)] > MaxPeers)
      continue;
    for (; M.Posted < M.Packets.size() &&
           (!M.isUrgent() || M.Posted < M.Completed + Window);
         HasMoved = true)
      post(M, M.Packets[M.Posted++]);
    if (complete(M, M.Packets[M.Completed])) {
      ++M.Completed;
      HasMoved = true;
    }
  }
  std::erase_if(Messages, [](const Message &M) {
    return M.Completed == M.Packets.size();
  });
  return HasMoved;
}

void Exchange::waitFor(bool OnlyUrgent) {
  Patience Waiting;
  do {
    if (advance())
      Waiting = {};
    else if (!Messages.empty())
      Waiting.pause();
  } while (OnlyUrgent ? std::ranges::any_of(Messages, &Message::isUrgent)
                      : !Messages.empty());
}

void Exchange::start() { waitFor(/*OnlyUrgent=*/true); }

void Exchange::finish() { waitFor(/*OnlyUrgent=*/false); }

bool Exchange::poll() {
  // Some transports move only a little in each call.
  constexpr int Calls = 16;
  for (int Call = 0; Call < Calls && !Messages.empty(); ++Call)
    advance();
  return Messages.empty();
}
