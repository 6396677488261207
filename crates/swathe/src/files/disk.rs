//! Reading and replacing files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::parse::{header, is_save};
use super::scene::MAX_TEXT;
use super::{HEADER, refusal};
use crate::Result;

/// Reads a save or a scene. It stops just past what a save's header claims, or the limit of a scene, so
/// another kind of file is refused quickly however large it is.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let cannot = |error| refusal(format_args!("cannot read it: {error}")).in_file(&path);
    let (mut file, mut bytes) = (File::open(&path).map_err(cannot)?, Vec::new());
    (&mut file).take(HEADER as u64).read_to_end(&mut bytes).map_err(cannot)?;
    let limit = if is_save(&bytes) {
        header(&bytes).map_err(|error| error.in_file(&path))?.1
    } else {
        MAX_TEXT as u64
    };
    let size = file.metadata().map_or(0, |metadata| metadata.len()).min(limit);
    bytes
        .try_reserve_exact(size.try_into().unwrap_or(usize::MAX))
        .map_err(|error| cannot(error.into()))?;
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(cannot)?;
    Ok(bytes)
}

/// Replaces a file in one step. If the disk fills up or the process is killed, the old file is left whole.
///
/// The bytes go to a hidden file beside it first, which a kill may leave behind. A link is followed, and the
/// old file's permissions are kept.
pub fn write(path: impl AsRef<Path>, bytes: &[u8]) -> Result {
    replace(path.as_ref(), Some(bytes)).map_err(|error| cannot_write(path, error))
}

/// Finds out whether [`write()`] could start, before long work that would be lost if not.
pub fn check_writable(path: impl AsRef<Path>) -> Result {
    replace(path.as_ref(), None).map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: impl AsRef<Path>, error: io::Error) -> crate::Error {
    refusal(format_args!("cannot write it: {error}")).in_file(path)
}

fn replace(path: &Path, bytes: Option<&[u8]>) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (folder, old) = (path.parent().unwrap_or(&path), fs::metadata(&path).ok());
    match &old {
        Some(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        Some(old) if old.permissions().readonly() => {
            return Err(io::Error::other("it is read-only"));
        }
        None if !folder.is_dir() => return Err(io::Error::other("its folder does not exist")),
        _ => {}
    }
    let mut new = tempfile::Builder::new()
        .prefix(".swathe-")
        .make_in(folder, |path| File::create_new(path))?;
    let Some(bytes) = bytes else { return Ok(()) };
    old.into_iter().try_for_each(|old| new.as_file().set_permissions(old.permissions()))?;
    new.as_file_mut().write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    // This makes the new name last through a power cut. Not every system can open a folder.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
