//! A file that arrives in pieces.

use groupscope_import::{self as import, capture};
use groupscope_logs::MAX_BYTES as MAX_TEXT_BYTES;

use crate::{Error, Input, Kind, Options, sniff};

/// Enough to tell a capture from anything else.
const SNIFF_BYTES: usize = 12;

/// Reads a file of any accepted kind. A capture is read as it arrives, and is not kept.
pub struct Intake {
    name: String,
    total_bytes: Option<u64>,
    options: Options,
    /// All of a file that is not a capture.
    bytes: Vec<u8>,
    capture: Option<Box<capture::Reader>>,
}

impl Intake {
    /// With `total_bytes`, a file that is too large is refused at once or on its first bytes.
    pub fn new(name: &str, total_bytes: Option<u64>, options: Options) -> Result<Self, Error> {
        // Nothing may be larger than a capture.
        capture::Reader::new(total_bytes).map_err(|error| Error::from(error).in_input(name))?;
        Ok(Self { name: name.to_owned(), total_bytes, options, bytes: Vec::new(), capture: None })
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.take(bytes).map_err(|error| error.in_input(&self.name))
    }

    pub fn finish(self) -> Result<Input, Error> {
        let name = self.name.clone();
        self.read().map_err(|error| error.in_input(&name))
    }

    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if let Some(reader) = &mut self.capture {
            return Ok(reader.feed(bytes)?);
        }
        let missing = SNIFF_BYTES.saturating_sub(self.bytes.len());
        let (start, rest) = bytes.split_at(missing.min(bytes.len()));
        self.bytes.extend_from_slice(start);
        if self.bytes.len() < SNIFF_BYTES {
            return Ok(());
        }
        if missing > 0 && self.may_be_capture() && capture::is_capture(&self.bytes) {
            let reader = self.capture.insert(Box::new(capture::Reader::new(self.total_bytes)?));
            reader.feed(&std::mem::take(&mut self.bytes))?;
            return Ok(reader.feed(rest)?);
        }
        if self.options.kind == Some(Kind::Capture) {
            return Err(sniff::not_a_capture());
        }
        let so_far = (self.bytes.len() + rest.len()) as u64;
        if so_far.max(self.total_bytes.unwrap_or(0)) > MAX_TEXT_BYTES as u64 {
            return Err(sniff::too_much_text());
        }
        self.bytes.extend_from_slice(rest);
        Ok(())
    }

    fn may_be_capture(&self) -> bool {
        self.options.kind.is_none_or(|kind| kind == Kind::Capture)
    }

    fn read(self) -> Result<Input, Error> {
        let frames = |paste| Input::from_paste(&self.name, paste);
        if let Some(reader) = self.capture {
            return reader.finish().map(frames).map_err(|error| Error::from(error).off_topic());
        }
        let may_be_raw =
            self.options.kind.is_none_or(|kind| kind == Kind::Bytes) && self.options.form.is_none();
        let is_mostly_text = is_mostly_text(&self.bytes);
        if may_be_raw && !is_mostly_text && import::is_raw(&self.bytes) {
            let paste = import::read_raw(&self.bytes, self.options.reading)?;
            return sniff::with_a_reading(paste, self.options).map(frames);
        }
        let text = match import::text_from_bytes(&self.bytes) {
            // One stray byte must not cost a whole log.
            Err(_) if is_mostly_text => String::from_utf8_lossy(&self.bytes).replace('\0', ""),
            outcome => outcome?,
        };
        drop(self.bytes);
        sniff::read(&self.name, &text, self.options)
    }
}

/// Logs hold records' bytes, other encodings, and NULs where a rotation cut them.
fn is_mostly_text(bytes: &[u8]) -> bool {
    let body = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
    let is_odd = |byte: &&u8| !matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b | 0x20..);
    body.contains(&b'\n') && body.iter().filter(is_odd).count() * 100 <= body.len()
}
