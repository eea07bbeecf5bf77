# Installing and release files. docs/install.md and docs/android.md describe the targets.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ABIS ?= arm64-v8a armeabi-v7a x86_64
PREFIX ?= $(if $(DESTDIR)$(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
MAINTAINER ?= $(shell git log -1 --format='%an <%ae>' 2>/dev/null)
export PREFIX DESTDIR FORCE

.PHONY: install uninstall deb android termux aar source dist

# A real file's rule, so that `sudo make install` after `make` needs no cargo.
$(LIBRARY): $(shell find Cargo.toml Cargo.lock icd runtime compiler-bridge -type f ! -name '* *')
	$(CARGO) build --release
	@touch $@

install: $(LIBRARY)
	@vendors/install target/release

uninstall:
	@vendors/install --remove

deb termux: export MAINTAINER := $(MAINTAINER)

deb: $(LIBRARY)
	@$(NEED) dpkg-dev gettext-base
	vendors/debian/package $(VERSION)

android:
	for abi in $(ABIS); do vendors/android/build $$abi || exit; done

termux: android
	@$(NEED) patchelf
	for abi in $(ABIS); do vendors/termux/package $(VERSION) $$abi || exit; done

aar: android
	@$(NEED) zip opencl-c-headers
	vendors/android/package-aar $(VERSION) $(ABIS)

source:
	mkdir -p dist
	git archive --prefix=clvk-rs-$(VERSION)/ --output=dist/clvk-rs-$(VERSION).tar.gz HEAD

dist: source deb termux aar
	cd dist && sha256sum clvk-rs[-_]$(VERSION)[._]* android/*/* >SHA256SUMS
