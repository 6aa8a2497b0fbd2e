//===- TransformTest.cpp - The stages after analysis, alone ---------------===//

#include "ScopBuilder.h"

#include "poly/Analysis/DeadIterations.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/LoopIR.h"
#include "poly/Transform/Optimize.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace poly;

namespace {

class TransformTest : public testing::Test {
protected:
  void addFactorization() {
    Builder.add({0, 0, 0}, "[k, i] : 0 <= k < i < n", "A[i,k] A[k,k] / =A[i,k]")
        .add({0, 0, 1, 0}, "[k, i, j] : 0 <= k < i, j < n",
             "A[i,k] neg A[k,j] A[i,j] fma =A[i,j]");
  }

  void addGramMatrix() {
    Builder.add({0, 0, 0}, "[i, j] : 0 <= j <= i < n", "0 =_sum[i,j]")
        .add({0, 0, 1, 0}, "[i, j, k] : 0 <= j <= i < n and 0 <= k < n",
             "A[i,k] A[j,k] _sum[i,j] fma =_sum[i,j]")
        .add({0, 0, 2}, "[i, j] : 0 <= j <= i < n",
             "_sum[i,j] C[i,j] + =C[i,j]");
  }

  void sweepBudget(Options Opts) {
    Opts.Force = true;
    Function *Original =
        Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                         Function::ExternalLinkage, "original", Code);
    unsigned Declined = 0, Emitted = 0;
    for (Opts.Budget = 1; Opts.Budget < 400'000;
         Opts.Budget += 1 + Opts.Budget / 24) {
      auto Defined = count_if(Code, std::not_fn(&Function::isDeclaration));
      Expected<Plan> P = optimize(Builder.get(), Wide, Opts);
      Expected<Function *> F =
          P ? emitFunction(*P, *Original, Wide, Opts) : P.takeError();
      if (F) {
        ++Emitted;
        continue;
      }
      ++Declined;
      std::string Reason = toString(F.takeError());
      EXPECT_NE(Reason.find("--poly-budget"), std::string::npos) << Reason;
      EXPECT_EQ(count_if(Code, std::not_fn(&Function::isDeclaration)), Defined);
    }
    EXPECT_GT(Declined, 50U);
    EXPECT_GT(Emitted, 0U);
  }

  LLVMContext Context;
  Module Code{"test", Context};
  IslContext Isl;
  ScopBuilder Builder{Code, Isl.get()};
  Machine Wide{.VectorBytes = 64,
               .VectorRegisters = 32,
               .MaskedElementBytes = 1,
               .FusesMultiplyAdd = true,
               .L1Bytes = 48 << 10,
               .L2Bytes = 1 << 20};
};

TEST_F(TransformTest, FlowComesFromTheLastWriteOnly) {
  Builder.add({0, 0, 0}, "[i, j] : 0 <= i, j < n", "B[i,j] =A[i]")
      .add({0, 1}, "[i] : 0 <= i < n", "A[i] =C[i]");
  Dependences Deps = findDependences(Builder.get());
  erase_if(Deps,
           [](const Dependence &D) { return D.K != Dependence::Kind::Flow; });
  ASSERT_EQ(Deps.size(), 1U);
  EXPECT_TRUE(holds(Deps[0].Pairs.is_equal(
      isl::map(Isl.get(), "[n] -> { S0[i, n - 1] -> S1[i] : 0 <= i < n }"))));
}

TEST_F(TransformTest, DeadConsumerTakesItsProducerWithIt) {
  Builder.add({0, 0, 0}, "[t, i] : 0 <= t, i < n", "B[t,i] 2 * =_x[t,i]")
      .add({0, 0, 1}, "[t, i] : 0 <= t, i < n", "_x[t,i] =A[i]");
  Scop S = Builder.get();
  Dependences Deps = findDependences(S);
  removeDeadIterations(S, Deps);
  EXPECT_TRUE(holds(S.Statements[0].Domain.is_equal(
      isl::set(Isl.get(), "[n] -> { S0[n - 1, i] : 0 <= i < n }"))));
}

TEST_F(TransformTest, LoopsThatAreFastAlreadyAreLeftAlone) {
  Builder.add({0, 0, 0}, "[i, j] : 0 <= i, j < n", "A[i,j] B[i,j] + =C[i,j]");
  Expected<Plan> P = optimize(Builder.get(), Wide, {});
  ASSERT_FALSE(P);
  EXPECT_EQ(toString(P.takeError()),
            "no other order of these loops is expected to be faster");
}

TEST_F(TransformTest, ScratchIsBoundedByTheCache) {
  addGramMatrix();
  for (uint64_t KiB : {64, 256, 2048}) {
    Wide.L2Bytes = KiB << 10;
    loopir::Program Loops =
        loopir::lower(cantFail(optimize(Builder.get(), Wide, {})));
    EXPECT_GT(Loops.SharedBytes, 0U);
    EXPECT_LE(Loops.SharedBytes, 2 * Wide.L2Bytes);
  }
}

TEST_F(TransformTest, AnyBudgetIsSafeForAFactorization) {
  addFactorization();
  sweepBudget({.Target = poly::Target::OpenMP});
}

TEST_F(TransformTest, AnyBudgetIsSafeForBuffers) {
  addGramMatrix();
  sweepBudget({});
}

} // namespace
