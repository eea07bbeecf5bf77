# shellcheck shell=bash disable=SC2034
# A termux-packages recipe. Copy it to packages/clvk-rs/, and the source archive that `make source` makes to sources/.
TERMUX_PKG_DESCRIPTION="OpenCL on Vulkan, with its own small compiler"
TERMUX_PKG_LICENSE="Apache-2.0"
TERMUX_PKG_MAINTAINER="@termux"
TERMUX_PKG_VERSION="0.1.0"
TERMUX_PKG_SRCURL="file://${TERMUX_SCRIPTDIR}/sources/clvk-rs-${TERMUX_PKG_VERSION}.tar.gz"
TERMUX_PKG_SHA256=SKIP_CHECKSUM
TERMUX_PKG_DEPENDS="vulkan-loader"
TERMUX_PKG_RECOMMENDS="ocl-icd"
TERMUX_PKG_CONFLICTS="clvk"
TERMUX_PKG_REPLACES="clvk"
TERMUX_PKG_PROVIDES="clvk"
TERMUX_PKG_BUILD_IN_SRC=true

termux_step_pre_configure() {
	termux_setup_rust
}

# Without a RUNPATH, the library would miss Termux's Vulkan loader and Mesa drivers.
termux_step_make() {
	cargo build --jobs "$TERMUX_PKG_MAKE_PROCESSES" --target "$CARGO_TARGET_NAME" --release --locked \
		--config "target.$CARGO_TARGET_NAME.rustflags=['-Clink-arg=-Wl,--enable-new-dtags,-rpath=$TERMUX_PREFIX/lib']"
}

termux_step_make_install() {
	PREFIX="$TERMUX_PREFIX" vendors/install "target/$CARGO_TARGET_NAME/release"
}
