//===- Cuda.cpp - Finding NVIDIA's driver ---------------------------------===//

#include "Driver.h"

#include <dlfcn.h>

using namespace poly::gpu;

const Driver *poly::gpu::polyGpuCuda() {
  static Driver Cuda;
  void *Library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!Library)
    return nullptr;
  auto Find = [&]<typename Function>(Function &Entry, const char *Name) {
    Entry = reinterpret_cast<Function>(dlsym(Library, Name));
    return Entry != nullptr;
  };
  bool IsComplete =
      Find(Cuda.Init, "cuInit") && Find(Cuda.GetDevice, "cuDeviceGet") &&
      Find(Cuda.GetAttribute, "cuDeviceGetAttribute") &&
      Find(Cuda.RetainContext, "cuDevicePrimaryCtxRetain") &&
      Find(Cuda.PushContext, "cuCtxPushCurrent_v2") &&
      Find(Cuda.PopContext, "cuCtxPopCurrent_v2") &&
      Find(Cuda.LoadModule, "cuModuleLoadData") &&
      Find(Cuda.GetFunction, "cuModuleGetFunction") &&
      Find(Cuda.SetAttribute, "cuFuncSetAttribute") &&
      Find(Cuda.Allocate, "cuMemAlloc_v2") && Find(Cuda.Free, "cuMemFree_v2") &&
      Find(Cuda.AllocatePinned, "cuMemAllocHost_v2") &&
      Find(Cuda.FreePinned, "cuMemFreeHost") &&
      Find(Cuda.Upload, "cuMemcpyHtoDAsync_v2") &&
      Find(Cuda.Download, "cuMemcpyDtoHAsync_v2") &&
      Find(Cuda.Duplicate, "cuMemcpyDtoDAsync_v2") &&
      Find(Cuda.Fill, "cuMemsetD8Async") &&
      Find(Cuda.Launch, "cuLaunchKernel") &&
      Find(Cuda.Synchronize, "cuStreamSynchronize");
  return IsComplete ? &Cuda : nullptr;
}
