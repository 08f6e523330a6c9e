//! Encrypts and decrypts bundles with age, and prevents encrypted state from being written as
//! plaintext by accident.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufReader, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use age::armor::ArmoredReader;
use age::{Decryptor, EncryptError, Encryptor, Identity, IdentityFile, Recipient, pq, x25519};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bundle::MAX_TRANSFER_BYTES;
use crate::error::{Error, ErrorKind, Result};
use crate::redact::redact_secrets;
use crate::store::Store;
use crate::text::decode_text;

const AGE_MAGIC: &[u8] = b"age-encryption.org/";
const ARMOR_MAGIC: &[u8] = b"-----BEGIN AGE ENCRYPTED FILE-----";
/// The start of the last line of an age header.
const HEADER_TERMINATOR: &[u8] = b"\n--- ";
const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();
/// The maximum size of an age header, which allows 1,000 X25519 recipients or 80 post-quantum
/// recipients. A limit is necessary because age parses a header in quadratic time.
const MAX_HEADER_BYTES: u64 = 128 << 10;
/// The maximum size of an ASCII-armored bundle; armor adds less than 50% to the size. A limit is
/// necessary because the armor decoder buffers a line of any length.
const MAX_ARMORED_BYTES: u64 = MAX_TRANSFER_BYTES / 2 * 3;

type BoxedIdentity = Box<dyn Identity + Send + Sync>;

/// The age keys for a transfer that writes bundles.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EncryptionKeys {
    /// The public keys to encrypt to. If there are none, bundles are not encrypted.
    pub recipients: Vec<String>,
    /// The private key files that decrypt the existing bundles at the destination.
    pub identities: Vec<PathBuf>,
    /// Write unencrypted bundles even if this clone has received or sent encrypted state.
    pub plaintext: bool,
}

impl EncryptionKeys {
    pub(super) fn load_cipher(&self) -> Result<BundleCipher> {
        BundleCipher::new(&self.recipients, &self.identities)
    }

    /// Returns an error if these keys would write encrypted state of `store` as plaintext without
    /// the user's consent.
    pub(super) fn ensure_plaintext_consent(&self, store: &Store) -> Result<()> {
        if !self.recipients.is_empty() || self.plaintext || !store.has_seen_encryption()? {
            return Ok(());
        }
        let message = "this clone has state that was encrypted, and no recipient is specified";
        let hint =
            "pass each reader's key with --recipient, or pass --plaintext to send it unencrypted";
        Err(Error::new(ErrorKind::Usage, message, hint))
    }
}

/// The parsed keys of one transfer. Without recipients, bundles are written as plaintext.
#[derive(Default)]
pub struct BundleCipher {
    recipients: Vec<Box<dyn Recipient>>,
    identities: Vec<BoxedIdentity>,
}

impl BundleCipher {
    pub fn new(public_keys: &[String], identity_files: &[PathBuf]) -> Result<Self> {
        let recipients =
            public_keys.iter().map(|key| parse_recipient(key)).collect::<Result<_>>()?;
        let mut identities = Vec::new();
        for path in identity_files {
            identities.extend(read_identities(path)?);
        }
        Ok(Self { recipients, identities })
    }

    /// Returns an error if this cipher would add plaintext to a `destination` that `is_encrypted`.
    pub fn ensure_no_downgrade(&self, destination: &str, is_encrypted: bool) -> Result<()> {
        if !is_encrypted || !self.recipients.is_empty() {
            return Ok(());
        }
        let message = format!("{destination} is encrypted, so plaintext cannot be added to it");
        Err(Error::new(ErrorKind::Usage, message, "pass each reader's key with --recipient"))
    }

    /// Returns `bundle` encrypted to `recipients`, or unchanged if `recipients` is empty.
    pub fn encrypt_bundle(&self, bundle: Vec<u8>) -> Result<Vec<u8>> {
        if self.recipients.is_empty() {
            return Ok(bundle);
        }
        self.encrypt_bytes(&bundle).map_err(|cause| {
            let hint = "do not mix post-quantum and X25519 recipients";
            Error::new(ErrorKind::Usage, format!("cannot encrypt: {cause}"), hint)
                .with_source(cause)
        })
    }

