# `make demo` and `make test` do all set-up on Debian or Ubuntu. docs/testing.md and docs/install.md have the rest.

CARGO ?= cargo
NEED := vendors/need-packages
LIBRARY := target/release/libOpenCL.so

# Tests run on VK_DRIVER_FILES if it is set, else on what `make lavapipe` fetched, else on the system's lavapipe.
LAVAPIPE_ROOTS := target/lavapipe /usr
LAVAPIPES := $(foreach root,$(LAVAPIPE_ROOTS),$(root)/share/vulkan/icd.d/lvp_icd.$(shell uname -m).json) \
	/usr/share/vulkan/icd.d/lvp_icd*.json
ON_LAVAPIPE = VK_DRIVER_FILES="$${VK_DRIVER_FILES:-$$(realpath -eq $(LAVAPIPES) | head -n 1)}"

RUN_PACKAGES := gcc libc6-dev libvulkan1 ocl-icd-libopencl1 clinfo
TEST_PACKAGES := $(RUN_PACKAGES) mesa-vulkan-drivers vulkan-validationlayers spirv-tools \
	libegl-dev libegl-mesa0 libgl-dev libgl1-mesa-dri ocl-icd-opencl-dev python3-pyopencl xauth xvfb
APP_PACKAGES := $(RUN_PACKAGES) mesa-vulkan-drivers clblast-tests clfft-client clpeak darktable ffmpeg g++ hashcat \
	libboost-dev ocl-icd-opencl-dev pocl-opencl-icd python3-venv
APP_TOOLS := $(abspath target/apps/bin)
RUFF_FILES := --config pyproject.toml . ../benches ../../examples/python
APPS ?= -m 'not long'

.PHONY: bench-shaders habits rig test-devices test-drivers variations yardstick bench-opengl test-handles test-programs ci-tools
.PHONY: app-tools bench bench-apps build demo test test-32-bit test-apps test-sanitizers piglit lint lint-project lavapipe

build:
	$(CARGO) build --release

# Mesa has lavapipe and the drivers for most GPUs. NVIDIA's own driver brings its Vulkan with it.
demo:
	@$(NEED) $(RUN_PACKAGES) $(if $(wildcard /dev/nvidiactl),,mesa-vulkan-drivers)
	$(CARGO) build --release
	OCL_ICD_VENDORS=vendors/ clinfo
	OCL_ICD_VENDORS=vendors/ $(CARGO) run --quiet --package clvk-tests --example demo

test:
	@$(NEED) $(TEST_PACKAGES)
	$(ON_LAVAPIPE) $(CARGO) test --workspace --no-fail-fast

# What `make test` compiles besides the optimised library. The tests ask for the last two by these commands.
test-programs:
	$(CARGO) test --workspace --no-run
	$(CARGO) build --package clvk-test-vulkan
	$(CARGO) build --package clvk-icd

# The kernel tests on a second driver, under each recorded GPU's identity, and with other drivers' workarounds.
# A real GPU's identity promises progress between sub-groups, which the lavapipe under it does not give. It also
# turns off lavapipe's own workarounds.
E2E := $(CARGO) test --quiet --workspace --test e2e --
SWIFTSHADER := $(CURDIR)/target/swiftshader/usr/lib/chromium/vk_swiftshader_icd.json
FOREIGN_FAULTS := mishandles_float_signs,miscompares_with_zero,miscompiles_wide_switches,loses_local_atomic_stores,\
	crashes_unpacking_halves,rounds_longs_twice,overflows_branch_stack,miscompiles_new_spirv,misplaces_long_fills,misplaces_layers,\
	aborts_spilling,chains_switches,spills_badly,loops_over_shuffles,hangs_spilling_rotations,crashes_packing_shorts
