//! Encodes and decodes bundles. A bundle is a header line with the format version and a checksum,
//! followed by zstd-compressed events, one per line.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};

use super::encryption::BundleCipher;
use crate::error::{Error, ErrorKind, Result};
use crate::store::SerializedEvent;

const MAGIC: &str = "taskpack-bundle ";
const FORMAT_VERSION: u32 = 1;
const MAX_HEADER_BYTES: u64 = 256;
/// The maximum size of one encoded event line, which is twice the maximum payload size.
const MAX_LINE_BYTES: u64 = 2 << 20;
/// The maximum size of one transfer, both compressed and decompressed. The limit allows over a
/// million events.
pub(super) const MAX_TRANSFER_BYTES: u64 = 1 << 30;
/// The uncompressed size at which bundles for git are split, because git hosts reject large files.
const MAX_CHUNK_BYTES: u64 = 64 << 20;

/// Returns one bundle that contains `events`, encrypted if `cipher` has recipients.
pub fn encode_bundle(events: &[SerializedEvent], cipher: &BundleCipher) -> Result<Vec<u8>> {
    if events.iter().map(count_line_bytes).sum::<u64>() > MAX_TRANSFER_BYTES {
        return Err(build_size_error("the event log"));
    }
    let body = compress_events(events).map_err(|cause| {
        let message = format!("cannot compress the bundle: {cause}");
        Error::new(ErrorKind::Io, message, "free some memory and retry").with_source(cause)
    })?;
    cipher.encrypt_bundle([format_header(&body).into_bytes(), body].concat())
}

fn compress_events(events: &[SerializedEvent]) -> io::Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
    for SerializedEvent { envelope, payload } in events {
        match payload {
            Some(payload) => writeln!(encoder, "{envelope}\t{payload}")?,
            None => writeln!(encoder, "{envelope}")?,
        }
    }
    encoder.finish()
}

fn format_header(body: &[u8]) -> String {
    format!("{MAGIC}{FORMAT_VERSION} {}\n", blake3::hash(body))
}

/// Returns the length of the line that encodes `event`, including its tab and its newline.
fn count_line_bytes(event: &SerializedEvent) -> u64 {
    let payload_bytes = event.payload.as_ref().map_or(0, |payload| "\t".len() + payload.len());
    (event.envelope.len() + payload_bytes + "\n".len()) as u64
}

/// Splits `events` into consecutive chunks. A chunk ends when its encoded size reaches
/// [`MAX_CHUNK_BYTES`].
pub fn split_into_chunks(events: &[SerializedEvent]) -> impl Iterator<Item = &[SerializedEvent]> {
    let mut chunk_bytes = 0;
    events.split_inclusive(move |event| {
        chunk_bytes += count_line_bytes(event);
        let is_full = chunk_bytes >= MAX_CHUNK_BYTES;
        if is_full {
            chunk_bytes = 0;
        }
        is_full
    })
}

/// Validates bundles and accumulates the union of their events.
pub struct BundleReader<'a> {
    cipher: &'a BundleCipher,
    /// Whether at least one of the bundles was encrypted.
    pub is_encrypted: bool,
    /// The events by id.
    events: BTreeMap<String, SerializedEvent>,
    /// The number of bytes that may still be decompressed.
    remaining_bytes: u64,
}

impl<'a> BundleReader<'a> {
    pub fn new(cipher: &'a BundleCipher) -> Self {
        Self {
            cipher,
            is_encrypted: false,
            events: BTreeMap::new(),
            remaining_bytes: MAX_TRANSFER_BYTES,
        }
    }

    /// Returns `ErrorKind::Limit` if a bundle of `size` bytes exceeds the transfer limit. A caller
    /// that knows the size can thus reject the bundle without reading it.
    pub fn check_size(&self, name: &str, size: u64) -> Result<()> {
        if size > self.remaining_bytes { Err(build_size_error(name)) } else { Ok(()) }
    }

    /// Adds the events of the bundle in `source`. `name` identifies the bundle in error messages.
    pub fn read_bundle(&mut self, name: &str, source: impl Read) -> Result<()> {
        let (plaintext, is_encrypted) = self.cipher.decrypt_bundle(name, source)?;
        self.is_encrypted |= is_encrypted;
        let mut plaintext = BufReader::new(plaintext);
        let to_error = |cause| wrap_read_error(name, cause);

        let mut header = Vec::new();
        plaintext
            .by_ref()
            .take(MAX_HEADER_BYTES)
            .read_until(b'\n', &mut header)
            .map_err(to_error)?;
        check_version(name, &header)?;

        let mut body = Vec::new();
        plaintext.take(self.remaining_bytes + 1).read_to_end(&mut body).map_err(to_error)?;
        self.check_size(name, body.len() as u64)?;
        if header != format_header(&body).as_bytes() {
            return Err(build_corruption_error(name, "its checksum does not match"));
        }

        let decoder = zstd::Decoder::with_buffer(body.as_slice()).map_err(to_error)?;
        self.read_events(name, BufReader::new(decoder))
    }

