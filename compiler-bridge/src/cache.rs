//! Keys and entries of the cache. Where entries are kept is the runtime's business.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) type Key = [u8; 32];

/// A store of bytes. It may lose an entry, but must not give back a damaged one.
pub trait Cache: Send + Sync {
    fn load(&self, key: &[u8; 32]) -> Option<Vec<u8>>;
    fn store(&self, key: &[u8; 32], bytes: Vec<u8>);
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data is always serialisable")
}

pub(crate) fn key(parent: &Key, value: &impl Serialize) -> Key {
    blake3::keyed_hash(parent, &encode(value)).into()
}

pub(crate) fn load<T: DeserializeOwned>(cache: &dyn Cache, key: &Key) -> Option<T> {
    postcard::from_bytes(&cache.load(key)?).ok()
}

pub(crate) fn store(cache: &dyn Cache, key: &Key, value: &impl Serialize) {
    cache.store(key, encode(value));
}