REPORTS ?= $(notdir $(wildcard tests/vulkan/reports/*))
test-devices: lavapipe $(SWIFTSHADER)
	@$(NEED) $(TEST_PACKAGES)
	VK_DRIVER_FILES=$(SWIFTSHADER) CLVK_TEST_PROFILES=physical $(E2E) kernels/
	for report in $(REPORTS:%=$(CURDIR)/tests/vulkan/reports/%); do \
		$(ON_LAVAPIPE) TEST_VULKAN_REPORT=$$report CLVK_WORKAROUNDS=+widens_subgroup_barriers CLVK_TEST_PROFILES=recorded \
			$(E2E) kernels/ --skip progress || exit; done
	for tests in kernels/ transfers:: image; do \
		$(ON_LAVAPIPE) CLVK_WORKAROUNDS='$(FOREIGN_FAULTS)' CLVK_TEST_PROFILES=physical $(E2E) $$tests || exit; done

# Debian has SwiftShader only as a part of Chromium.
$(SWIFTSHADER):
	mkdir -p target/swiftshader
	cd target/swiftshader && apt-get -qq download chromium-common \
		&& dpkg-deb --fsys-tarfile chromium-common_*.deb | tar -xm --wildcards '*swiftshader*' && rm chromium-common_*.deb

app-tools: target/apps/installed
	@$(NEED) $(APP_PACKAGES)

target/apps/installed: tests/apps/requirements.txt
	@$(NEED) python3-venv
	python3 -m venv target/apps
	$(APP_TOOLS)/pip install --quiet --no-compile --requirement $<
	touch $@

# All that .ci/run downloads for its tests, so that it can do so while it compiles.
ci-tools:
	@$(NEED) $(TEST_PACKAGES) $(APP_PACKAGES) clang dpkg-dev gettext-base lld python3-pip shellcheck unzip valgrind zip
	$(MAKE) lavapipe $(SWIFTSHADER) app-tools

# APPS holds pytest's arguments. For instance: make test-apps APPS=test_hashcat.py
test-apps: build app-tools
	cd tests/apps && $(APP_TOOLS)/ruff format --check $(RUFF_FILES) && $(APP_TOOLS)/ruff check $(RUFF_FILES) && \
		$(APP_TOOLS)/mypy . ../benches ../../examples/python
	cd tests/drivers && $(APP_TOOLS)/ruff format --check && $(APP_TOOLS)/ruff check && $(APP_TOOLS)/mypy .
	export $(ON_LAVAPIPE) && cd tests/apps && $(APP_TOOLS)/pytest $(APPS)
	$(ON_LAVAPIPE) $(E2E) --run-on discrete $(APP_TOOLS)/pytest $(CURDIR)/tests/apps -m gpu

# Real drivers' compilers, with no GPU. ONLY holds sets or programs. For instance: make bench-shaders ONLY=clblast
export DRIVERS ?= $(abspath target/drivers)
$(DRIVERS)/ready:
	tests/drivers/setup $(DRIVERS)

rig: build $(DRIVERS)/ready
	@$(NEED) $(RUN_PACKAGES) ocl-icd-opencl-dev python3

test-drivers: rig
	python3 tests/drivers/check.py $(ONLY)

bench-shaders: rig
	python3 tests/drivers/bench.py $(ONLY)

# For instance: make bench-apps AGAINST=nvidia=libnvidia-opencl.so.1 ONLY=clblast,hashcat/1400
bench-apps: build app-tools
	$(APP_TOOLS)/python tests/apps/bench.py --only=$(ONLY) clvk-rs=$(abspath $(LIBRARY)) $(AGAINST)

# For instance: make yardstick habits AGAINST=nvidia=libnvidia-opencl.so.1
yardstick habits variations: build
	@$(NEED) $(RUN_PACKAGES) ocl-icd-opencl-dev python3
	tests/benches/compare.py $@ $(ONLY:%=--only=%) clvk-rs=$(LIBRARY) $(AGAINST)

# For instance: make bench AGAINST=nvidia=libnvidia-opencl.so.1 ONLY=image/
bench: build
	$(CARGO) bench --package clvk-tests --bench wide -- $(ONLY:%=--only=%) clvk-rs=$(abspath $(LIBRARY)) $(AGAINST)

# API is gl or gles for EGL, or glx.
bench-opengl: build
	@$(NEED) $(RUN_PACKAGES) libegl-dev libgl-dev ocl-icd-opencl-dev
	$(CC) -O2 tests/opengl/frame.c -lEGL -lGLX -lX11 -lOpenCL -o target/frame
	OCL_ICD_VENDORS=$(abspath $(LIBRARY)) target/frame $(API)

# The end-to-end tests as an i686 build, but for those that need a 64-bit program or loader.
TRIPLE_32 := i686-unknown-linux-gnu
test-32-bit:
	@$(NEED) gcc-multilib spirv-tools $(addsuffix :i386,libvulkan1 ocl-icd-libopencl1 mesa-vulkan-drivers vulkan-validationlayers)
	vendors/cross-cargo build --target $(TRIPLE_32) --lib --package clvk-icd --package clvk-test-vulkan
	VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.i686.json \
	CLVK_TEST_LIBRARY="$(CURDIR)/target/$(TRIPLE_32)/debug/libOpenCL.so" \
	CLVK_TEST_VULKAN="$(CURDIR)/target/$(TRIPLE_32)/debug/libclvk_test_vulkan.so" \
	vendors/cross-cargo test --target $(TRIPLE_32) --package clvk-tests --test e2e -- --skip clinfo --skip icd_loader --skip a_constructor

# The code that turns pointers into objects, under a check of every access and allocation.
test-handles:
	@$(NEED) valgrind
	$(CARGO) test --quiet --workspace --lib --config "target.'cfg(all())'.runner='valgrind --quiet --error-exitcode=1 \
		--leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite'" boundary::

# TESTS holds the test program's arguments. For instance: make test-sanitizers SANITIZERS=thread TESTS=load::
SANITIZERS ?= thread address
TESTS ?= --skip maths:: --skip random_kernels:: --skip kernels/
test-sanitizers:
	@$(NEED) $(TEST_PACKAGES) llvm
	for sanitizer in $(SANITIZERS); do $(ON_LAVAPIPE) tests/sanitize $$sanitizer $(TESTS) || exit; done

piglit: build lavapipe
	@$(NEED) $(RUN_PACKAGES) piglit
	$(ON_LAVAPIPE) CLVK_CACHE=0 $(CARGO) run --package cts-runner -- --piglit /usr/lib/*/piglit --icd $(LIBRARY) \
		--expect cts-runner/expectations/piglit.txt --out target/piglit

lint:
	@$(NEED) shellcheck
	$(CARGO) clippy --version && $(CARGO) fmt --version || rustup component add clippy rustfmt
	git grep -l '^#!.*sh$$' -- .cargo .ci fuzz tests vendors | xargs shellcheck --external-sources
	$(CARGO) fmt --all --check
	$(CARGO) clippy --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS=-Dwarnings $(CARGO) doc --workspace --no-deps --quiet
	$(CARGO) fmt --manifest-path examples/rust/Cargo.toml --check
	$(CARGO) clippy --manifest-path examples/rust/Cargo.toml --target-dir target/examples -- -D warnings
	$(CARGO) fmt --manifest-path fuzz/Cargo.toml --check
	$(CARGO) clippy --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings

# The dependencies and the hosted workflow. Debian has neither tool.
lint-project: target/linters/conda-meta
	target/linters/bin/cargo-deny --workspace --locked check bans licenses sources
	target/linters/bin/actionlint

target/linters/conda-meta:
	micromamba create --yes --prefix "$(CURDIR)/target/linters" --channel conda-forge actionlint=1.7.12 cargo-deny=0.19.0

lavapipe: target/lavapipe/conda-meta

target/lavapipe/conda-meta:
	micromamba create --yes --prefix "$(CURDIR)/target/lavapipe" --channel conda-forge 'mesa-lavapipe>=26'

include vendors/packaging.mk
