//! Cuts runs of bytes into frames.
//!
//! A size prefix is trusted when it ends where a line or packet does, or where more frames follow.
//! Otherwise it may be missing, or its frame cut, so a piece ends where the next is seen to start.

use crate::fit::{Judge, has_request_header};
use crate::forms::{Dump, Flow, Mark, Run};
use crate::frame::i32_at;
use crate::{ImportError, MAX_FRAMES};

/// A correlation id and an error code.
pub(crate) const SMALLEST_FRAME_BYTES: usize = 6;
const CONVINCING_FRAMES: usize = 3;
/// A longer block is probably many frames, and trying it as one would use up the search.
const MAX_SEARCHED_BLOCK_BYTES: usize = 64 * 1024;

/// The bytes of what seems to be one frame or blob.
pub(crate) struct Piece<'a> {
    pub bytes: &'a [u8],
    pub flow: Option<&'a Flow>,
    pub line: usize,
    pub at_us: Option<u64>,
}

/// Returns the pieces in the order in which they start in the text.
pub(crate) fn pieces<'a>(
    dump: &'a Dump,
    line_of: &dyn Fn(usize) -> usize,
    judge: &mut Judge,
) -> Result<Vec<Piece<'a>>, ImportError> {
    let runs = &dump.runs;
    let mut places = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let mut start = 0;
        let mut follows_bare_line = false;
        while start < run.bytes.len() {
            if places.len() == MAX_FRAMES {
                let cause = format!("there are more than {MAX_FRAMES} frames, which is the limit");
                return Err(ImportError::new(cause));
            }
            let line = run.marks.partition_point(|mark| mark.offset <= start) - 1;
            let end = end_of_piece(run, start, &run.marks[line..], follows_bare_line, judge);
            follows_bare_line = run.marks.get(line + 1).is_some_and(|next| next.offset == end)
                && (follows_bare_line || sized_end(&run.bytes, start) != Some(end));
            places.push((run.marks[line].order, index, start, end));
            start = end;
        }
    }
    groupscope_sorted::sort(&mut places);
    let piece = |(order, index, start, end): (usize, usize, usize, usize)| {
        let Run { bytes, marks, flow } = &runs[index];
        let last = marks[marks.partition_point(|mark| mark.offset < end) - 1];
        let (line, at_us) = (line_of(order), dump.time_of(last.order));
        Piece { bytes: &bytes[start..end], flow: flow.as_ref(), line, at_us }
    };
    Ok(places.into_iter().map(piece).collect())
}

/// `marks` starts with the line or packet that holds `start`. A bare line is a piece of one line
/// that has no size prefix.
fn end_of_piece(
    run: &Run,
    start: usize,
    marks: &[Mark],
    follows_bare_line: bool,
    judge: &mut Judge,
) -> usize {
    let bytes = &run.bytes[..];
    let end_of_line = |line: usize| marks.get(line + 1).map_or(bytes.len(), |next| next.offset);
    let has_frames = judge.chosen.is_none_or(|reading| reading.direction().is_some());
    let sized_end = sized_end(bytes, start).filter(|_| has_frames);
    if run.flow.is_none() && marks[0].offset == start && sized_end != Some(end_of_line(0)) {
        let block_end = marks[0]
            .is_set_apart
            .then(|| end_of_line(marks[1..].iter().take_while(|mark| !mark.is_set_apart).count()));
        // Without its size, a reply starts with a correlation id, which can pass for one.
        if let Some(end) = block_end.filter(|end| end - start <= MAX_SEARCHED_BLOCK_BYTES)
            && !(has_frames && leads_to_frames(&bytes[..end], start))
            && judge.search(&bytes[start..end], &[true]).0.is_whole
        {
            return end;
        }
        // Almost any short line fits some reply, so it must hold a name or follow its like.
        let (fit, _) = judge.search(&bytes[start..end_of_line(0)], &[true]);
        if fit.is_whole && (fit.text_bytes > 0 || follows_bare_line || !has_frames) {
            return end_of_line(0);
        }
    }

    if let Some(end) = sized_end
        && (leads_to_frames(bytes, end) || marks.binary_search_by_key(&end, |it| it.offset).is_ok())
    {
        return end;
    }

    let limit = sized_end.unwrap_or(bytes.len());
    let later = marks.iter().enumerate().skip(1).take_while(|(_, mark)| mark.offset < limit);
    for (line, mark) in later {
        if mark.is_set_apart && sized_end.is_none()
            || has_frames && opens_a_frame(&bytes[mark.offset..end_of_line(line)])
        {
            return mark.offset;
        }
    }
    limit
}

/// Where the frame at `start` ends, if it has a size prefix and all of it is there.
fn sized_end(bytes: &[u8], start: usize) -> Option<usize> {
    let size = usize::try_from(i32_at(bytes, start)?).ok()?;
    (SMALLEST_FRAME_BYTES..=bytes.len() - start - 4).contains(&size).then(|| start + 4 + size)
}

/// Whether sizes lead from `start` to the end, or through more frames than chance would.
fn leads_to_frames(bytes: &[u8], start: usize) -> bool {
    let next = |at, _| if at == bytes.len() { Some(at) } else { sized_end(bytes, at) };
    (0..CONVINCING_FRAMES).try_fold(start, next).is_some()
}

fn opens_a_frame(line: &[u8]) -> bool {
    // Zeros before a string look like a Produce request, so that API proves nothing.
    let opens_a_request = |body: &[u8]| has_request_header(body) && !body.starts_with(&[0, 0]);
    sized_end(line, 0) == Some(line.len())
        || opens_a_request(line)
        || line.first() == Some(&0) && line.get(4..).is_some_and(opens_a_request)
}
