//! A file as it would be after writes that are kept in memory.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::medium::Medium;
use crate::lock;

const PAGE_BYTES: u64 = 4096;

pub(super) struct Overlay(Mutex<State>);

#[derive(Default)]
struct State {
    base: Option<Arc<dyn Medium>>,
    /// How much of the base still shows. Shrinking hides the rest for good.
    base_size: u64,
    size: u64,
    /// By their offset.
    pages: BTreeMap<u64, Vec<u8>>,
}

impl Overlay {
    pub(super) fn empty() -> Self {
        Self(Mutex::default())
    }

    pub(super) fn over(base: Arc<dyn Medium>) -> io::Result<Self> {
        let size = base.size()?;
        Ok(Self(Mutex::new(State {
            base: Some(base),
            base_size: size,
            size,
            pages: BTreeMap::new(),
        })))
    }
}

impl Medium for Overlay {
    fn size(&self) -> io::Result<u64> {
        Ok(lock(&self.0).size)
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let state = lock(&self.0);
        let span = state.span(offset, out.len())?;
        state.read_base(offset, out)?;
        for (&page_offset, page) in state.pages.range(page_start(span.start)..span.end) {
            let (in_page, in_span) = overlap(page_offset, &span);
            out[in_span].copy_from_slice(&page[in_page]);
        }
        Ok(())
    }

    fn write_at(&self, offset: u64, data: &[u8]) -> io::Result<()> {
        let mut state = lock(&self.0);
        let span = state.span(offset, data.len())?;
        for page_offset in (page_start(span.start)..span.end).step_by(PAGE_BYTES as usize) {
            let (in_page, in_span) = overlap(page_offset, &span);
            state.own_page(page_offset)?[in_page].copy_from_slice(&data[in_span]);
        }
        Ok(())
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        let mut state = lock(&self.0);
        state.size = size;
        state.base_size = state.base_size.min(size);
        state.pages.split_off(&size);
        if let Some(last) = state.pages.get_mut(&page_start(size)) {
            last[(size % PAGE_BYTES) as usize..].fill(0);
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

impl State {
    fn span(&self, offset: u64, length: usize) -> io::Result<Range<u64>> {
        let end = offset.checked_add(length as u64).filter(|end| *end <= self.size);
        Ok(offset..end.ok_or(io::ErrorKind::UnexpectedEof)?)
    }

    fn read_base(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        let shown = self.base_size.saturating_sub(offset).min(out.len() as u64);
        let (shown, hidden) = out.split_at_mut(shown as usize);
        hidden.fill(0);
        match &self.base {
            Some(base) if !shown.is_empty() => base.read_at(offset, shown),
            _ => Ok(()),
        }
    }

    fn own_page(&mut self, offset: u64) -> io::Result<&mut Vec<u8>> {
        let mut page = vec![0; PAGE_BYTES as usize];
        if !self.pages.contains_key(&offset) {
            self.read_base(offset, &mut page)?;
        }
        Ok(self.pages.entry(offset).or_insert(page))
    }
}

fn page_start(offset: u64) -> u64 {
    offset - offset % PAGE_BYTES
}

/// Where a page and a span meet, as indices into each.
fn overlap(page_offset: u64, span: &Range<u64>) -> (Range<usize>, Range<usize>) {
    let (start, end) = (span.start.max(page_offset), span.end.min(page_offset + PAGE_BYTES));
    let within = |origin: u64| (start - origin) as usize..(end - origin) as usize;
    (within(page_offset), within(span.start))
}
