//! A JVM that runs tests/kafka/java/AssignOracle.java, and answers one layout at a time.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember};
use groupscope_fidelity::variable;
use groupscope_wire::Uuid;
use serde_json::{Value, json};

/// An assignment, or the name of the exception.
pub(crate) type Answer = Result<Assignment, String>;

pub(crate) struct Java {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Java {
    /// `side` is `client` or `server`.
    pub(crate) fn start(side: &str) -> Self {
        let mut process = Command::new(variable("GROUPSCOPE_JAVA"))
            .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"])
            .arg(variable("GROUPSCOPE_CLASS_PATH"))
            .args(["AssignOracle", side])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("Java starts");
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { process, output }
    }

    pub(crate) fn assign(&mut self, layout: &str) -> BTreeMap<Assignor, Answer> {
        self.ask(layout).into_iter().map(|(name, answer)| (name.parse().unwrap(), answer)).collect()
    }

    pub(crate) fn ask(&mut self, layout: &str) -> BTreeMap<String, Answer> {
        writeln!(self.process.stdin.as_mut().unwrap(), "{layout}").expect("Java is running");
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        let answers: BTreeMap<String, Value> = serde_json::from_str(&line)
            .unwrap_or_else(|_| panic!("Java answered {line:?} to {layout}"));
        let read = |(name, mut answer): (String, Value)| {
            let answer = match answer["failure"].as_str() {
                Some(exception) => Err(exception.to_owned()),
                None => Ok(serde_json::from_value(answer["assignment"].take()).unwrap()),
            };
            (name, answer)
        };
        answers.into_iter().map(read).collect()
    }
}

impl Drop for Java {
    fn drop(&mut self) {
        // Waiting closes its input, at which it exits.
        let _ = self.process.wait();
    }
}

/// One line that both the oracle and `groupscope assign` read.
pub(crate) fn to_json(layout: &Layout) -> String {
    let member = |it: &LayoutMember| {
        json!({
            "id": it.id, "topics": it.topics, "instance_id": it.instance_id, "rack": it.rack,
            "generation": it.generation, "owned": it.owned,
        })
    };
    let members: Vec<Value> = layout.members.iter().map(member).collect();
    let is_named = |topic: &String| {
        layout.topics.contains_key(topic)
            || layout.members.iter().any(|it| it.owned.contains_key(topic))
    };
    let ids = layout.topic_ids.iter().filter(|(topic, _)| is_named(topic));
    let ids: BTreeMap<_, _> = ids.map(|(topic, &id)| (topic, Uuid(id).to_string())).collect();
    json!({
        "topics": layout.topics, "replica_racks": layout.replica_racks, "topic_ids": ids,
        "members": members,
    })
    .to_string()
}
