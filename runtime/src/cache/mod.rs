//! The disk cache of programs, shaders and pipeline data. Whatever goes wrong with it costs time and nothing else.

mod folder;
mod location;
mod writer;

use std::sync::OnceLock;

use serde::Serialize;

pub use folder::{Contents, Folder};
pub(crate) use writer::start_writer;

use crate::settings;

/// A hash of everything that an entry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(blake3::Hash);

impl Key {
    pub fn new(kind: &str) -> Self {
        Self(blake3::hash(kind.as_bytes()))
    }

    pub fn bytes(self) -> [u8; 32] {
        self.0.into()
    }

    #[must_use]
    pub fn with_bytes(self, bytes: &[u8]) -> Self {
        Self(blake3::keyed_hash(self.0.as_bytes(), bytes))
    }

    #[must_use]
    pub fn with(self, value: &(impl Serialize + ?Sized)) -> Self {
        self.with_bytes(&postcard::to_stdvec(value).expect("keys are made of plain data"))
    }
}

impl From<Key> for [u8; 32] {
    fn from(key: Key) -> Self {
        key.0.into()
    }
}

/// The process's cache, or why there is none.
pub fn folder() -> &'static Result<Folder, String> {
    static FOLDER: OnceLock<Result<Folder, String>> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let settings = settings::get();
        location::path(settings)
            .and_then(|path| Folder::open(path, u64::from(settings.cache_size_mb) << 20))
            .inspect(|folder| log::info!("the disk cache is in {}", folder.path().display()))
            .inspect_err(|reason| log::info!("the disk cache is off: {reason}"))
    })
}

/// Reads an entry of the disk cache, if it is there and whole.
pub fn load(key: &Key) -> Option<Vec<u8>> {
    let found = folder().as_ref().ok()?.read(key);
    log::debug!("cache {} for {}", if found.is_some() { "hit" } else { "miss" }, key.0);
    found
}

/// Calls `make` and writes its bytes on a background thread, at the latest while the process exits.
pub fn store(key: Key, make: impl FnOnce() -> Option<Vec<u8>> + Send + 'static) {
    let Ok(folder) = folder() else { return };
    writer::submit(Box::new(move || {
        if let Some(Err(error)) = make().map(|bytes| folder.write(&key, &bytes)) {
            log::warn!("cannot write to the cache in {}: {error}", folder.path().display());
        }
    }));
}
