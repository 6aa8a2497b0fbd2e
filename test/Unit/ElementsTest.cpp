//===- ElementsTest.cpp - The MPI library's sets beside plain ones --------===//

#include "../../runtime/Mpi/Elements.h"

#include "gtest/gtest.h"
#include <algorithm>
#include <array>
#include <random>
#include <set>

using namespace poly::mpi;

using Point = std::array<int64_t, 3>;

/// In the order in which a message holds them.
static std::vector<Point> pointsOf(const Elements &Set) {
  std::vector<Point> Points;
  Set.forEachBox([&](int64_t Array, Box Subscripts) {
    for (int64_t I = Subscripts[0].First; I <= Subscripts[0].Last; ++I)
      for (int64_t J = Subscripts[1].First; J <= Subscripts[1].Last; ++J)
        Points.push_back({Array, I, J});
  });
  return Points;
}

static Elements randomSet(std::mt19937 &Random, std::set<Point> &Plain) {
  Union All;
  for (unsigned Boxes = Random() % 6; Boxes; --Boxes) {
    Range Ranges[3];
    for (Range &Each : Ranges) {
      Each.First = int64_t(Random() % 6) - 3;
      Each.Last = Each.First + int64_t(Random() % 5) - 1;
    }
    for (int64_t A = Ranges[0].First; A <= Ranges[0].Last; ++A)
      for (int64_t I = Ranges[1].First; I <= Ranges[1].Last; ++I)
        for (int64_t J = Ranges[2].First; J <= Ranges[2].Last; ++J)
          Plain.insert({A, I, J});
    All.add(Elements(Ranges));
  }
  return All.take();
}

/// The same points, added one by one, must come in the same order.
static void expectEqual(const Elements &Got, const std::vector<Point> &Wanted) {
  Union Singly;
  for (auto [A, I, J] : Wanted)
    Singly.add(Elements(std::array<Range, 3>{{{A, A}, {I, I}, {J, J}}}));
  std::vector<Point> Points = pointsOf(Got);
  EXPECT_EQ(Points, pointsOf(Singly.take()));
  std::ranges::sort(Points);
  EXPECT_EQ(Points, Wanted);
  EXPECT_EQ(Got.empty(), Wanted.empty());
}

TEST(Elements, AgreeWithPlainSets) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): each run must be the same.
  std::mt19937 Random(1);
  for (int Round = 0; Round < 300; ++Round) {
    std::set<Point> Left, Right;
    Elements A = randomSet(Random, Left), B = randomSet(Random, Right);
    std::vector<Point> Either, Both, OnlyLeft;
    std::ranges::set_union(Left, Right, std::back_inserter(Either));
    std::ranges::set_intersection(Left, Right, std::back_inserter(Both));
    std::ranges::set_difference(Left, Right, std::back_inserter(OnlyLeft));
    expectEqual(A | B, Either);
    expectEqual(A & B, Both);
    expectEqual(A - B, OnlyLeft);
  }
}
