//! The container of program binaries.
//!
//! Format 1 is the magic, the format as a little-endian word, a BLAKE3 hash of the rest, and then in postcard's
//! encoding: the kind, the units, the identity of the build and target that wrote it, and that build's compiled form.
//! Any other build or target compiles the units again.

use crate::cache::{self, Key};
use crate::program::StoredCompiled;
use crate::unit::Unit;
use crate::{Error, ErrorKind, ProgramKind};

const MAGIC: &[u8] = b"clvk-rs\0";
const FORMAT: u32 = 1;

pub(crate) struct Contents {
    pub kind: ProgramKind,
    pub units: Vec<Unit>,
    pub compiled: Option<StoredCompiled>,
}

pub(crate) fn write(kind: ProgramKind, units: &[Unit], identity: &Key, compiled: &StoredCompiled) -> Vec<u8> {
    let body = cache::encode(&(kind, units, identity, compiled));
    [MAGIC, &FORMAT.to_le_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
}

pub(crate) fn read(bytes: &[u8], identity: &Key) -> Result<Contents, Error> {
    let invalid = |reason: &str| Error::new(ErrorKind::InvalidInput, reason);
    let damaged = || invalid("the program binary is truncated or damaged");
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("this is not a program binary of clvk-rs"))?;
    let (format, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
    let format = u32::from_le_bytes(*format);
    if format != FORMAT {
        return Err(invalid(&format!("the program binary has format {format}; this release reads format {FORMAT}")));
    }
    let (_, body) = rest.split_first_chunk().filter(|(hash, body)| blake3::hash(body) == **hash).ok_or_else(damaged)?;
    let ((kind, units, writer), compiled) = postcard::take_from_bytes::<(_, _, Key)>(body).map_err(|_| damaged())?;
    let compiled = if writer == *identity { postcard::from_bytes(compiled).ok() } else { None };
    Ok(Contents { kind, units, compiled })
}
