//! Decides what each piece is: by its header, by the request that it answers, or by its shape.

use groupscope_sorted::SortedMap;
use groupscope_wire::ApiKey;
use groupscope_wire::consumer::{PROTOCOL_TYPE, Subscription};
use groupscope_wire::inspect::{Name, Value};

use crate::fit::{Candidate, Judge, has_request_header};
use crate::frame::{Protocol, i16_at, i32_at, request_kind};
use crate::split::Piece;
use crate::{Basis, PastedFrame, Reading};

/// A reading that fits only in part is shown if it found at least this much text.
const MIN_TEXT_BYTES: usize = 3;

/// Only consumers use these names, which is all that an older reply says of its group's type.
const ASSIGNORS: [&str; 4] = ["range", "roundrobin", "sticky", "cooperative-sticky"];

/// A connection and one of its directions; `None` for all the frames of a text that shows neither.
type Side = Option<(usize, bool)>;

/// The requests that have no reply yet, by sender and correlation id: each one's index and the
/// reading of its reply.
type Pending = SortedMap<(Side, i32), (usize, Reading)>;

/// The basis, and the candidates that are equally good on it.
type Verdict = (Basis, Vec<Candidate>);

pub(crate) fn frames(pieces: &[Piece<'_>], judge: &mut Judge) -> Vec<PastedFrame> {
    let mut pending = Pending::new();
    // Readings of replies that the paste leaves in no doubt.
    let mut shown = Vec::new();
    let mut verdicts = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let (basis, candidates) = identify(piece, &pending, judge);
        let first = candidates[0];
        let start = body_start(first.lacks_size);
        let mut certain = (candidates.len() == 1).then_some(first.reading);
        if let Basis::Paired { .. } = basis {
            pending.remove(&(side(piece, true), i32_at(piece.bytes, start).unwrap_or_default()));
        } else if first.reading == Reading::Request
            && let Some((api, version)) = request_kind(&first.bytes(piece.bytes))
            && let Some(correlation_id) = i32_at(piece.bytes, start + 4)
        {
            let reply = *certain.insert(Reading::Response { api, version });
            pending.insert((side(piece, false), correlation_id), (index, reply));
        }
        shown.extend(certain.filter(|&it| is_readable_reply(it) && !shown.contains(&it)));
        verdicts.push((basis, candidates));
    }

    let mut protocols = SortedMap::new();
    let settle = |(piece, (basis, mut candidates)): (&Piece<'_>, Verdict)| {
        let best = candidates.iter().position(|it| shown.contains(&it.reading));
        let candidate = candidates.remove(best.unwrap_or(0));
        candidates
            .retain(|other| other.lacks_size == candidate.lacks_size || basis == Basis::Shape);
        let mut frame = PastedFrame {
            bytes: candidate.bytes(piece.bytes),
            reading: candidate.reading,
            basis,
            alternatives: candidates.iter().map(|other| other.reading).collect(),
            size_was_added: candidate.lacks_size,
            endpoints: piece.flow.map(|flow| flow.endpoints.clone()),
            at_us: piece.at_us,
            connection: piece.flow.map(|flow| flow.connection),
            line_or_packet: piece.line,
            protocol: Protocol::default(),
        };
        let known = protocols.entry(frame.connection).or_default();
        carry_protocol(&mut frame, known);
        frame
    };
    pieces.iter().zip(verdicts).map(settle).collect()
}

