//! The wasm inside the npm package. `web/npm` wraps it, and has the public names and types.

mod refusal;
mod run;

use groupscope_explain::{Intake, Options};
use groupscope_import::{self as import, Form, Paste, Reading, capture};
use groupscope_report::assign::{Answer, Choice, SideBySide};
use groupscope_report::decode::{Document, parse_reading};
use groupscope_sim::{Comparison, Scenario};
use groupscope_trace::{GroupId, words};
use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub use refusal::Refusal;
pub use run::Run;

type Outcome<T = JsValue> = Result<T, Refusal>;

/// Maps and 64-bit numbers keep their own types. The wrapper makes them plain where nothing is lost.
fn to_js(value: &impl Serialize) -> Outcome {
    let serializer = serde_wasm_bindgen::Serializer::new()
        .serialize_missing_as_null(true)
        .serialize_large_number_types_as_bigints(true);
    value.serialize(&serializer).map_err(|error| error.to_string().into())
}

#[wasm_bindgen]
pub fn compare(text: &str) -> Outcome {
    let scenario = Scenario::parse(text)?;
    to_js(&groupscope_report::compare::document(&scenario, &Comparison::run(&scenario)))
}

#[wasm_bindgen]
pub fn schemes(text: &str, lists_messages: bool) -> Outcome {
    let report = groupscope_aeron::Report::run(groupscope_aeron::Scenario::parse(text)?);
    to_js(&groupscope_aeron::Document::new(&report, lists_messages))
}

#[wasm_bindgen]
pub fn assign(text: &str, assignor: Option<String>) -> Outcome {
    let assignor = assignor.as_deref().map(Choice::parse).transpose()?;
    match (groupscope_assign::json::read_layouts(text)?.as_slice(), assignor) {
        ([layout], Some(assignor)) => to_js(&Answer::new(layout, assignor)),
        ([layout], None) => to_js(&SideBySide::new(layout)),
        (layouts, _) => Err(format!("give one layout, not {}", layouts.len()).into()),
    }
}

#[wasm_bindgen]
pub fn decode(
    bytes: &[u8],
    form: Option<String>,
    reading: Option<String>,
    explain: bool,
) -> Outcome {
    let names = || Form::all().map(|it| it.name()).collect::<Vec<_>>().join(", ");
    let form =
        form.map(|it| Form::named(&it).ok_or_else(|| format!("`form` must be one of {}", names())));
    let reading = reading.as_deref().map(parse_reading).transpose()?;
    to_js(&Document::new(&read(bytes, form.transpose()?, reading)?, explain))
}

fn read(bytes: &[u8], form: Option<Form>, reading: Option<Reading>) -> Outcome<Paste> {
    Ok(if capture::is_capture(bytes) {
        let mut reader = capture::Reader::new(Some(bytes.len() as u64))?;
        reader.feed(bytes)?;
        reader.finish()?
    } else if form.is_none() && import::is_raw(bytes) {
        import::read_raw(bytes, reading)?
    } else {
        import::read_paste_as(&import::text_from_bytes(bytes)?, form, reading)?
    })
}

#[wasm_bindgen]
pub fn explain(
    names: Vec<String>,
    contents: Vec<Uint8Array>,
    group: Option<String>,
    anonymise: bool,
) -> Outcome {
    const SLICE_BYTES: u32 = 1 << 20;
    let mut inputs = Vec::new();
    for (name, bytes) in names.iter().zip(contents) {
        let mut intake = Intake::new(name, Some(bytes.length().into()), Options::default())?;
        for from in (0..bytes.length()).step_by(SLICE_BYTES as usize) {
            intake.feed(&bytes.subarray(from, from.saturating_add(SLICE_BYTES)).to_vec())?;
        }
        inputs.push(intake.finish()?);
    }
    let mut incident = groupscope_explain::explain(&inputs)?;
    let group = match group {
        None => incident.main_group().unwrap_or(GroupId(0)),
        Some(name) => incident.group_named(&name).ok_or_else(|| {
            format!(
                "the input has no group `{name}`; it has {}",
                words::list(&incident.trace.groups)
            )
        })?,
    };
    if anonymise {
        incident = groupscope_explain::anonymise(&incident);
    }
    to_js(&incident.report(group))
}
