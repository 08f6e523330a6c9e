//! Reads blobs from git's object database.

use super::Repository;
use crate::error::{Error, ErrorKind, Result};

impl Repository {
    /// Returns the content of each blob in `blob_ids`, or an error if a blob is missing.
    pub fn read_blobs(&self, blob_ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        if blob_ids.is_empty() {
            return Ok(Vec::new());
        }
        let input = blob_ids.join("\n") + "\n";
        let output =
            self.run_git_with_input(&["cat-file", "--batch=%(objectsize)"], input.as_bytes())?;
        let mut remaining = &output[..];
        let mut blobs = Vec::new();
        for blob_id in blob_ids {
            let Some(content) = take_object(&mut remaining) else {
                let message = format!(
                    "git does not have the blob {blob_id}: the repository is a partial clone or corrupt"
                );
                let hint = "in a partial clone, run `git diff REVISION` to fetch the blobs; \
                    otherwise run `git fsck`";
                return Err(Error::new(ErrorKind::Git, message, hint));
            };
            blobs.push(content.to_vec());
        }
        Ok(blobs)
    }
}

/// Removes one `SIZE\nCONTENT\n` record from the start of `output` and returns its content.
/// Returns `None` for the record of a missing object.
fn take_object<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header_end = memchr::memchr(b'\n', output)?;
    let size: usize = str::from_utf8(&output[..header_end]).ok()?.parse().ok()?;
    let (content, remaining) = output[header_end + 1..].split_at_checked(size + 1)?;
    *output = remaining;
    Some(&content[..size])
}
