//! The cache's files: one for each entry, named after its key and starting with a checksum.
//!
//! Processes share the folder without locks. An entry appears by a rename, and the checksum catches what a power cut
//! or a bad disk leaves.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Key, location};

const BLOCK_BYTES: u64 = 4096;
/// Grows by a byte for each block written. Appends are atomic, so its length is a counter that processes can share,
/// and the folder is listed only when it may be full.
const TALLY: &str = "tally";
const UNFINISHED_PREFIX: &str = "unfinished-";

/// The folder that holds the disk cache, with the limit on its size.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    max_blocks: u64,
}

/// How much the disk cache holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contents {
    pub entries: usize,
    pub bytes: u64,
}

struct Entry {
    path: PathBuf,
    blocks: u64,
    last_used: SystemTime,
}

impl Folder {
    pub fn open(path: PathBuf, max_bytes: u64) -> Result<Self, String> {
        create_private(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Self { path, max_blocks: max_bytes / BLOCK_BYTES })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn max_bytes(&self) -> u64 {
        self.max_blocks * BLOCK_BYTES
    }

    pub fn contents(&self) -> io::Result<Contents> {
        let entries = self.entries()?;
        Ok(Contents { entries: entries.len(), bytes: entries.iter().map(|entry| entry.blocks * BLOCK_BYTES).sum() })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.trim_to(0)
    }

    pub fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.entry_path(key)).ok()?;
        check_private(&self.path).ok()?;
        let (mut checksum, mut bytes) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut bytes)).ok()?;
        if key.with_bytes(&bytes).0 != checksum {
            log::warn!("the cache entry {} is damaged, and will be replaced", self.entry_path(key).display());
            return None;
        }
        // A read-only cache still serves; it only forgets what was used last.
        let _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    pub fn write(&self, key: &Key, bytes: &[u8]) -> io::Result<()> {
        let blocks = ((blake3::OUT_LEN + bytes.len()) as u64).div_ceil(BLOCK_BYTES);
        if blocks > self.max_blocks / 4 {
            return Ok(());
        }
        // Android empties an app's cache folder while the app runs.
        create_private(&self.path)?;
        let mut tally = self.tally()?;
        tally.write_all(&vec![0; blocks as usize])?;
        let mut file = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(&self.path)?;
        file.write_all(key.with_bytes(bytes).0.as_bytes())?;
        file.write_all(bytes)?;
        file.persist(self.entry_path(key))?;
        if tally.metadata()?.len() > self.max_blocks {
            self.trim_to(self.max_blocks * 3 / 4)?;
        }
        Ok(())
    }

    fn entry_path(&self, key: &Key) -> PathBuf {
        self.path.join(key.0.to_hex().as_str())
    }

    fn tally(&self) -> io::Result<File> {
        File::options().create(true).append(true).open(self.path.join(TALLY))
    }

    /// Includes what killed processes left unfinished, and nothing that we did not write.
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let is_ours = |name: &str| name.starts_with(UNFINISHED_PREFIX) || blake3::Hash::from_hex(name).is_ok();
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
            let blocks = metadata.len().div_ceil(BLOCK_BYTES).max(1);
            let entry = Entry { path: file.path(), blocks, last_used: metadata.modified().ok()? };
            is_ours(file.file_name().to_str()?).then_some(entry)
        };
        Ok(fs::read_dir(&self.path)?.flatten().filter_map(describe).collect())
    }

    fn trim_to(&self, max_blocks: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        tiny_sort::stable::sort_by_key(&mut entries, |entry| entry.last_used);
        let mut blocks: u64 = entries.iter().map(|entry| entry.blocks).sum();
        for entry in entries {
            if blocks <= max_blocks {
                break;
            }
            match fs::remove_file(&entry.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => blocks -= entry.blocks,
            }
        }
        self.tally()?.set_len(blocks)
    }
}

fn create_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    check_private(path)
}

/// Whoever can write here can make us run their shaders. Each use checks, since a folder that was cleaned away may have
/// been made again by someone else.
fn check_private(path: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(path)?;
    let is_private = metadata.is_dir() && metadata.uid() == location::user_id() && metadata.mode() & 0o077 == 0;
    if is_private { Ok(()) } else { Err(io::Error::other("not a folder that only this user can open")) }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;

    fn folder(max_blocks: u64) -> (tempfile::TempDir, Folder) {
        let parent = tempfile::tempdir().unwrap();
        let folder = Folder::open(parent.path().join("cache"), max_blocks * BLOCK_BYTES).unwrap();
        (parent, folder)
    }

    fn key(number: u64) -> Key {
        Key::new("test").with(&number)
    }

    #[test]
    fn damaged_and_misplaced_entries_are_misses() {
        let (_parent, folder) = folder(100);
        folder.write(&key(0), b"payload").unwrap();
        assert_eq!(folder.read(&key(0)).unwrap(), b"payload");
        let good = fs::read(folder.entry_path(&key(0))).unwrap();
        fs::write(folder.entry_path(&key(1)), &good).unwrap();
        assert_eq!(folder.read(&key(1)), None);
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &good[..at]] {
                fs::write(folder.entry_path(&key(0)), damaged).unwrap();
                assert_eq!(folder.read(&key(0)), None);
            }
        }
    }

    #[test]
    fn the_entries_used_least_recently_go_first() {
        let (_parent, folder) = folder(8);
        for number in 0..8 {
            folder.write(&key(number), b"x").unwrap();
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(number);
            File::open(folder.entry_path(&key(number))).unwrap().set_modified(written).unwrap();
        }
        folder.read(&key(0)).unwrap();
        folder.write(&key(8), b"x").unwrap();
        let kept: Vec<_> = (0..9).filter(|&number| folder.read(&key(number)).is_some()).collect();
        assert_eq!(kept, [0, 4, 5, 6, 7, 8]);
    }

    #[test]
    fn clearing_leaves_other_files() {
        let (_parent, folder) = folder(100);
        folder.write(&key(0), b"x").unwrap();
        fs::write(folder.path.join("unfinished-abc"), "half").unwrap();
        fs::write(folder.path.join("notes.txt"), "mine").unwrap();
        folder.clear().unwrap();
        let mut names: Vec<_> = fs::read_dir(&folder.path).unwrap().map(|file| file.unwrap().file_name()).collect();
        tiny_sort::stable::sort(&mut names);
        assert_eq!(names, ["notes.txt", TALLY]);
    }

    #[test]
    fn a_folder_that_others_can_open_is_refused() {
        let (parent, folder) = folder(100);
        std::os::unix::fs::symlink(&folder.path, parent.path().join("link")).unwrap();
        assert!(Folder::open(parent.path().join("link"), 1 << 20).is_err());
        folder.write(&key(0), b"x").unwrap();
        fs::set_permissions(&folder.path, fs::Permissions::from_mode(0o770)).unwrap();
        assert!(folder.read(&key(0)).is_none() && folder.write(&key(1), b"x").is_err());
        assert!(Folder::open(folder.path, 1 << 20).unwrap_err().contains("only this user"));
    }
}
