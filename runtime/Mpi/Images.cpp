//===- Images.cpp - Addresses that hold on every rank ---------------------===//

#include "Images.h"

#include <algorithm>
#include <bit>
#include <link.h>
#include <span>
#include <string_view>

using namespace poly::mpi;

Images::Images() {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, size_t, void *Self) {
        Image Next{0, UINT64_MAX, 0};
        for (const auto &Segment : std::span(Info->dlpi_phdr, Info->dlpi_phnum))
          if (Segment.p_type == PT_LOAD) {
            uint64_t Begin = Info->dlpi_addr + Segment.p_vaddr;
            Next.Begin = std::min(Next.Begin, Begin);
            Next.End = std::max(Next.End, Begin + Segment.p_memsz);
            Next.Hash = 31 * Next.Hash + Segment.p_memsz;
          }
        std::string_view Path = Info->dlpi_name;
        Next.Hash ^=
            std::hash<std::string_view>()(Path.substr(Path.rfind('/') + 1));
        static_cast<Images *>(Self)->Loaded.push_back(Next);
        return 0;
      },
      this);
}

std::optional<PortableAddress> Images::describe(const void *Address) const {
  auto At = std::bit_cast<uintptr_t>(Address);
  for (const Image &Each : Loaded)
    if (Each.Begin <= At && At < Each.End)
      return PortableAddress{Each.Hash, At - Each.Begin};
  return std::nullopt;
}

void *Images::find(PortableAddress Address) const {
  auto Found = std::ranges::find(Loaded, Address.Image, &Image::Hash);
  return Found == Loaded.end()
             ? nullptr
             : std::bit_cast<void *>(Found->Begin + Address.Offset);
}
