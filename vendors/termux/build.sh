# shellcheck shell=bash disable=SC2034
# A termux-packages recipe. Copy it to packages/clvk-rs/, and the source archive that `make source` makes to sources/.
# A publisher sets HOMEPAGE, SRCURL and SHA256 here. No other file of the project holds them.
TERMUX_PKG_HOMEPAGE="https://clvk-rs.invalid"
TERMUX_PKG_DESCRIPTION="OpenCL on Vulkan, with its own small compiler"
TERMUX_PKG_LICENSE="Apache-2.0"
TERMUX_PKG_MAINTAINER="@termux"
TERMUX_PKG_VERSION="0.2.0"
TERMUX_PKG_SRCURL="file://${TERMUX_SCRIPTDIR}/sources/clvk-rs-${TERMUX_PKG_VERSION}.tar.gz"
TERMUX_PKG_SHA256=SKIP_CHECKSUM
# For plain vulkan-loader, apt would choose Mesa's driver for the CPU. This is the way to the phone's own driver.
TERMUX_PKG_DEPENDS="vulkan-loader-android"
TERMUX_PKG_ANTI_BUILD_DEPENDS="vulkan-loader-android"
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
