//! Members' bytes that some clients cannot read: who wrote them, and what each reader does.
//!
//! The outcomes are those of the client versions that `docs/field-cases.md` lists.

use groupscope_wire::inspect::{Field, Inspection, Name, Value};
use groupscope_wire::{DecodeError, Flaw};

use crate::{PastedFrame, Reading};

/// Each field that a subscription gained, and the last version that lacks it.
const ADDED_FIELDS: [(&str, i64); 3] =
    [("owned_partitions.length", 0), ("generation_id", 1), ("rack_id", 2)];

const JAVA_AND_LIBRDKAFKA: &str = "A Java leader fails on it with a SchemaException, and a \
    librdkafka leader gives this member no partitions.";
const CUT_HISTORY: &str = "A sarama leader fails on it. Java and kafka-python take the member to \
    have owned nothing, so its partitions may move, and franz-go carries on.";
const NO_GENERATION: &str = "This sticky user data is in the older layout, with no generation. \
    Java, sarama and franz-go read it. kafka-python 2.0.2 runs 4 bytes short, logs an error, and \
    takes the member to have owned nothing.";
const LONG_COOPERATIVE: &str = "This cooperative-sticky user data is a previous assignment and a \
    generation, as librdkafka and franz-go write it. Java writes only a generation, and in a \
    subscription before version 2 a Java leader takes the count of topics for it.";
const BARE_GENERATION: &str = "Java writes this bare generation under cooperative-sticky, where \
    librdkafka and franz-go write a previous assignment first.";
const BARE_HISTORY: &str = "Java writes this layout under sticky, and librdkafka and franz-go \
    under cooperative-sticky too, where Java writes only a generation.";

pub(crate) fn diagnoses(frame: &PastedFrame, inspection: &Inspection) -> Vec<String> {
    let mut found: Vec<String> =
        inspection.problems.iter().filter_map(|it| of_problem(frame, inspection, it)).collect();
    let mut add = |text: &str| {
        if !found.iter().any(|known| known == text) {
            found.push(text.to_owned());
        }
    };
    let fields = &inspection.fields;
    let ends_in_generation =
        |fields: &[Field]| fields.last().is_some_and(|it| is(it, "generation"));
    if frame.reading == Reading::StickyUserData && inspection.problems.is_empty() {
        add(match fields.len() {
            1 => BARE_GENERATION,
            _ if ends_in_generation(fields) => BARE_HISTORY,
            _ => NO_GENERATION,
        });
    }
    let (mut assignor, mut version) = (frame.protocol.name.as_deref(), 0);
    for (index, field) in fields.iter().enumerate() {
        match &field.value {
            Value::Text(name) if is(field, "name") || is(field, "protocol_name") => {
                assignor = Some(name);
            }
            &Value::Integer(number) if is(field, "version") => version = number,
            Value::Embedded("sticky data") => {
                let inside = fields[index + 1..].iter().take_while(|it| it.depth > field.depth);
                let inside = &fields[index + 1..][..inside.count()];
                let holds = |at| field.offset < at && at <= field.span().end;
                if inspection.problems.iter().any(|it| is_in_history(it) && holds(it.offset)) {
                    continue;
                }
                match assignor {
                    Some("cooperative-sticky") if version < 2 => add(LONG_COOPERATIVE),
                    Some("sticky") if !ends_in_generation(inside) => add(NO_GENERATION),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    found
}

fn of_problem(frame: &PastedFrame, inspection: &Inspection, at: &DecodeError) -> Option<String> {
    let before =
        &inspection.fields[..inspection.fields.partition_point(|it| it.offset < at.offset)];
    let latest = |name| before.iter().rfind(|field| is(field, name)).map(|field| &field.value);
    let named = |name| match latest(name)? {
        Value::Text(text) => (!text.is_empty()).then_some(text),
        _ => None,
    };
    let writer = match (named("member_id"), named("client_id")) {
        (Some(member), _) => format!("Member {member:?}"),
        (_, Some(client)) => format!("Client {client:?}"),
        _ => "Unless the paste is cut, its writer".to_owned(),
    };
    if !matches!(at.flaw, Flaw::Truncated { .. } | Flaw::TooManyItems { .. }) {
        return None;
    }
    if frame.reading == Reading::StickyUserData || is_in_history(at) {
        let assignor = named("name").or(named("protocol_name")).or(frame.protocol.name.as_ref());
        let is_cooperative = assignor.is_some_and(|name| name == "cooperative-sticky");
        let readers = if is_cooperative { "" } else { CUT_HISTORY };
        let sentence = format!("{writer} sent sticky user data that ends early. {readers}");
        return Some(sentence.trim_end().to_owned());
    }

    let (missing, written) = ADDED_FIELDS.into_iter().find(|(name, _)| {
        at.path.strip_suffix(name).is_some_and(|blob| {
            blob.ends_with("metadata.") || blob.is_empty() && frame.reading == Reading::Subscription
        })
    })?;
    let &Value::Integer(claimed) = latest("version")? else { return None };
    let others = match (claimed, written) {
        (1, 0) => {
            "sarama, franz-go, KafkaJS and kafka-python read it. kafka-go writes this, as \
             KafkaJS 2.2.1 did."
        }
        (_, 0) => "franz-go fails on it too, and sarama reads it.",
        _ => "sarama and franz-go fail on it too.",
    };
    let missing = missing.trim_end_matches(".length");
    matches!(at.flaw, Flaw::Truncated { left: 0, .. }).then(|| {
        format!(
            "{writer} is at fault: the subscription says version {claimed} but is written as \
             version {written}, with no `{missing}`. {JAVA_AND_LIBRDKAFKA} {others}"
        )
    })
}

fn is_in_history(problem: &DecodeError) -> bool {
    problem.path.contains("user_data.")
}

fn is(field: &Field, name: &'static str) -> bool {
    field.name == Name::Field(name)
}