    fn encrypt_bytes(&self, plaintext: &[u8]) -> Result<Vec<u8>, EncryptError> {
        let encryptor = Encryptor::with_recipients(self.recipients.iter().map(Box::as_ref))?;
        let mut writer = encryptor.wrap_output(Vec::new())?;
        writer.write_all(plaintext)?;
        Ok(writer.finish()?)
    }

    /// Returns a reader of the plaintext of `source`, and whether `source` is encrypted. `name`
    /// identifies the bundle in error messages.
    pub fn decrypt_bundle<'a>(
        &self,
        name: &str,
        source: impl Read + 'a,
    ) -> Result<(Box<dyn Read + 'a>, bool)> {
        let (prefix, rest) = decode_armor(name, Box::new(source))?;
        let is_encrypted = prefix.starts_with(AGE_MAGIC);
        let has_complete_header = memchr::memmem::find(&prefix, HEADER_TERMINATOR).is_some();
        let source = Cursor::new(prefix).chain(rest);
        if !is_encrypted {
            return Ok((Box::new(source), false));
        }
        if self.identities.is_empty() {
            return Err(build_decryption_error(name, "no --identity was specified"));
        }
        if !has_complete_header {
            return Err(build_decryption_error(name, "its header is too long or truncated"));
        }

        let identities = self.identities.iter().map(|identity| identity.as_ref() as &dyn Identity);
        let plaintext = Decryptor::new_buffered(BufReader::new(source))
            .and_then(|decryptor| decryptor.decrypt(identities))
            .map_err(|cause| build_decryption_error(name, &cause).with_source(cause))?;
        Ok((Box::new(plaintext), true))
    }
}

/// Decodes `source` if `source` is ASCII-armored. Returns the first [`MAX_HEADER_BYTES`] decoded
/// bytes and a reader of the remaining bytes.
fn decode_armor<'a>(
    name: &str,
    mut source: Box<dyn Read + 'a>,
) -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let prefix = read_header_bytes(&mut source).map_err(Error::io(Path::new(name)))?;
    let trimmed = prefix.strip_prefix(UTF8_BOM).unwrap_or(&prefix).trim_ascii_start();
    if !trimmed.starts_with(ARMOR_MAGIC) {
        return Ok((prefix, source));
    }

    let armored = Cursor::new(trimmed.to_vec()).chain(source).take(MAX_ARMORED_BYTES);
    let mut decoded = ArmoredReader::new(armored);
    let decoded_prefix = read_header_bytes(&mut decoded).map_err(|cause| {
        let message = format!("{name} has invalid age armor: {cause}");
        let hint = "nothing was changed; obtain a complete copy";
        Error::new(ErrorKind::Data, message, hint).with_source(cause)
    })?;
    Ok((decoded_prefix, Box::new(decoded)))
}

fn read_header_bytes(source: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_HEADER_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn build_decryption_error(name: &str, cause: impl Display) -> Error {
    let hint = "nothing was changed; pass the key file of one of its recipients with --identity";
    Error::new(ErrorKind::Data, format!("{name} cannot be decrypted: {cause}"), hint)
}

#[expect(deprecated, reason = "most existing keys are X25519 keys")]
fn parse_recipient(public_key: &str) -> Result<Box<dyn Recipient>> {
    let public_key = public_key.trim();
    if let Ok(recipient) = public_key.parse::<x25519::Recipient>() {
        return Ok(Box::new(recipient));
    }
    if let Ok(recipient) = public_key.parse::<pq::Recipient>() {
        return Ok(Box::new(recipient));
    }
    // `public_key` is redacted because the user may have passed a private key.
    let message = format!("`{}` is not an age recipient", redact_secrets(public_key));
    Err(Error::new(ErrorKind::Usage, message, "pass the public key (age1…) that age-keygen prints"))
}

fn read_identities(path: &Path) -> Result<Vec<BoxedIdentity>> {
    let bytes = fs::read(path).map_err(Error::io(path))?;
    let file = IdentityFile::from_buffer(decode_text(&bytes).as_bytes())
        .map_err(|cause| build_identity_error(path, &cause).with_source(cause))?;
    file.into_identities().map_err(|cause| build_identity_error(path, &cause).with_source(cause))
}

fn build_identity_error(path: &Path, cause: impl Display) -> Error {
    let message = format!("{}: {cause}", path.display());
    Error::new(ErrorKind::Usage, message, "pass a key file that age-keygen created")
}