fn identify(piece: &Piece<'_>, pending: &Pending, judge: &mut Judge) -> Verdict {
    let bytes = piece.bytes;
    let is_in_stream = piece.flow.is_some();
    let declared = i32_at(bytes, 0).unwrap_or(i32::MAX);
    let size_cases: &[bool] = match i64::from(declared) + 4 - bytes.len() as i64 {
        _ if is_in_stream => &[false],
        0 => &[false],
        1.. => &[false, true],
        _ => &[true, false],
    };
    if let Some(reading) = judge.chosen {
        let fitting = judge.search(bytes, size_cases).1.first().copied();
        return (Basis::Chosen, vec![fitting.unwrap_or(Candidate { reading, lacks_size: false })]);
    }

    let requests =
        || size_cases.iter().map(|&it| Candidate { reading: Reading::Request, lacks_size: it });
    let body = |it: &Candidate| bytes.get(body_start(it.lacks_size)..).unwrap_or_default();
    let by_header = |candidate| (Basis::Header, vec![candidate]);
    let named_request = requests().find(|it| has_request_header(body(it)));
    // A reply's correlation id starts with the same zeros as the API key of Produce.
    let sure_request = named_request
        .filter(|it| !body(it).starts_with(&[0, 0]))
        .or_else(|| requests().find(|it| it.fits_whole(bytes)));
    let paired = size_cases.iter().find_map(|&lacks_size| {
        let correlation_id = i32_at(bytes, body_start(lacks_size))?;
        let &(request, reading) = pending.get(&(side(piece, true), correlation_id))?;
        Some((Basis::Paired { request }, vec![Candidate { reading, lacks_size }]))
    });
    match (sure_request, &paired) {
        (Some(request), _) if !is_in_stream || paired.is_none() => return by_header(request),
        (_, Some(verdict)) if is_in_stream || verdict.1[0].fits_whole(bytes) => {
            return verdict.clone();
        }
        _ => {}
    }

    let names_an_api = |it: &Candidate| {
        let versions = i16_at(body(it), 0).and_then(|key| ApiKey(key).versions());
        versions.zip(i16_at(body(it), 2)).is_some_and(|(known, version)| known.contains(&version))
    };
    let (fit, fitting) = judge.search(bytes, size_cases);
    // Numbers alone fit some reply too easily to outweigh a request, or the start of one.
    let has_rival = paired.is_some() || requests().take(1).any(|it| names_an_api(&it));
    if fit.is_whole && (fit.text_bytes > 0 || !has_rival) {
        return (Basis::Shape, fitting);
    }
    let closest = (fit.text_bytes >= MIN_TEXT_BYTES).then_some((Basis::Closest, fitting));
    let unknown = Candidate { reading: Reading::Unknown, lacks_size: false };
    paired
        .or(named_request.map(by_header))
        .or(closest)
        .or_else(|| requests().find(names_an_api).map(by_header))
        .unwrap_or((Basis::Closest, vec![unknown]))
}

fn is_readable_reply(reading: Reading) -> bool {
    matches!(reading, Reading::Response { api, version }
        if api.versions().is_some_and(|known| known.contains(&version)))
}

fn body_start(lacks_size: bool) -> usize {
    if lacks_size { 0 } else { 4 }
}

fn side(piece: &Piece<'_>, is_opposite: bool) -> Side {
    piece.flow.map(|flow| (flow.connection, flow.is_forward != is_opposite))
}

/// Gives the frame what its connection has shown of the group's protocol, and learns from it.
pub(crate) fn carry_protocol(frame: &mut PastedFrame, known: &mut Protocol) {
    let api = match frame.reading {
        Reading::Request => request_kind(&frame.bytes).map(|(api, _)| api),
        Reading::Response { api, .. } => Some(api),
        Reading::Subscription => {
            // Nothing names the assignor, but sticky's history is too long to fit by chance.
            let body = Subscription::decode(&frame.bytes).map(|it| it.body).unwrap_or_default();
            let data = body.user_data.unwrap_or_default();
            frame.protocol.name = (data.len() > 4).then(|| "sticky".to_owned());
            // Nor is it chance if it opens with one of the member's topics, though it ends early.
            let opens_with = |topic: &String| {
                i16_at(&data, 4) == Some(topic.len() as i16)
                    && data[6..].starts_with(topic.as_bytes())
            };
            frame.protocol.kind =
                body.topics.iter().any(opens_with).then(|| PROTOCOL_TYPE.to_owned());
            None
        }
        _ => None,
    };
    if !matches!(api, Some(ApiKey::JOIN_GROUP | ApiKey::SYNC_GROUP)) {
        return;
    }
    frame.protocol = known.clone();
    for field in frame.inspect().fields {
        let slot = match field.name {
            Name::Field("protocol_type") => &mut known.kind,
            Name::Field("protocol_name") => &mut known.name,
            _ => continue,
        };
        // Each later frame keeps a copy, so an absurdly long name is not carried whole.
        if let Value::Text(text) = field.value
            && !text.is_empty()
        {
            *slot = Some(text.chars().take(64).collect());
        }
    }
    if known.kind.is_none() && known.name.as_deref().is_some_and(|it| ASSIGNORS.contains(&it)) {
        frame.protocol.kind = Some(PROTOCOL_TYPE.to_owned());
    }
}
