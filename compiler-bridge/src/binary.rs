//! The container of program binaries.
//!
//! Format 1 is the magic, the format as a little-endian word, a BLAKE3 hash of the rest, and then in postcard's
//! encoding: the kind, the units, and the identity of the build and target that wrote it. What follows is private to
//! that build: its compiled form, and the runtime's attachment. Any other build or target compiles the units again.

use serde::{Deserialize, Serialize};

use crate::cache::{self, Key};
use crate::compiled::StoredCompiled;
use crate::unit::Unit;
use crate::{Error, ErrorKind};

const MAGIC: &[u8] = b"clvk-rs\0";
const FORMAT: u32 = 1;

/// Program binaries hold the variant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProgramKind {
    Object,
    Library,
    Executable,
}

pub(crate) struct Contents<'a> {
    pub kind: ProgramKind,
    pub units: Vec<Unit>,
    /// The stored compilation, with its attachment.
    pub compiled: Option<(StoredCompiled, &'a [u8])>,
}

pub(crate) fn write(
    kind: ProgramKind,
    units: &[Unit],
    identity: &Key,
    compiled: &StoredCompiled,
    attachment: &[u8],
) -> Vec<u8> {
    let body = [&cache::encode(&(kind, units, identity, compiled)), attachment].concat();
    [MAGIC, &FORMAT.to_le_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
}

pub(crate) fn read<'a>(bytes: &'a [u8], identity: &Key) -> Result<Contents<'a>, Error> {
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
    let compiled = if writer == *identity { postcard::take_from_bytes(compiled).ok() } else { None };
    Ok(Contents { kind, units, compiled })
}