    fn read_events(&mut self, name: &str, mut source: impl BufRead) -> Result<()> {
        let mut line = String::new();
        loop {
            line.clear();
            let byte_count = source
                .by_ref()
                .take(MAX_LINE_BYTES)
                .read_line(&mut line)
                .map_err(|cause| wrap_read_error(name, cause))? as u64;
            if byte_count == 0 {
                return Ok(());
            }
            self.check_size(name, byte_count)?;
            self.remaining_bytes -= byte_count;

            let Some(encoded_event) = line.strip_suffix('\n') else {
                return Err(build_corruption_error(name, "an event is too long or truncated"));
            };
            let event = decode_event(encoded_event);
            let id = event.compute_id();
            if let Err(problem) = event.parse_envelope() {
                return Err(build_corruption_error(name, format!("event {id:.12}: {problem}")));
            }
            // A copy with a payload has priority. Only a `forget` event may erase a payload, so the
            // result does not depend on the order of the bundles.
            if event.payload.is_some() || !self.contains(&id) {
                self.events.insert(id, event);
            }
        }
    }

    pub fn contains(&self, event_id: &str) -> bool {
        self.events.contains_key(event_id)
    }

    pub fn remove(&mut self, event_id: &str) {
        self.events.remove(event_id);
    }

    pub fn into_events(self) -> impl Iterator<Item = SerializedEvent> {
        self.events.into_values()
    }
}

fn decode_event(line: &str) -> SerializedEvent {
    match line.split_once('\t') {
        Some((envelope, payload)) => {
            SerializedEvent { envelope: envelope.into(), payload: Some(payload.into()) }
        }
        None => SerializedEvent { envelope: line.into(), payload: None },
    }
}

/// Returns an error unless `header` is a bundle header with version [`FORMAT_VERSION`].
fn check_version(name: &str, header: &[u8]) -> Result<()> {
    let header = String::from_utf8_lossy(header);
    let version = header.strip_prefix(MAGIC).and_then(|rest| rest.split(' ').next()?.parse().ok());
    match version {
        Some(FORMAT_VERSION) => Ok(()),
        Some(newer @ FORMAT_VERSION..) => {
            let message = format!(
                "{name} is in bundle format {newer}, but this taskpack reads up to {FORMAT_VERSION}"
            );
            Err(Error::new(ErrorKind::Data, message, "upgrade taskpack to read it"))
        }
        _ => {
            let message = format!("{name} is not a taskpack bundle");
            Err(Error::new(ErrorKind::Data, message, "check the path; nothing was changed"))
        }
    }
}

fn wrap_read_error(name: &str, cause: io::Error) -> Error {
    build_corruption_error(name, &cause).with_source(cause)
}

fn build_corruption_error(name: &str, problem: impl Display) -> Error {
    let message = format!("{name} is corrupt: {problem}");
    Error::new(ErrorKind::Data, message, "nothing was changed; obtain a valid copy")
}

fn build_size_error(name: &str) -> Error {
    let message =
        format!("{name} exceeds the limit of {MAX_TRANSFER_BYTES} bytes for one transfer");
    Error::new(ErrorKind::Limit, message, "nothing was changed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;
    use crate::store::records::Task;

    fn create_events() -> Vec<SerializedEvent> {
        let store = Store::open_in_memory().unwrap();
        store
            .run_write_transaction(Default::default(), Default::default(), |writer| {
                writer.create_record(&Task::default())
            })
            .unwrap();
        store.list_all_events().unwrap().into_iter().map(|logged| logged.event).collect()
    }

    fn decode_bundle(bytes: &[u8]) -> Result<usize> {
        let cipher = BundleCipher::default();
        let mut reader = BundleReader::new(&cipher);
        reader.read_bundle("bundle", bytes)?;
        Ok(reader.into_events().count())
    }

    #[test]
    fn encoded_bundle_decodes_to_same_number_of_events() {
        let events = create_events();
        let bundle = encode_bundle(&events, &BundleCipher::default()).unwrap();
        assert_eq!(decode_bundle(&bundle).unwrap(), events.len());
    }

    #[test]
    fn bit_flip_in_any_byte_is_rejected() {
        let bundle = encode_bundle(&create_events(), &BundleCipher::default()).unwrap();
        for offset in 0..bundle.len() {
            let mut corrupted = bundle.clone();
            corrupted[offset] ^= 1 << (offset % 8);
            assert_eq!(decode_bundle(&corrupted).unwrap_err().kind, ErrorKind::Data, "{offset}");
        }
    }

    #[test]
    fn truncation_at_any_length_is_rejected() {
        let bundle = encode_bundle(&create_events(), &BundleCipher::default()).unwrap();
        for length in 0..bundle.len() {
            assert_eq!(
                decode_bundle(&bundle[..length]).unwrap_err().kind,
                ErrorKind::Data,
                "{length}"
            );
        }
    }

    #[test]
    fn oversized_file_is_rejected_before_it_is_parsed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "parsing this would return a data error").unwrap();
        let cipher = BundleCipher::default();
        let mut reader = BundleReader { remaining_bytes: 10, ..BundleReader::new(&cipher) };
        assert_eq!(reader.read_file(file.path()).unwrap_err().kind, ErrorKind::Limit);
    }

    #[test]
    fn decompression_stops_at_transfer_limit() {
        let cipher = BundleCipher::default();
        let bundle = encode_bundle(&vec![create_events().remove(0); 1000], &cipher).unwrap();
        let remaining_bytes = 10 * bundle.len() as u64;
        let mut reader = BundleReader { remaining_bytes, ..BundleReader::new(&cipher) };
        assert_eq!(
            reader.read_bundle("bundle", bundle.as_slice()).unwrap_err().kind,
            ErrorKind::Limit
        );
    }
}
