//===- Exchange.h - One rank's messages under way ---------------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_EXCHANGE_H
#define POLY_RUNTIME_MPI_EXCHANGE_H

#include "../Common/Span.h"
#include "Elements.h"

#include <mpi.h>

namespace poly::mpi {

enum class Way : uint8_t { Out, In };

enum class Delivery : uint8_t {
  /// Through a few small buffers, so at any size, before the round's work.
  Streamed,
  /// In one piece, before the round's work.
  AtOnce,
  /// In one piece, while the receiver's interior runs.
  Overlapped
};

class Exchange {
public:
  Exchange(const Region &Where, const Layout *Arrays)
      : Where(Where), Arrays(Arrays) {}

  /// Both ends give the same \p Values and \p How. The messages of a round
  /// are added in the order of their peers.
  void add(Way Direction, int Peer, const Elements &Values, Delivery How);
  /// Starts all messages, and waits for all but the overlapped ones.
  void start();
  /// Lets MPI make progress. Gives whether all messages are complete.
  bool poll();
  void finish();

  /// The calls of MPI_Isend so far.
  uint64_t Sends = 0;

private:
  struct Run {
    Span Elements;
    size_t ElementBytes;
  };
  /// What one call of MPI moves.
  struct Packet {
    std::vector<Run> Runs;
    size_t Bytes = 0;
    /// Empty if MPI works on the array itself.
    std::vector<char> Buffer;
    MPI_Request Request = MPI_REQUEST_NULL;
  };
  struct Message {
    Way Direction;
    int Peer;
    Delivery How;
    std::vector<Packet> Packets;
    size_t Posted = 0, Completed = 0;

    bool isUrgent() const { return How != Delivery::Overlapped; }
    void append(Run Next);
  };

  void post(const Message &M, Packet &P);
  bool complete(const Message &M, Packet &P);
  bool advance();
  void waitFor(bool OnlyUrgent);

  const Region &Where;
  const Layout *Arrays;
  std::vector<Message> Messages;
  std::vector<std::vector<char>> IdleBuffers;
};

} // namespace poly::mpi

#endif
