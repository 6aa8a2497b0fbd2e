# A thin front for CMake. SETUP=true skips the installing of packages.
BUILD ?= build
SETUP ?= utils/install-packages
PREFIX ?= /usr/local

BUILD_PACKAGES = cmake ninja-build clang-22 llvm-22-dev libpolly-22-dev libomp-22-dev libopenmpi-dev
TEST_PACKAGES = llvm-22-tools flang-22 libgtest-dev openmpi-bin python3
BENCH_PACKAGES = gcc libhalide14-0-dev libopenblas-dev openmpi-bin python3
PACKAGE_PACKAGES = dpkg-dev file
TOOL_PACKAGES = ccache chromium ldc lld-22 meson mlir-22-tools $(PACKAGE_PACKAGES)
LINT_PACKAGES = clang-format-22 clang-tidy-22 flake8 mypy libgtest-dev llvm-22-tools

ifeq ($(origin CXX),default)
CXX = clang++-22
CC = clang-22
endif
CONFIGURE = CC="$(CC)" CXX="$(CXX)" cmake -S . -G Ninja --log-level=WARNING
COMPARE = python3 -u bench/compare.py --bin "$(BUILD)/bin"
RANKS = python3 -u bench/ranks.py --bin "$(BUILD)/bin"

.PHONY: all demo test bench gpu-bundle install package lint clean
.NOTPARALLEL:

all:
	@$(SETUP) $(BUILD_PACKAGES)
	@$(CONFIGURE) -B "$(BUILD)"
	cmake --build "$(BUILD)"

demo: all
	clang-22 -O3 -march=native -c examples/product.c -Dproduct=plain_product -o "$(BUILD)/plain.o"
	"$(BUILD)/bin/poly-clang" -O3 -march=native -Rpass=poly -c examples/product.c -o "$(BUILD)/poly.o"
	clang-22 -O2 examples/demo.c "$(BUILD)/plain.o" "$(BUILD)/poly.o" -o "$(BUILD)/demo"
	@"$(BUILD)/demo"

test:
	@$(SETUP) $(BUILD_PACKAGES) $(TEST_PACKAGES) $(TOOL_PACKAGES)
	@$(CONFIGURE) -B "$(BUILD)"
	cmake --build "$(BUILD)" --target check-poly

bench: all
	@$(SETUP) $(BENCH_PACKAGES) lld-22 mlir-22-tools
	$(COMPARE) blas
	$(COMPARE) blas --threads 2
	$(COMPARE) compile
	$(COMPARE) time --size small --plain-only
	$(COMPARE) time
	$(COMPARE) time --threads 2
	$(COMPARE) compile bench/stencil --threads 2
	$(COMPARE) time bench/stencil
	$(COMPARE) time bench/stencil --threads 2
	$(COMPARE) shapes bench/stencil --threads 2
	$(COMPARE) zoids --threads 2
	$(RANKS) speed
	$(RANKS) traffic
	$(RANKS) model
	$(COMPARE) time bench/tensor
	$(COMPARE) time bench/tensor --threads 2
	python3 -u bench/rates.py --bin "$(BUILD)/bin"
	python3 -u bench/tools.py --bin "$(BUILD)/bin" routes
	python3 -u bench/tools.py --bin "$(BUILD)/bin" tune
	$(COMPARE) compile bench/pipelines
	$(COMPARE) time bench/pipelines
	$(COMPARE) time bench/pipelines --threads 2
	python3 -u bench/pipelines.py --bin "$(BUILD)/bin" halide
	python3 -u bench/pipelines.py --bin "$(BUILD)/bin" memory

gpu-bundle: all
	@$(SETUP) python3
	python3 bench/bundle.py --bin "$(BUILD)/bin" "$(BUILD)/gpu-bundle"

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: all
	@$(SETUP) $(PACKAGE_PACKAGES)
	cpack --config "$(BUILD)/CPackConfig.cmake" -B "$(BUILD)"

# clang-tidy gets a build folder of its own, since it reads only clang's precompiled header.
lint: override CC = clang-22
lint: override CXX = clang++-22
lint:
	@$(SETUP) $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(CONFIGURE) -B "$(BUILD)/lint"
	@cmake --build "$(BUILD)/lint" --target lib/CMakeFiles/PolyCore.dir/cmake_pch.hxx.pch
	utils/lint "$(BUILD)/lint"

clean:
	cmake --build "$(BUILD)" --target clean
