//===- Doctor.cpp - poly doctor -------------------------------------------===//

#include "Commands.h"
#include "Driver.h"
#include "Paths.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace poly;

/// What was found, or what is missing and how to get it.
using Finding = Expected<std::string>;

static Finding file(const Twine &Path, const Twine &Remedy) {
  if (sys::fs::exists(Path))
    return Path.str();
  return createStringError("cannot find '" + Path + "'; " + Remedy);
}

static Finding host(const Host &H, StringRef Self) {
  Expected<HostProgram> Program = findProgram(H, Self, "", /*MustAsk=*/true);
  if (!Program)
    return Program.takeError();
  return Program->Path;
}

/// Builds and runs a small program, which says whether the new loops ran.
static Finding tryTarget(StringRef Self, StringRef Target,
                         const Twine &Remedy) {
  constexpr StringLiteral Source = R"c(
    double A[64][64];
    __attribute__((noinline)) void scale(int n, double A[n][n]) {
      for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
          A[i][j] = A[i][j] * 2 + 1;
    }
    int main(void) { scale(64, A); return A[9][9] != 1; })c";
  Expected<Scratch> Folder = Scratch::create();
  if (!Folder)
    return Folder.takeError();
  std::string File = *Folder / "probe.c", Program = *Folder / "probe",
              Log = *Folder / "log";
  if (Error Failure = writeFile(File, Source))
    return Failure;
  Words Build{installedFile(Self, "bin/poly-clang"),
              "-O2",
              File,
              "-o",
              Program,
              "--poly-force",
              "--poly-trace",
              "--poly-target=" + Target.str()};
  constexpr double Patience = 60;
  for (const Words &Step : {Build, Words{Program}}) {
    Expected<Ending> End = run({Step, {}, "", Log, Patience});
    if (!End)
      return End.takeError();
    if (!End->IsSuccess)
      break;
  }
  std::string Printed = contentsOf(Log);
  if (StringRef(Printed).contains(": ran "))
    return "a test program builds and runs";
  StringRef First = StringRef(Printed).split('\n').first;
  // A driver's own errors say what to do.
  if (First.consume_front("poly: error: "))
    return createStringError(First);
  return createStringError("a test program fails (" + First + "); " + Remedy);
}

static Finding cudaDevice() {
  auto Driver = sys::DynamicLibrary::getPermanentLibrary("libcuda.so.1");
  auto *Start =
      reinterpret_cast<int (*)(unsigned)>(Driver.getAddressOfSymbol("cuInit"));
  auto *Count = reinterpret_cast<int (*)(int *)>(
      Driver.getAddressOfSymbol("cuDeviceGetCount"));
  if (!Start || !Count)
    return createStringError(
        "cannot load libcuda.so.1; install NVIDIA's driver "
        "where programs are to run on a GPU");
  int Devices = 0;
  if (Start(0) || Count(&Devices) || !Devices)
    return createStringError("the driver finds no device; check nvidia-smi and "
                             "CUDA_VISIBLE_DEVICES");
  return formatv("{0} found", Devices);
}

static Finding mpiLauncher() {
  if (ErrorOr<std::string> Path = sys::findProgramByName("mpiexec"))
    return *Path;
  return createStringError(
      "cannot find 'mpiexec'; install openmpi-bin or mpich");
}

Error poly::doctor(StringRef Self, ArrayRef<const char *> Given) {
  cl::OptionCategory Own("Options");
  if (Error Failure =
          readCommandLine("poly doctor", "check what Poly needs\n", Own, Given)
              .takeError())
    return Failure;
  catchInterrupts();
  auto Show = [](StringRef Piece, Finding Found) {
    bool IsFound = bool(Found);
    outs() << formatv("{0,-8} {1,-12} {2}\n", IsFound ? "ok" : "missing", Piece,
                      IsFound ? *Found : toString(Found.takeError()));
    outs().flush();
    return IsFound;
  };
  Show("plugin",
       file(installedFile(Self, "lib/libPoly.so"), "install Poly again"));
  for (const Host &H : hosts())
    Show(H.Name, host(H, Self));
  Show("lld", file(Twine(LLVMToolsDir) + "/ld.lld", "install lld-22 for LTO"));
  bool Works =
      Show("cpu", tryTarget(Self, "cpu", "install clang-22 and libc6-dev"));
  Show("openmp", tryTarget(Self, "openmp", "install libomp-22-dev"));
  Show("gpu", tryTarget(Self, "gpu", "install Poly again"));
  Show("CUDA device", cudaDevice());
  Show("libdevice",
       file(sys::Process::GetEnv("CUDA_PATH").value_or("/usr/local/cuda") +
                "/nvvm/libdevice/libdevice.10.bc",
            "for math functions on a GPU, install CUDA's toolkit and set "
            "CUDA_PATH"));
  Show("mpi",
       tryTarget(Self, "mpi", "install the MPI that Poly was built with"));
  Show("mpiexec", mpiLauncher());
  if (!Works)
    return createStringError("Poly cannot optimize a C program here");
  outs() << "Poly works. What is missing matters only for that language or "
            "target.\n";
  return Error::success();
}
