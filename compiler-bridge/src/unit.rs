//! One compilation unit, with all that is needed to compile it again. Program binaries hold these types as they are:
//! a change to them needs a new format in `binary`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind as IoError, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use clvk_ir::Module;
use clvk_opencl_c::limits::SOURCE_BYTES;
use clvk_opencl_c::options::Options;
use clvk_opencl_c::preprocess::{Host, Input};
use clvk_opencl_c::session::Session;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Target};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub options: String,
    pub code: Code,
    pub observed: Observed,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Code {
    Source { text: Arc<[u8]>, headers: Vec<(String, Arc<[u8]>)> },
    Spirv { bytes: Arc<[u8]>, constants: BTreeMap<u32, u64> },
}

/// What the preprocessor saw of the world.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Observed {
    /// Each file's contents by its path; `None` where it looked and found nothing.
    pub files: BTreeMap<String, Option<Arc<[u8]>>>,
    pub time: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum World {
    /// Read files and the clock, and record them.
    Live,
    /// See only what was recorded.
    Recorded,
}

struct Observer<'a> {
    observed: &'a mut Observed,
    world: World,
}

impl Host for Observer<'_> {
    fn read(&mut self, path: &Path) -> Result<Option<Arc<[u8]>>, String> {
        let name = path.to_string_lossy();
        if self.world == World::Live && !self.observed.files.contains_key(&*name) {
            self.observed.files.insert(name.to_string(), read_file(path).map_err(|error| error.to_string())?);
        }
        Ok(self.observed.files.get(&*name).cloned().flatten())
    }

    fn now(&mut self) -> i64 {
        *self.observed.time.get_or_insert_with(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64)
    }
}

/// Reads at most one byte more than the preprocessor takes. Pipes and devices, which may block, are refused.
pub(crate) fn read_file(path: &Path) -> io::Result<Option<Arc<[u8]>>> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => {
            let mut bytes = Vec::with_capacity(metadata.len().min(SOURCE_BYTES as u64) as usize + 1);
            File::open(path)?.take(SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            Ok(Some(bytes.into()))
        }
        Ok(metadata) if metadata.is_dir() => Ok(None),
        Ok(_) => Err(io::Error::other("not a regular file")),
        // A folder of the search path that cannot be entered must not hide the later ones.
        Err(error)
            if matches!(error.kind(), IoError::NotFound | IoError::NotADirectory | IoError::PermissionDenied) =>
        {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

impl Unit {
    /// Gives the module and the warnings. A `whole_program` drops what its kernels do not reach.
    pub fn compile(&mut self, target: &Target, world: World, whole_program: bool) -> Result<(Module, String), Error> {
        let mut options = Options::parse(&self.options).map_err(Error::invalid_options)?;
        if world == World::Recorded {
            // It has built before, so no warning that a later release has learnt may stop it.
            options.warnings.silence();
        }
        match &self.code {
            Code::Source { text, headers } => {
                let mut session = Session::new(options, target.clone());
                let host = &mut Observer { observed: &mut self.observed, world };
                let input = Input { text: text.clone(), headers, host };
                match clvk_opencl_c::compile(&mut session, input, whole_program) {
                    Some(module) => Ok((module, session.log())),
                    None => Err(Error { kind: ErrorKind::Failed, log: session.log() }),
                }
            }
            Code::Spirv { bytes, constants } => {
                Ok((crate::spirv::translate(bytes, constants, &options, target)?, String::new()))
            }
        }
    }
}
