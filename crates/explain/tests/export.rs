//! Traces through pcapng and back. The `kafka` suite has tcpdump check the packets.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_explain::pcapng;
use groupscope_import::capture::Reader;
use groupscope_import::{Basis, Paste};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Fate, Happening, Message, Stimulus, Trace};
use groupscope_wire::Direction;

const BEGAN_MS: u64 = 1_700_000_000_000;

const ENDINGS: &str = r#"version = 1
duration = "60s"
topics = { orders = 1000 }
events = [
  { at = "0s", start = "a" }, { at = "1s", start = "b" }, { at = "2s", start = "c" },
  { at = "20s", stop = "b" }, { at = "30s", kill = "c" }, { at = "31s", start = "c" },
]
"#;

fn simulate(text: &str) -> Trace {
    Simulation::run(Scenario::parse(text).unwrap()).unwrap().trace().clone()
}

fn round_trip(trace: &Trace) -> Paste {
    let mut reader = Reader::new(None).unwrap();
    reader.feed(&pcapng(trace, Some(BEGAN_MS)).unwrap()).unwrap();
    reader.finish().unwrap()
}

fn delivered(trace: &Trace) -> Vec<(usize, &Message)> {
    let messages = trace.steps.iter().enumerate().filter_map(|(at, it)| Some((at, it.message()?)));
    messages.filter(|(_, message)| message.fate == Fate::Delivered).collect()
}

#[test]
fn every_delivered_frame_comes_back_with_its_time_and_its_request() {
    let mut fates = Vec::new();
    for text in [
        include_str!("../../../tests/scenarios/every-event.toml"),
        include_str!("../../../static/examples/coordinator-moves.toml"),
        include_str!("../../../static/examples/mixed-clients.toml"),
        include_str!("../../../static/examples/kip-848.toml"),
        ENDINGS,
    ] {
        let trace = simulate(text);
        fates.extend(trace.steps.iter().filter_map(|step| Some(step.message()?.fate)));
        let (paste, messages) = (round_trip(&trace), delivered(&trace));
        assert_eq!((paste.frames.len(), &paste.notes[..]), (messages.len(), &[][..]));
        let mut last_answered = BTreeMap::new();
        let mut hosts = BTreeSet::new();
        for (frame, (step, message)) in paste.frames.iter().zip(&messages) {
            assert!(Some(&*frame.bytes) == message.bytes.as_deref(), "step {step}");
            assert_eq!(frame.at_us, Some((BEGAN_MS + trace.steps[*step].at_ms) * 1000));
            if let Basis::Paired { request } = frame.basis {
                assert_eq!(Some(messages[request].0), message.request);
                assert!(last_answered.insert(frame.connection, request) < Some(request));
            } else {
                let (from, to) = frame.endpoints.as_ref().unwrap();
                assert!(message.direction == Direction::Request && to.ends_with(":9092"));
                hosts.insert((message.client, from.split(':').next().unwrap()));
            }
            let closing = paste.closings.iter().find(|it| Some(it.connection) == frame.connection);
            assert!(closing.is_none_or(|it| it.line_or_packet > frame.line_or_packet));
        }
        let addresses: BTreeSet<_> = hosts.iter().map(|(_, address)| address).collect();
        assert_eq!((hosts.len(), addresses.len()), (trace.clients.len(), trace.clients.len()));
    }
    assert!(fates.contains(&Fate::Held) && fates.contains(&Fate::Dropped));
}

#[test]
fn a_client_that_ends_closes_its_connections_and_no_other_does() {
    let trace = simulate(ENDINGS);
    let paste = round_trip(&trace);
    let killed = trace.steps.iter().position(|it| it.happening() == Some(&Happening::Killed));
    for (frame, (step, message)) in paste.frames.iter().zip(delivered(&trace)) {
        let closing = paste.closings.iter().find(|it| Some(it.connection) == frame.connection);
        let closed =
            closing.map(|it| (it.at_us.unwrap() / 1_000_000 - BEGAN_MS / 1000, it.by_client));
        let expected = match trace.name(message.client) {
            "b" => Some((20, true)),
            "c" if Some(step) < killed => Some((30, true)),
            _ => None,
        };
        assert_eq!(closed, expected, "step {step}");
    }
}

#[test]
fn a_reply_is_written_even_if_its_request_has_no_bytes() {
    let mut trace = simulate(ENDINGS);
    for step in &mut trace.steps {
        if let Stimulus::Message(message) = &mut step.stimulus
            && message.direction == Direction::Request
        {
            message.bytes = None;
        }
    }
    let file = pcapng(&trace, None).unwrap();
    let replies = delivered(&trace).into_iter().filter_map(|(_, message)| message.bytes.clone());
    let mut rest = &file[..];
    for reply in replies {
        let start = &reply[..reply.len().min(100)];
        rest = &rest[rest.windows(start.len()).position(|it| it == start).unwrap() + start.len()..];
    }
}

#[test]
fn a_trace_without_frames_is_refused() {
    let mut trace = simulate(ENDINGS);
    for step in &mut trace.steps {
        if let Stimulus::Message(message) = &mut step.stimulus {
            message.bytes = None;
        }
    }
    for trace in [trace, Trace::default()] {
        let refusal = pcapng(&trace, None).unwrap_err().to_string();
        assert!(refusal.starts_with("there are no frames to export; a capture"), "{refusal}");
    }
}
