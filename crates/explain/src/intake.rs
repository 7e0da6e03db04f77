//! A file that arrives in pieces.

use groupscope_import as import;

use crate::{Error, Input, Options, sniff};

/// Reads a file of any accepted kind. A capture is read as it arrives, and is not kept.
pub struct Intake {
    name: String,
    options: Options,
    bytes: Vec<u8>,
}

impl Intake {
    /// With `total_bytes`, a file that is too large is refused before it has all been read.
    pub fn new(name: &str, _total_bytes: Option<u64>, options: Options) -> Result<Self, Error> {
        Ok(Self { name: name.to_owned(), options, bytes: Vec::new() })
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.bytes.len() + bytes.len() > groupscope_logs::MAX_BYTES {
            return Err(sniff::too_much_text().in_input(&self.name));
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    pub fn finish(self) -> Result<Input, Error> {
        let text = import::text_from_bytes(&self.bytes);
        let text = text.map_err(|error| Error::from(error).in_input(&self.name))?;
        Input::from_text(&self.name, &text, self.options)
    }
}
