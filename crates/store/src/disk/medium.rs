//! What the store needs of a file.

use std::io;

pub(crate) trait Medium: Send + Sync {
    fn size(&self) -> io::Result<u64>;

    /// Fills all of `out`, or fails with `UnexpectedEof`.
    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()>;

    /// Writes within the file's size.
    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()>;

    /// New bytes are zero.
    fn resize(&self, size: u64) -> io::Result<()>;

    fn sync(&self) -> io::Result<()>;
}
