//! The programs of Debian's hashcat package. Every kernel of a program is compiled, which is more than a run needs.

use crate::measure;

const FOLDER: &str = "/usr/share/hashcat/OpenCL";

/// What every start builds, then fast, salted and slow hashes with their largest attacks.
const PROGRAMS: &[&str] = &[
    "shared",
    "markov_le",
    "amp_a0",
    "m00000_a0-pure",
    "m00000_a3-optimized",
    "m00050_a0-pure",
    "m00120_a0-pure",
    "m01450_a0-pure",
    "m01700_a0-optimized",
    "m01710_a0-pure",
    "m17400_a3-optimized",
    "m00500-pure",
    "m01800-pure",
    "m03200-pure",
    "m07400-pure",
    "m09400-pure",
    "m10900-pure",
    "m11600-pure",
    "m13000-pure",
    "m13733-pure",
    "m22000-pure",
];

/// What hashcat defines for a GPU of a vendor that it does not know.
const DEFINITIONS: &str = "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=1 VENDOR_ID=2147483648 VECT_SIZE=1 \
    DEVICE_TYPE=4 DGST_R0=0 DGST_R1=1 DGST_R2=2 DGST_R3=3 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=0 \
    ATTACK_MODE=0 FIXED_LOCAL_SIZE=8 FIXED_LOCAL_SIZE_COMP=8 SCRYPT_N=1024 SCRYPT_R=1 SCRYPT_P=1 SCRYPT_TMTO=1 \
    SCRYPT_TMP_ELEM=8";

pub fn report(names: &[&str]) {
    let definitions: String = DEFINITIONS.split(' ').map(|definition| format!(" -D {definition}")).collect();
    let options = format!("-w -D INCLUDE_PATH={FOLDER}{definitions}");
    for name in if names.is_empty() { PROGRAMS } else { names } {
        println!("{name:24} {}", measure(&format!("#include \"{FOLDER}/{name}.cl\"\n"), &options));
    }
}
