# Installing and release files. docs/install.md and docs/packaging.md describe the targets.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ABIS ?= arm64-v8a armeabi-v7a x86_64
PREFIX ?= $(if $(DESTDIR)$(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
MAINTAINER ?= $(shell git log -1 --format='%an <%ae>' 2>/dev/null)
# The AAR's headers. Older ones, such as Debian 12's, declare the command-buffer functions with other parameters.
PINNED_HEADERS := target/opencl-headers-2026.05.29
OPENCL_HEADERS ?= $(PINNED_HEADERS)
export PREFIX DESTDIR FORCE

.PHONY: install uninstall deb deb-arm64 deb-armhf android termux aar test-aar test-arm64 source dist

# A real file's rule, so that `sudo make install` after `make` needs no cargo.
$(LIBRARY): $(shell find Cargo.toml Cargo.lock icd runtime compiler-bridge tests/kernel* -type f ! -name '* *')
	$(CARGO) build --release
	@touch $@

install: $(LIBRARY)
	@vendors/install target/release

uninstall:
	@vendors/install --remove

deb deb-arm64 deb-armhf termux: export MAINTAINER := $(MAINTAINER)

deb: $(LIBRARY)
	vendors/debian/package $(VERSION) "$$(dpkg --print-architecture)" target/release

deb-arm64 deb-armhf: deb-%:
	build=$$(vendors/debian/cross $* build --package clvk-icd --profile "$${PROFILE:-release}") && \
		vendors/debian/package $(VERSION) $* "$$build"

android:
	for abi in $(ABIS); do vendors/android/build $$abi || exit; done

termux: android
	@$(NEED) patchelf
	for abi in $(ABIS); do vendors/termux/package $(VERSION) $$abi || exit; done

aar: android $(OPENCL_HEADERS)
	@$(NEED) zip
	vendors/android/package-aar $(VERSION) $(OPENCL_HEADERS) $(ABIS)

$(PINNED_HEADERS):
	vendors/android/fetch-headers $@

# Builds clients against the AAR's own headers and libraries, and runs one on this machine's build of the library.
test-aar: aar $(LIBRARY)
	@$(NEED) unzip
	$(ON_LAVAPIPE) vendors/android/test-aar dist/clvk-rs-$(VERSION).aar $(LIBRARY)

# ARM_TESTS holds the test program's arguments. For instance: make test-arm64 ARM_TESTS=kernels/pointers/
ARM_TESTS ?= --skip maths:: --skip random_kernels:: --skip load::
test-arm64:
	vendors/debian/test-arm64 $(ARM_TESTS)

source:
	mkdir -p dist
	git archive --prefix=clvk-rs-$(VERSION)/ --output=dist/clvk-rs-$(VERSION).tar.gz HEAD

dist: source deb deb-arm64 deb-armhf termux aar
	cd dist && sha256sum clvk-rs[-_]$(VERSION)[._]* android/*/* >SHA256SUMS
